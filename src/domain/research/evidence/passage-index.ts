import type { SourceDocument } from '../sources.js'
import { contextOf, passagesOf, withoutNumber, type PassageSpan } from './sections.js'
import { termsOf } from './terms.js'

export interface IndexedPassage extends PassageSpan {
  sourceId: string
  /** The number of terms. */
  length: number
  /** A hash of the terms, which copies of a passage share. */
  fingerprint: number
}

/** A posting is one small integer: the passage's number, and the term's count in the low bits. */
const COUNT_BITS = 3
/** A typed array takes half the memory, and the garbage collector need not scan it. */
const PACKED_POSTINGS = 256
const MAX_COUNT = 2 ** COUNT_BITS - 1

/** FNV-1a, cut to the 30 bits that are stored with no allocation. */
function hashOf(terms: string[]): number {
  let hash = 0x811c9dc5
  for (const term of terms)
    for (let at = 0; at < term.length; at++) hash = Math.imul(hash ^ term.charCodeAt(at), 0x01000193)
  return hash >>> 2
}

/** An inverted index from terms to passages. The text itself stays in the store. */
export class PassageIndex {
  readonly passages: IndexedPassage[] = []
  totalLength = 0
  private readonly postings = new Map<string, number[]>()
  /** The earlier postings of a common term. */
  private readonly packed = new Map<string, Uint32Array[]>();

  /** Yields after each passage, so that the caller can pause in a long document. */
  *add(document: SourceDocument): Generator<void> {
    let context = { text: '', terms: [] as string[] }
    for (const section of passagesOf(document)) {
      const text = contextOf(document, section).join('\n')
      if (text !== context.text) context = { text, terms: termsOf(text) }
      const body = withoutNumber(document.text.slice(section.start, section.end))
      const terms = context.terms.concat(termsOf(body))
      const { start, end, headings, columns, isPointer } = section
      const indexed = {
        start,
        end,
        headings,
        columns,
        isPointer,
        sourceId: document.id,
        length: terms.length,
        fingerprint: hashOf(terms),
      }
      const number = this.passages.push(indexed) - 1
      for (const term of terms) this.addPosting(term, number)
      this.totalLength += terms.length
      yield
    }
  }

  has(term: string): boolean {
    return this.postings.has(term)
  }

  terms(): Iterable<string> {
    return this.postings.keys()
  }

  *occurrences(term: string): Generator<[passage: IndexedPassage, count: number]> {
    for (const postings of [...(this.packed.get(term) ?? []), this.postings.get(term) ?? []]) {
      for (const posting of postings) {
        const passage = this.passages[posting >> COUNT_BITS]
        if (passage) yield [passage, posting & MAX_COUNT]
      }
    }
  }

  private addPosting(term: string, passage: number): void {
    const postings = this.postings.get(term)
    const last = postings?.at(-1) ?? -1
    if (postings && last >> COUNT_BITS === passage) {
      if ((last & MAX_COUNT) < MAX_COUNT) postings[postings.length - 1] = last + 1
    } else if (postings && postings.length < PACKED_POSTINGS) postings.push((passage << COUNT_BITS) + 1)
    else {
      if (postings) this.packed.set(term, [...(this.packed.get(term) ?? []), Uint32Array.from(postings)])
      this.postings.set(term, [(passage << COUNT_BITS) + 1])
    }
  }
}
