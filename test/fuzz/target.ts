import assert from 'node:assert/strict'
import type fc from 'fast-check'
import { UnusableSource } from '../../src/adapters/research/sources/document.js'
import { WaggleError } from '../../src/domain/errors.js'

/** One parser, with what its input looks like. */
export interface Target {
  name: string
  /** Throws the parser's own error to refuse the text. Any other error is a fault. */
  run: (text: string) => unknown
  /** Texts in the real shape, which it must accept. */
  samples: string[]
  /** The pieces of its syntax. */
  tokens: string[]
  grammar?: fc.Arbitrary<string>
  /** Large inputs that repeating a piece cannot make, such as a chain. Each has about `chars` characters. */
  shapes?: Record<string, (chars: number) => string>
  /** The most that its callers let through. */
  maxChars?: number
}

export const isRefusal = (error: unknown): error is Error =>
  error instanceof WaggleError || error instanceof UnusableSource

/** Joins numbered pieces until they have `chars` characters. */
export function numbered(chars: number, piece: (number: number) => string, separator = ''): string {
  const pieces: string[] = []
  for (let length = 0; length < chars; length += (pieces.at(-1)?.length ?? 0) + separator.length)
    pieces.push(piece(pieces.length + 1))
  return pieces.join(separator)
}

/** Comparing doubles a parser's work, which a large input has no time for. */
export const isSmall = (text: string): boolean => text.length < 10_000

/** Saving the text as Windows does must not change how it is read. */
export async function readsAlike(text: string, read: (text: string) => unknown): Promise<void> {
  if (!isSmall(text) || /[\r\uFEFF]|^$/.test(text)) return
  assert.deepEqual(await read(`\uFEFF${text.replaceAll('\n', '\r\n')}`), await read(text))
}

/** Samples hold words such as `zq1`, which no reader may drop. */
export function keepsMarkers(given: string, read: string): void {
  const kept = new Set(read.match(/zq\d+/g))
  // Readers drop invisible characters, which can join two words.
  const lost = given
    .replace(/[\0\uFEFF]/g, '')
    .match(/\bzq\d+\b/g)
    ?.find((marker) => !kept.has(marker))
  assert.equal(lost, undefined, `${lost} was dropped in silence`)
}
