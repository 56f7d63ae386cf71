/** The folder that research writes to. */
import { randomBytes } from 'node:crypto'
import { existsSync, realpathSync, statSync } from 'node:fs'
import { mkdir, rmdir } from 'node:fs/promises'
import { basename, dirname, join, resolve } from 'node:path'
import { inspectFolder } from '../../adapters/research/folder.js'
import { commands } from '../../domain/commands.js'
import { codeOf, messageOf, WaggleError } from '../../domain/errors.js'
import type { Brief } from '../../domain/research/brief/index.js'
import { oneLine } from '../../domain/text.js'

const MAX_SLUG_CHARS = 48

function slugOf(question: string): string {
  const words = question
    .normalize('NFKC')
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu) ?? ['research']
  const letters = Array.from(words.join('-'))
  if (letters.length <= MAX_SLUG_CHARS) return letters.join('')
  return letters
    .slice(0, MAX_SLUG_CHARS + 1)
    .join('')
    .replace(/-[^-]*$/, '')
}

/** Resolves symlinks in the part of the path that exists, so that two spellings of a folder share one claim. */
export function realFolder(given: string): string {
  if (given.trim() === '') throw new WaggleError('The name of the research folder is empty. Give a path.')
  const path = resolve(given)
  if (!existsSync(path)) return join(realFolder(dirname(path)), basename(path))
  if (!statSync(path).isDirectory())
    throw new WaggleError(`${path} is a file, and research needs a folder there. Choose another --out.`)
  return realpathSync(path)
}

export const defaultFolder = (root: string, question: string): string =>
  join(realFolder(join(root, 'research')), slugOf(question))

/** For a cluster. The folder is on another host, so a random suffix replaces the numbering of `makeNumbered`. */
export const uniqueFolder = (root: string, question: string): string =>
  join(root, 'research', `${slugOf(question)}-${randomBytes(3).toString('hex')}`)

export async function requireNoResearch(out: string, brief?: Brief): Promise<void> {
  const content = await inspectFolder(out, brief)
  if (content.kind === 'research')
    throw new WaggleError(
      `${out} already holds research ("${oneLine(content.query, 80)}"). Continue it, or choose another --out.`,
      { code: 'conflict', next: commands.continueResearch(out) },
    )
  if (content.kind === 'other')
    throw new WaggleError(
      `${out} has files in state/ or output/ that research would overwrite. Choose another --out.`,
    )
}

/** `mkdir` reserves the name atomically, so two runs that start together get different folders. */
async function makeNumbered(base: string): Promise<string> {
  for (let number = 1; ; number++) {
    const folder = number === 1 ? base : `${base}-${number}`
    try {
      await mkdir(folder)
      return folder
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error
    }
  }
}

async function createFolders(
  out: string,
  numbered: boolean,
): Promise<{ folder: string; firstCreated?: string }> {
  try {
    const firstCreated = await mkdir(numbered ? dirname(out) : out, { recursive: true })
    if (!numbered) return { folder: out, firstCreated }
    const folder = await makeNumbered(out)
    return { folder, firstCreated: firstCreated ?? folder }
  } catch (error) {
    throw new WaggleError(`The folder ${out} cannot be made (${messageOf(error)}). Choose another --out.`)
  }
}

/** Makes the folder. `remove` deletes the folders that this call created, if they are still empty. */
export async function makeFolder(out: string, numbered: boolean) {
  const { folder, firstCreated } = await createFolders(out, numbered)
  const remove = async () => {
    if (firstCreated === undefined) return
    for (let at = folder; at.startsWith(firstCreated); at = dirname(at))
      await rmdir(at).catch(() => undefined)
  }
  return { folder, remove }
}
