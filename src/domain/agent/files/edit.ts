/** Replaces text by an exact match that ignores only the kind of line end. */
import { WaggleError } from '../../errors.js'
import { explainMiss, explainSeveral } from './miss.js'
import { lineAt, withLf } from './lines.js'

export interface Edit {
  oldText: string
  newText: string
  replaceAll?: boolean
}

function offsetsOf(part: string, text: string, stride: number): number[] {
  const places: number[] = []
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + stride)) places.push(at)
  return places
}

/** The lengths of what two texts share at their start and at their end. */
function sharedEnds(a: string, b: string): [number, number] {
  const maxShared = Math.min(a.length, b.length)
  let [start, end] = [0, 0]
  while (start < maxShared && a[start] === b[start]) start++
  while (start + end < maxShared && a.at(-1 - end) === b.at(-1 - end)) end++
  return [start, end]
}

/** Maps offsets in `withLf(text)`, given in ascending order, to offsets in `text`. */
function offsetMapper(text: string): (offset: number) => number {
  let [plain, actual] = [0, 0]
  return (offset) => {
    for (; plain < offset; plain++) actual += text.startsWith('\r\n', actual) ? 2 : 1
    return actual
  }
}

/** Added line ends copy the replaced ones, in order. If none was replaced, they copy the surrounding line's. */
function fitLineEnds(added: string, text: string, from: number, to: number): string {
  if (!added.includes('\n')) return added
  const replaced = text.slice(from, to).match(/\r?\n/g) ?? []
  const next = text.indexOf('\n', to)
  const nearby = text[(next < 0 ? text.lastIndexOf('\n') : next) - 1] === '\r' ? '\r\n' : '\n'
  let used = 0
  return added.replace(/\n/g, () => replaced[used++] ?? replaced.at(-1) ?? nearby)
}

/** Returns the new text, the number of replacements and the line of the first. Throws if there is no unique match. */
export function applyEdit(text: string, edit: Edit): { text: string; places: number; line: number } {
  const [plain, oldText, newText] = [withLf(text), withLf(edit.oldText), withLf(edit.newText)]
  if (oldText === newText) throw new WaggleError('oldText and newText are the same. Give the changed text.')
  // Overlapping matches are ambiguous too, so count them.
  const places = offsetsOf(oldText, plain, edit.replaceAll ? oldText.length : 1)
  const [first] = places
  if (first === undefined) throw new WaggleError(explainMiss(plain, oldText, newText))
  if (places.length > 1 && !edit.replaceAll) throw new WaggleError(explainSeveral(plain, places))

  // Text that `oldText` and `newText` share is only context, so it is left untouched.
  const [start, end] = sharedEnds(oldText, newText)
  const added = newText.slice(start, newText.length - end)
  const offsetOf = offsetMapper(text)
  let [edited, kept] = ['', 0]
  for (const place of places) {
    const [from, to] = [offsetOf(place + start), offsetOf(place + oldText.length - end)]
    edited += text.slice(kept, from) + fitLineEnds(added, text, from, to)
    kept = to
  }
  return { text: edited + text.slice(kept), places: places.length, line: lineAt(plain, first + start) }
}

/** Restores CRLF in text that overwrites a CRLF file, since a model only ever sees LF. */
export const withLineEndsOf = (before: string, text: string): string =>
  before.includes('\r\n') && !/(?<!\r)\n/.test(before) ? text.replace(/\r?\n/g, '\r\n') : text
