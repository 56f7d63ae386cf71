import type { Content } from '../document.js'

/** Scripts that put no space between words, so that a line may end anywhere. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\u3001-\u303F\u30FC\uFF01-\uFF60]/u

/** From the weakest to the strongest. Of several in a row, the strongest stands. */
const JOINTS = { none: '', wrap: ' ', space: ' ', line: '\n', paragraph: '\n\n' }
type Joint = keyof typeof JOINTS
const STRENGTH = Object.keys(JOINTS)

/** Builds a document's text piece by piece, and remembers the line or page that each piece came from. */
export class Prose {
  private readonly parts: string[] = []
  private readonly marks: Content['marks'] = []
  private length = 0
  private paragraphStart = 0
  private joint: Joint = 'none'
  private paragraphs = 0

  constructor(private readonly unit: Content['unit']) {}

  get paragraphLength(): number {
    return this.joint === 'paragraph' ? 0 : this.length - this.paragraphStart
  }

  /** Says what comes between the last piece and the next. */
  join(joint: Joint): this {
    if (STRENGTH.indexOf(joint) > STRENGTH.indexOf(this.joint)) this.joint = joint
    return this
  }

  add(text: string, position: number): this {
    if (text === '') return this
    const last = this.parts.at(-1)
    const unspaced =
      this.joint === 'wrap' && UNSPACED.test(text.charAt(0)) && UNSPACED.test(last?.at(-1) ?? '')
    if (last !== undefined && !unspaced) this.push(JOINTS[this.joint])
    if (last === undefined || this.joint === 'paragraph') {
      this.paragraphStart = this.length
      this.paragraphs++
    }
    const mark = this.unit === 'paragraph' ? this.paragraphs : position
    if (this.marks.at(-1)?.[1] !== mark) this.marks.push([this.length, mark])
    this.push(text)
    this.joint = 'none'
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

/** Gives the line of an offset. Offsets must come in ascending order. */
export function lineCounter(text: string): (offset: number) => number {
  let line = 1
  let nextEnd = text.indexOf('\n')
  return (offset) => {
    for (; nextEnd !== -1 && nextEnd < offset; line++) nextEnd = text.indexOf('\n', nextEnd + 1)
    return line
  }
}
