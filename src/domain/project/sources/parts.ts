/** Documents in numbered parts, so that a brief can quote those that its session needs. */
import type { PlanSources } from './model.js'

const PART_CHARS = 4000
const MIN_PART_CHARS = 1000
/** How much a brief quotes, unless the planner names more. */
const QUOTED_CHARS = 16_000

export interface Part {
  /** Counts from 1, through all documents. */
  number: number
  name: string
  text: string
}

/** Splits between lines, and at a heading where it can. */
function split(text: string): string[] {
  const parts = ['']
  for (const piece of text.match(new RegExp(`[^\\n]{1,${PART_CHARS}}\\n*`, 'gu')) ?? []) {
    const last = parts.pop() ?? ''
    const isFull = last.length > (/^#{1,3} /.test(piece) ? MIN_PART_CHARS : PART_CHARS)
    parts.push(...(isFull ? [last, piece] : [last + piece]))
  }
  return parts
}

export const partsOf = ({ documents }: Pick<PlanSources, 'documents'>): Part[] =>
  documents
    .flatMap(({ name, text }) => split(text).map((part) => ({ name, text: part })))
    .map((part, index) => ({ ...part, number: index + 1 }))

const wordsIn = (text: string) => new Set(text.toLowerCase().match(/[\p{L}\p{N}]{3,}/gu))

/**
 * Gives the parts for a session: all, if they are short. Otherwise those that the planner named, then those that
 * share its rarest words while there is room.
 */
export function partPicker(parts: Part[]): (about: string, named: number[]) => Part[] {
  if (parts.reduce((sum, { text }) => sum + text.length, 0) <= QUOTED_CHARS) return () => parts
  const words = parts.map(({ text }) => wordsIn(text))
  return (about, named) => {
    const scores = new Map(parts.map((part) => [part, 0]))
    for (const word of wordsIn(about)) {
      const found = parts.filter((_, index) => words[index]?.has(word))
      for (const part of found)
        scores.set(part, (scores.get(part) ?? 0) + Math.log(parts.length / found.length))
    }
    const picked = new Set(parts.filter(({ number }) => named.includes(number)))
    let room = [...picked].reduce((left, { text }) => left - text.length, QUOTED_CHARS)
    for (const [part, score] of [...scores].sort(([, one], [, other]) => other - one)) {
      if (picked.has(part) || (score === 0 && picked.size > 0) || part.text.length > room) continue
      picked.add(part)
      room -= part.text.length
    }
    return parts.filter((part) => picked.has(part))
  }
}
