/** Reads and changes text files that a person may have open in an editor, in any encoding. */
import { isAscii } from 'node:buffer'
import { randomUUID } from 'node:crypto'
import { chmodSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs'
import { basename, dirname, join, relative, sep } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { codeOf, StepError, WaggleError } from '../../domain/errors.js'
import { trackTempFile } from '../fs/temp-files.js'
import { faultPoint } from '../fault-points.js'
import { createAtomically, unlessMissingSync, writeAtomically } from '../fs/atomic.js'
import { EditableText } from '../fs/editable-text.js'
import { realPathOf } from '../fs/follow-links.js'
import { keyedLimit } from '../keyed-limit.js'
import { requireWorkspace } from '../workspace/folders.js'

const MAX_BYTES = 16 * 2 ** 20
const MAX_TRIES = 20
const EDITOR_SAVE_MS = 25

interface SavedFile {
  bytes: Buffer
  mode: number
  text: string
  /** Encodes a changed copy of `text` as the file was encoded. */
  encode: (text: string) => Buffer
}

/** A character that the file's encoding cannot hold is saved as Markdown's `&#20108;`, and read back as itself. */
function decodeMarkdown(bytes: Buffer): Pick<SavedFile, 'text' | 'encode'> {
  const file = new EditableText(bytes)
  if (file.encoding.startsWith('utf-'))
    return { text: file.text, encode: (text) => file.encode(file.restoreEscapes(text)) }
  const toReference = (character: string) =>
    character === '\uFFFD' || file.canHold(character) ? character : `&#${character.codePointAt(0)};`
  return {
    text: file.text.replace(/&#([1-9]\d{2,5});/g, (reference, code) => {
      const character = String.fromCodePoint(Number(code))
      return toReference(character) === reference ? character : reference
    }),
    encode(text) {
      const restored = file.restoreEscapes(text.replace(/\P{ASCII}/gu, toReference))
      const encoded = file.encode(restored.replaceAll('\uFFFD', '&#65533;'))
      // With no byte of the old encoding left, the file will be read as UTF-8.
      return isAscii(encoded) ? Buffer.from(text) : encoded
    },
  }
}

/** One change to a file at a time, in the order of the calls. */
const withFileLock = keyedLimit()

/** Returns false and changes nothing if the file has changed since it was read. */
async function replace(path: string, { bytes, mode, encode }: SavedFile, text: string): Promise<boolean> {
  const tempFile = join(dirname(path), `.${randomUUID()}.waggle-draft`)
  const untrack = await trackTempFile(tempFile)
  try {
    await writeAtomically(tempFile, encode(text))
    chmodSync(tempFile, mode)
    // Synchronous, so that only microseconds pass between the comparison and the rename.
    if (!readFileSync(path).equals(bytes)) return false
    renameSync(tempFile, path)
    return true
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return false
    throw error
  } finally {
    rmSync(tempFile, { force: true })
    await untrack()
  }
}

/**
 * Paths are relative to the workspace, match in any letter case, and never lead out of it. Reads are synchronous
 * inside: a landing makes hundreds, and each costs less than a trip to the thread pool.
 */
export class WorkspaceFiles {
  constructor(private readonly root: string) {}

  list(folder: string): Promise<string[]> {
    return Promise.resolve().then(() => {
      const entries = unlessMissingSync(() => readdirSync(this.locate(folder), { withFileTypes: true }))
      return (entries ?? []).map((entry) => entry.name + (entry.isDirectory() ? '/' : '')).sort()
    })
  }

  has(path: string): boolean {
    return unlessMissingSync(() => statSync(join(this.root, path))) !== undefined
  }

  read(path: string): Promise<string | undefined> {
    return Promise.resolve().then(() => this.load(this.locate(path))?.text)
  }

  /** `change` runs again if a person saves meanwhile. It returns undefined to leave the file alone. */
  change<Text extends string | undefined>(path: string, change: (text?: string) => Text): Promise<Text> {
    return withFileLock(join(this.root, path), async () => {
      const file = this.locate(path)
      for (let tries = 0; tries < MAX_TRIES; tries++) {
        let saved = this.load(file)
        // An editor empties the file before it writes it.
        if (saved?.text === '') saved = await sleep(EDITOR_SAVE_MS).then(() => this.load(file))
        const text = change(saved?.text)
        if (text === undefined || text === saved?.text) return text
        if (await (saved ? replace(file, saved, text) : createAtomically(file, text))) {
          faultPoint('ctx.written', file)
          return text
        }
        await sleep(EDITOR_SAVE_MS)
      }
      throw new StepError(
        'busy',
        `${path} keeps changing, or is a broken link. Stop editing it, or fix the link.`,
      )
    })
  }

  private load(file: string): SavedFile | undefined {
    const found = unlessMissingSync(() => statSync(file))
    if (!found) return undefined
    if (!found.isFile()) throw new WaggleError(`${file} is not a file. Move it out of the way.`)
    if (found.size > MAX_BYTES) throw new WaggleError(`${file} is over the limit of 16 MB. Shorten it.`)
    const bytes = unlessMissingSync(() => readFileSync(file))
    return bytes && { bytes, mode: found.mode, ...decodeMarkdown(bytes) }
  }

  private locate(path: string): string {
    requireWorkspace(this.root)
    const [root, file] = [realPathOf(this.root), realPathOf(this.withActualCase(path))]
    if (relative(root, file).split(sep)[0] !== '..') return file
    throw new WaggleError(`${path} leads out of the workspace, to ${file}. Replace the link with a copy.`)
  }

  private withActualCase(path: string): string {
    if (path === '.' || this.has(path)) return join(this.root, path)
    const [folder, name] = [this.withActualCase(dirname(path)), basename(path)]
    const names = unlessMissingSync(() => readdirSync(folder)) ?? []
    return join(folder, names.find((other) => other.toLowerCase() === name.toLowerCase()) ?? name)
  }
}
