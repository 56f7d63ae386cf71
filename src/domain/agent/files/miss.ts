/** Explains why an edit had no unique match, so that a model can fix it without reading the file again. */
import { clip, paragraphs } from '../../text.js'
import { lineAt, linesOf, numbered } from './lines.js'

const MAX_PLACES = 10
const MAX_LINES = 20
/** From 0 to 1. A less similar match would mislead more than help. */
const MIN_SIMILARITY = 0.4

const withoutSpace = (text: string): string => text.replace(/\s+/g, '')
const wordsOf = (line: string): Set<string> => new Set(line.toLowerCase().match(/[\p{L}\p{N}_]+|\S/gu))

function similarity(a: Set<string>, b: Set<string>): number {
  let shared = 0
  for (const word of a) if (b.has(word)) shared++
  return a.size + b.size === 0 ? 1 : (2 * shared) / (a.size + b.size)
}

/** The index of the line where the most similar run of lines starts. */
function findMostSimilar(lines: string[], wanted: string[]): number | undefined {
  const sought = wanted.slice(0, MAX_LINES).map(wordsOf)
  const scores = new Float64Array(lines.length)
  lines.forEach((line, index) => {
    const words = wordsOf(line)
    sought.forEach((other, offset) => {
      if (offset <= index) scores[index - offset] = (scores[index - offset] ?? 0) + similarity(other, words)
    })
  })
  const best = scores.reduce((max, score) => Math.max(max, score), 0)
  return best >= MIN_SIMILARITY * sought.length ? scores.indexOf(best) : undefined
}

/** The index of the line where `part` starts, if white space is ignored. */
function findIgnoringSpace(lines: string[], part: string): number | undefined {
  const bare = lines.map(withoutSpace)
  let before = part === '' ? -1 : bare.join('').indexOf(part)
  return before < 0 ? undefined : bare.findIndex((line) => (before -= line.length) < 0)
}

function quote(lines: string[], start: number, wanted: string[]): string {
  const found = lines.slice(start, start + wanted.length)
  const differs = found.findIndex((line, index) => !line.includes(wanted[index] ?? ''))
  const visible = (line = '') => JSON.stringify(clip(line, 300))
  return paragraphs(
    found
      .slice(0, MAX_LINES)
      .map((line, index) => numbered(line, start + index + 1))
      .join('\n'),
    differs >= 0 &&
      `Line ${start + differs + 1} is ${visible(found[differs])}, and you gave ${visible(wanted[differs])}.`,
  )
}

export function explainMiss(text: string, oldText: string, newText: string): string {
  const lines = linesOf(text)
  const wanted = linesOf(oldText.replace(/^\s*\n/, ''))
  if (wanted.length > 0 && wanted.every((line) => /^\s*\d+\t/.test(line)))
    return 'oldText is not in the file. Leave out the line numbers and the tab after each.'

  const spaced = findIgnoringSpace(lines, withoutSpace(oldText))
  if (spaced !== undefined)
    return `oldText differs from the file only in white space. Copy it exactly:\n${quote(lines, spaced, wanted)}`

  const newTextAt = newText.trim() === '' ? -1 : text.indexOf(newText)
  const near = wanted.length > 0 ? findMostSimilar(lines, wanted) : undefined
  return paragraphs(
    near === undefined
      ? 'oldText is not in the file, and nothing there is like it. Read the file again.'
      : `oldText is not in the file. The nearest place:\n${quote(lines, near, wanted)}`,
    newTextAt >= 0 &&
      `newText is at line ${lineAt(text, newTextAt)}, so this edit may have been made already.`,
  )
}

export function explainSeveral(text: string, places: number[]): string {
  const lines = places.slice(0, MAX_PLACES).map((place) => lineAt(text, place))
  const more = places.length > MAX_PLACES ? ' and on' : ''
  return (
    `oldText is in ${places.length} places, at lines ${lines.join(', ')}${more}. ` +
    'Add the lines around the one that you mean, or set replaceAll.'
  )
}
