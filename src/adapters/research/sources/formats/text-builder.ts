import type { Structure } from '../../../../domain/research/sources.js'
import type { SourceTable } from '../../../../domain/research/tables/table.js'
import type { Content } from '../document.js'
import { requireTableSize, requireTextSize } from './limits.js'

/** Scripts that put no space between words, so that a line may end anywhere. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\u3001-\u303F\u30FC\uFF01-\uFF60]/u

/** Ordered from weakest to strongest. Of several in a row, the strongest wins. */
const SEPARATORS = { none: '', wrap: ' ', space: ' ', line: '\n', paragraph: '\n\n' }
export type Separator = keyof typeof SEPARATORS
const STRENGTH = Object.keys(SEPARATORS)

/** Builds a document's text piece by piece, and remembers the line or page that each piece came from. */
export class TextBuilder {
  private readonly parts: string[] = []
  private readonly marks: Content['marks'] = []
  private readonly headings: NonNullable<Content['headings']> = []
  private readonly structure: Structure = { links: [], anchors: [], tables: [] }
  /** These belong to the next piece. */
  private pendingAnchors: string[] = []
  private pendingHeading?: number
  private length = 0
  private paragraphStart = 0
  private paragraphPart = 0
  private separator: Separator = 'none'
  private paragraphs = 0
  private cells = 0

  constructor(private readonly unit: Content['unit']) {}

  get paragraphLength(): number {
    return this.separator === 'paragraph' ? 0 : this.length - this.paragraphStart
  }

  get paragraphCount(): number {
    return this.paragraphs
  }

  get lastParagraph(): string {
    return this.parts.slice(this.paragraphPart).join('')
  }

  /** Sets the separator between the last piece and the next. */
  join(separator: Separator): this {
    if (STRENGTH.indexOf(separator) > STRENGTH.indexOf(this.separator)) this.separator = separator
    return this
  }

  add(text: string, position: number, href?: string): this {
    if (text === '') return this
    const last = this.parts.at(-1)
    const unspaced =
      this.separator === 'wrap' && UNSPACED.test(text.charAt(0)) && UNSPACED.test(last?.at(-1) ?? '')
    if (last !== undefined && !unspaced) this.push(SEPARATORS[this.separator])
    if (last === undefined || this.separator === 'paragraph') {
      this.paragraphStart = this.length
      this.paragraphPart = this.parts.length
      this.paragraphs++
      if (this.pendingHeading) this.headings.push([this.length, this.pendingHeading])
    }
    this.pendingHeading = undefined
    if (this.pendingAnchors.length > 0) this.placeAnchors()
    if (href !== undefined) this.addLink(href, text.length)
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

  /** Marks the paragraph that starts next as a heading. With no level, takes that back. */
  heading(level?: number): this {
    this.pendingHeading = level
    return this
  }

  anchor(id: string): void {
    this.pendingAnchors.push(id)
  }

  /** Counts a table's cells against the limit of the document, before they are written. */
  reserveTable(rows: number, columns: number): void {
    requireTableSize(columns, (this.cells += rows * columns))
  }

  /** Records a table, whose rows `write` adds. */
  table(table: Omit<SourceTable, 'start' | 'end'>, write: () => void): void {
    const start = this.length
    write()
    this.structure.tables.push({ ...table, start, end: this.length })
  }

  content(): Content {
    const { unit, marks, headings, structure } = this
    return { text: this.parts.join(''), unit, marks, headings, structure }
  }

  private placeAnchors(): void {
    for (const id of this.pendingAnchors) this.structure.anchors.push([this.length, id])
    this.pendingAnchors = []
  }

  private addLink(href: string, length: number): void {
    const last = this.structure.links.at(-1)
    if (last?.[2] === href && this.length - last[1] <= 1) last[1] = this.length + length
    else this.structure.links.push([this.length, this.length + length, href])
  }

  private push(text: string): void {
    this.parts.push(text)
    this.length += text.length
    requireTextSize(this.length)
  }
}

export const squeeze = (text: string): string => text.trim().replace(/\s{2,}|[^\S ]/g, ' ')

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
