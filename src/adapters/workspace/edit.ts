/** Reads, writes and edits a workspace's text files. Each result and each error is a message for the model. */
import { constants, existsSync, statSync, type Stats } from 'node:fs'
import { access, stat } from 'node:fs/promises'
import { applyEdit, withLineEndsOf, type Edit } from '../../domain/agent/files/edit.js'
import { linesOf } from '../../domain/agent/files/lines.js'
import { placeholderIn } from '../../domain/agent/files/placeholder.js'
import { codeOf, WaggleError } from '../../domain/errors.js'
import { count } from '../../domain/text.js'
import { unlessMissing, writeRealFile } from '../fs/atomic.js'
import { redactor } from '../secrets.js'
import { EditableText } from '../fs/editable-text.js'
import { readRealFile } from '../fs/real-path.js'
import { keyedLimit } from '../keyed-limit.js'
import { locate, locateToChange, type FileWrite, type PathScope } from './allowed-paths.js'

const MAX_FILE_MB = 20

interface Loaded {
  stats: Stats
  bytes: Buffer
}

/** Undefined where there is no file. A binary file has no `content`. */
async function load(file: string): Promise<(Loaded & { content?: EditableText }) | undefined> {
  const stats = await unlessMissing(stat(file))
  if (!stats) return undefined
  if (stats.isDirectory()) throw new WaggleError('It is a folder. List it with the shell, and name a file.')
  // Opening a named pipe would wait for ever.
  if (!stats.isFile()) throw new WaggleError('It is not a regular file. Use the shell.')
  if (stats.size > MAX_FILE_MB * 2 ** 20)
    throw new WaggleError(`It is over ${MAX_FILE_MB} MB. Use the shell.`)
  const bytes = await readRealFile(file)
  const content = new EditableText(bytes)
  return { stats, bytes, content: content.text.includes('\0') ? undefined : content }
}

async function loadText(file: string): Promise<Loaded & { content: EditableText }> {
  const found = await load(file)
  if (!found) throw new WaggleError('There is no such file. Check the path, which counts from the root.')
  const { stats, content } = found
  if (!content) throw new WaggleError(`It is a binary file of ${count(stats.size, 'byte')}. Use the shell.`)
  return { ...found, content }
}

async function save(write: FileWrite, { recordWrite }: PathScope): Promise<void> {
  const { file, old, bytes } = write
  if (old)
    await access(file, constants.W_OK).catch(() => {
      throw new WaggleError('It is read-only. Leave it, or change its mode in the shell first.')
    })
  // The user may have saved the file while its checkpoint was stored, or its new text flushed.
  const requireUnchanged = () => {
    if (changedAt(file) !== old?.stats.ctimeMs)
      throw new WaggleError('Not changed: someone saved the file at the same moment. Read it again.')
  }
  const make = () =>
    writeRealFile(file, bytes, old?.stats, requireUnchanged).catch((error: unknown) => {
      if (codeOf(error) !== 'EEXIST' && codeOf(error) !== 'ENOTDIR') throw error
      throw new WaggleError('One of its folders is a file. Choose another path.')
    })
  return recordWrite ? recordWrite(write, make) : make()
}

const changedAt = (file: string): number | undefined =>
  existsSync(file) ? statSync(file).ctimeMs : undefined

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

function requireNoPlaceholder(before: string, after: string, file: string): void {
  const line = placeholderIn(before, after, file)
  if (line !== undefined)
    throw new WaggleError(
      `Not changed: the line ${JSON.stringify(line)} seems to stand for text that you left out, which would be lost. ` +
        'Give the text in full, or use __edit__ on only the lines that change. If you do mean that line, add it in an edit of its own.',
    )
}

const CHANGED = 'Someone, or a command, has changed the file since you last read it.'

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

/** `file` is the real path. */
export async function openText(path: string, scope: PathScope): Promise<{ file: string; text: string }> {
  const file = await locate(path, scope)
  return { file, text: (await loadText(file)).content.text }
}

export const readText = async (path: string, scope: PathScope): Promise<string> =>
  (await openText(path, scope)).text

/** Records a file as it will next be read, which for a legacy encoding may differ from the text that was written. */
const noteWritten = (file: string, bytes: Buffer, { seen }: PathScope) =>
  // The file is written, so a failure here must not fail the call. At worst, the next write is refused until a read.
  seen?.note([[file, new EditableText(bytes).text]]).catch(() => undefined)

export const writeText = (path: string, content: string, scope: PathScope): Promise<string> =>
  withLock(async () => {
    if (path.endsWith('/')) throw new WaggleError('It names a folder. Add the name of the file.')
    const file = await locateToChange(path, scope)
    const found = await load(file)
    const text = content.toWellFormed()
    const old = found?.content
    if (old && (await scope.seen?.isStale(file, old.text)))
      throw new WaggleError(
        `Not written. ${CHANGED} Read all of it again with __read__, from its first line to its last, and keep their changes, or use __edit__.`,
      )
    requireSecretsKept(old?.text ?? '', text, scope)
    requireNoPlaceholder(old?.text ?? '', text, file)
    const bytes = old
      ? encodeOrRefuse(old, withLineEndsOf(old.text, text.replace(/^\uFEFF/, '')))
      : Buffer.from(text)
    await save({ file, old: found, bytes }, scope)
    await noteWritten(file, bytes, scope)
    return `${found ? 'Replaced' : 'Created'} ${path}, with ${count(linesOf(text).length, 'line')}.`
  })

export const editText = (path: string, edit: Edit, scope: PathScope): Promise<string> =>
  withLock(async () => {
    const file = await locateToChange(path, scope)
    const { content, ...old } = await loadText(file)
    requireSecretsKept(content.text, edit.oldText + edit.newText, scope)
    const edited = applyEdit(content.escaped(), { ...edit, newText: edit.newText.toWellFormed() })
    requireNoPlaceholder(edit.oldText, edit.newText, file)
    const bytes = encodeOrRefuse(content, edited.text)
    // An edit keeps the changes that the agent has not read, so it goes ahead. They stay unread.
    const isStale = await scope.seen?.isStale(file, content.text)
    await save({ file, old, bytes }, scope)
    if (!isStale) await noteWritten(file, bytes, scope)
    const place = `${edited.places > 1 ? `in ${edited.places} places, from` : 'at'} line ${edited.line}`
    return `Edited ${path} ${place}.${isStale ? ` ${CHANGED} Those changes are kept.` : ''}`
  })
