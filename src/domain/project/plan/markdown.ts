// A plan's lines, table cells and inline text, each with its offset, so that an edit touches nothing else.
import { oneLine } from '../../text.js'
import { scanMarkdown, type Heading } from '../markdown-scanner.js'

/** A piece of the file, and its offset there. */
export interface Span {
  text: string
  start: number
}

export interface PlanLine extends Span {
  number: number
  /** Inside a code fence or an HTML comment. */
  hidden: boolean
  heading?: Heading
}

export type TextEdit = [old: Span, text: string]

export const endOf = ({ start, text }: Span): number => start + text.length

export function trimmed({ text, start }: Span): Span {
  const rest = text.trimStart()
  return { text: rest.trimEnd(), start: start + text.length - rest.length }
}

/** The lines that are not blank, without their ends, and the line of a fence or comment that is left open. */
export function linesOf(text: string): { lines: PlanLine[]; unclosed?: number } {
  const scanned = scanMarkdown(text, { comments: 'multiline', ignoreOuterFence: true, planHeadings: true })
  const lines = scanned.lines
    .filter((line) => line.text.trim() !== '')
    .map(({ text, start, number, kind, heading }) => ({
      text,
      start,
      number,
      heading,
      hidden: kind !== 'text' && kind !== 'heading' && kind !== 'underline',
    }))
  return { lines, unclosed: scanned.unclosed?.number }
}

/** The cells of a table row, each with its padding. None if the line is not a row. */
export function cellsOf({ text, start }: Span): Span[] {
  const cells: Span[] = []
  let from = 0
  for (let pipe = text.indexOf('|'); pipe >= 0; pipe = text.indexOf('|', pipe + 1)) {
    if (text[pipe - 1] === '\\') continue
    const cell = text.slice(from, pipe)
    if (from > 0 || cell.trim() !== '') cells.push({ text: cell, start: start + from })
    from = pipe + 1
  }
  const last = text.slice(from)
  if (from > 0 && last.trim() !== '') cells.push({ text: last, start: start + from })
  return cells
}

export const isRule = (cells: Span[]): boolean =>
  cells.length > 0 && cells.every(({ text }) => /^:?[-–—=]+:?$/.test(text.trim()))

/** What a reader sees: no links, emphasis, escapes or invisible characters. */
export function plain(markdown: string): string {
  if (/^[a-z\d/-]*$/i.test(markdown)) return markdown
  return markdown
    .replace(/<!--[^<>]*-->|[\u200b\u2060\ufeff\u00ad]/g, '')
    .replace(/\[([^[\]]*)\](?:\([^()]*\)|\[[^[\]]*\])/g, '$1')
    .replace(/\\([!-/:-@[-`{-~])|[*`]|~~/g, '$1')
    .replace(/(?<![^\s,;/])(_{1,3})([^_\s,;](?:(?! _)[^,;]){0,200}?)\1(?![^\s,;:/])/g, '$2')
    .replace(/\s+/g, ' ')
    .trim()
    .normalize()
}

/** The form in which names are compared. */
export const fold = (name: string): string => name.toLowerCase().replace(/[\s_\u2010-\u2015-]+/g, '-')

export const asCell = (text: string): string => oneLine(text).replace(/[\\|*`]/g, '\\$&')

/** Someone's text, short enough for a message. */
export const quoted = (text: string): string =>
  `"${oneLine(text.slice(0, 100))}${text.length > 100 ? '…' : ''}"`

export function applyEdits(text: string, edits: TextEdit[]): string {
  let result = ''
  let from = 0
  for (const [old, replacement] of edits.toSorted(([a], [b]) => a.start - b.start)) {
    result += text.slice(from, old.start) + replacement
    from = endOf(old)
  }
  return result + text.slice(from)
}
