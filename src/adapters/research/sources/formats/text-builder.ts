import type { Content } from '../document.js'

/** Scripts that put no space between words, so that a line may end anywhere. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\u3001-\u303F\u30FC\uFF01-\uFF60]/u

/** Ordered from weakest to strongest. Of several in a row, the strongest wins. */
const SEPARATORS = { none: '', wrap: ' ', space: ' ', line: '\n', paragraph: '\n\n' }
type Separator = keyof typeof SEPARATORS
const STRENGTH = Object.keys(SEPARATORS)

/** Builds a document's text piece by piece, and remembers the line or page that each piece came from. */
export class TextBuilder {
  private readonly parts: string[] = []
  private readonly marks: Content['marks'] = []
  private length = 0
  private paragraphStart = 0
  private separator: Separator = 'none'
  private paragraphs = 0

  constructor(private readonly unit: Content['unit']) {}

  get paragraphLength(): number {
    return this.separator === 'paragraph' ? 0 : this.length - this.paragraphStart
  }

  /** Sets the separator between the last piece and the next. */
  join(separator: Separator): this {
    if (STRENGTH.indexOf(separator) > STRENGTH.indexOf(this.separator)) this.separator = separator
    return this
  }

  add(text: string, position: number): this {
    if (text === '') return this
    const last = this.parts.at(-1)
    const unspaced =
      this.separator === 'wrap' && UNSPACED.test(text.charAt(0)) && UNSPACED.test(last?.at(-1) ?? '')
    if (last !== undefined && !unspaced) this.push(SEPARATORS[this.separator])
    if (last === undefined || this.separator === 'paragraph') {
      this.paragraphStart = this.length
      this.paragraphs++
    }
    const mark = this.unit === 'paragraph' ? this.paragraphs : position
    if (this.marks.at(-1)?.[1] !== mark) this.marks.push([this.length, mark])
    this.push(text)
    this.separator = 'none'
    return this
  }

  /** Adds punctuation straight after the last piece. */
  append(text: string): void {
    this.push(text)
  }

  content(): Content {
    return { text: this.parts.join(''), unit: this.unit, marks: this.marks }
  }

  private push(text: string): void {
    this.parts.push(text)
    this.length += text.length
  }
}

export const squeeze = (text: string): string => text.replace(/\s+/g, ' ').trim()

/** A row as `header: value` pairs, so that a quote of it explains itself. */
export const labelled = (headers: string[], cells: string[]): string =>
  cells
    .map((cell, column) => [squeeze(headers[column] ?? ''), squeeze(cell)])
    .filter(([, value]) => value)
    .map((pair) => pair.filter(Boolean).join(': '))
    .join('; ')

/** Returns a function from an offset to its line number. Offsets must come in ascending order. */
export function lineCounter(text: string): (offset: number) => number {
  let line = 1
  let nextEnd = text.indexOf('\n')
  return (offset) => {
    for (; nextEnd !== -1 && nextEnd < offset; line++) nextEnd = text.indexOf('\n', nextEnd + 1)
    return line
  }
}
