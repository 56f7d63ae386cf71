import type { SourceDocument } from '../sources.js'
import { contextOf, passagesOf, withoutNumber, type PassageSpan } from './sections.js'
import { termsOf } from './terms.js'

export interface IndexedPassage extends PassageSpan {
  sourceId: string
  /** The number of terms. */
  length: number
}

/** A posting is one small integer: the passage's number, and the term's count in the low bits. */
const COUNT_BITS = 3
const MAX_COUNT = 2 ** COUNT_BITS - 1

/** An inverted index from terms to passages. The text itself stays in the store. */
export class PassageIndex {
  readonly passages: IndexedPassage[] = []
  totalLength = 0
  private readonly postings = new Map<string, number[]>();

  /** Yields after each passage, so that the caller can pause in a long document. */
  *add(document: SourceDocument): Generator<void> {
    for (const section of passagesOf(document)) {
      const body = withoutNumber(document.text.slice(section.start, section.end))
      const terms = termsOf([...contextOf(document, section), body].join('\n'))
      const { start, end, headings, columns, isPointer } = section
      const indexed = {
        start,
        end,
        headings,
        columns,
        isPointer,
        sourceId: document.id,
        length: terms.length,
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
    for (const posting of this.postings.get(term) ?? []) {
      const passage = this.passages[posting >> COUNT_BITS]
      if (passage) yield [passage, posting & MAX_COUNT]
    }
  }

  private addPosting(term: string, passage: number): void {
    const postings = this.postings.get(term)
    const last = postings?.at(-1) ?? -1
    if (!postings) this.postings.set(term, [(passage << COUNT_BITS) + 1])
    else if (last >> COUNT_BITS !== passage) postings.push((passage << COUNT_BITS) + 1)
    else if ((last & MAX_COUNT) < MAX_COUNT) postings[postings.length - 1] = last + 1
  }
}
