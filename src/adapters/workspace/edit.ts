/** Reads, writes and edits a workspace's text files. Each result and each error is a message for the model. */
import { constants, type Stats } from 'node:fs'
import { access, chmod, chown, readFile, stat } from 'node:fs/promises'
import { applyEdit, withLineEndsOf, type Edit } from '../../domain/agent/files/edit.js'
import { linesOf } from '../../domain/agent/files/lines.js'
import { codeOf, WaggleError } from '../../domain/errors.js'
import { count } from '../../domain/text.js'
import { unlessMissing, writeAtomically } from '../fs/atomic.js'
import { redactor } from '../secrets.js'
import { EditableText } from '../fs/editable-text.js'
import { keyedLimit } from '../keyed-limit.js'
import { locate, locateToChange, type PathScope } from './allowed-paths.js'

const MAX_FILE_MB = 20

/** Undefined where there is no file. A binary file has no `content`. */
async function load(file: string): Promise<{ stats: Stats; content?: EditableText } | undefined> {
  const stats = await unlessMissing(stat(file))
  if (!stats) return undefined
  if (stats.isDirectory()) throw new WaggleError('It is a folder. List it with the shell, and name a file.')
  // Opening a named pipe would wait for ever.
  if (!stats.isFile()) throw new WaggleError('It is not a regular file. Use the shell.')
  if (stats.size > MAX_FILE_MB * 2 ** 20)
    throw new WaggleError(`It is over ${MAX_FILE_MB} MB. Use the shell.`)
  const content = new EditableText(await readFile(file))
  return { stats, content: content.text.includes('\0') ? undefined : content }
}

async function loadText(file: string): Promise<{ stats: Stats; content: EditableText }> {
  const found = await load(file)
  if (!found) throw new WaggleError('There is no such file. Check the path, which counts from the root.')
  const { stats, content } = found
  if (!content) throw new WaggleError(`It is a binary file of ${count(stats.size, 'byte')}. Use the shell.`)
  return { stats, content }
}

const create = (file: string, text: string): Promise<void> =>
  writeAtomically(file, text).catch((error: unknown) => {
    if (codeOf(error) !== 'EEXIST' && codeOf(error) !== 'ENOTDIR') throw error
    throw new WaggleError('One of its folders is a file. Choose another path.')
  })

/** The new file takes the old one's place, so it must take its permissions too. */
async function replace(file: string, bytes: Buffer, { mode, uid, gid }: Stats): Promise<void> {
  await access(file, constants.W_OK).catch(() => {
    throw new WaggleError('It is read-only. Leave it, or change its mode in the shell first.')
  })
  await writeAtomically(file, bytes, mode)
  // Only root may change a file's owner, so ignore a failure.
  await chown(file, uid, gid).catch(() => undefined)
  await chmod(file, mode)
}

/** A model that copies what it has read would put a secret's placeholder where the secret was. */
function requireSecretsKept(before: string, after: string, { env }: PathScope): void {
  const placeholder = redactor(env)(before)
    .match(/\[\w+ hidden\]/g)
    ?.find((candidate) => after.includes(candidate) && !before.includes(candidate))
  if (placeholder)
    throw new WaggleError(
      `${placeholder} stands for a secret in this file. Use __edit__ on the text around it.`,
    )
}

function encodeOrRefuse(content: EditableText, text: string): Buffer {
  const refused = [...new Set(text.replace(/\p{ASCII}+/gu, ''))].find(
    (character) => !content.canHold(character),
  )
  if (refused === undefined) return content.encode(text)
  throw new WaggleError(
    `The file is not UTF-8 (it reads as ${content.encoding}), and cannot hold ${refused}. Escape it, or convert the file first.`,
  )
}

/** Sub-agents work in parallel, and one's edit must not undo another's. */
const limit = keyedLimit()

/** One lock for all files: resolving a path to its file is asynchronous, and would reorder the changes. */
const withLock = (change: () => Promise<string>): Promise<string> => limit('files', change)

export const readText = async (path: string, scope: PathScope): Promise<string> =>
  (await loadText(await locate(path, scope))).content.text

export const writeText = (path: string, content: string, scope: PathScope): Promise<string> =>
  withLock(async () => {
    if (path.endsWith('/')) throw new WaggleError('It names a folder. Add the name of the file.')
    const file = await locateToChange(path, scope)
    const found = await load(file)
    const text = content.toWellFormed()
    if (found) {
      const { content: old, stats } = found
      requireSecretsKept(old?.text ?? '', text, scope)
      const bytes = old && encodeOrRefuse(old, withLineEndsOf(old.text, text.replace(/^\uFEFF/, '')))
      await replace(file, bytes ?? Buffer.from(text), stats)
    } else await create(file, text)
    return `${found ? 'Replaced' : 'Created'} ${path}, with ${count(linesOf(text).length, 'line')}.`
  })

export const editText = (path: string, edit: Edit, scope: PathScope): Promise<string> =>
  withLock(async () => {
    const file = await locateToChange(path, scope)
    const { content, stats } = await loadText(file)
    requireSecretsKept(content.text, edit.oldText + edit.newText, scope)
    const edited = applyEdit(content.escaped(), { ...edit, newText: edit.newText.toWellFormed() })
    await replace(file, encodeOrRefuse(content, edited.text), stats)
    return `Edited ${path} ${edited.places > 1 ? `in ${edited.places} places, from` : 'at'} line ${edited.line}.`
  })
