/** Reads and changes the sections of a Markdown file, leaving every other byte alone. */
import { plainText } from '../text.js'
import {
  COMMENT_START,
  fenceOf,
  hashHeadingOf,
  scanMarkdown,
  UNDERLINE,
  type MarkdownLine,
  type ScanOptions,
} from './markdown-scanner.js'

/** Lines `from` up to `to` are a section's own text. Its subsections follow, up to `until`. */
interface MarkdownSection {
  title: string
  level: number
  heading: number
  from: number
  to: number
  until: number
}

/** A whole file that was pasted from a chat may be wrapped in a fence. A part of a file may really be code. */
export const WHOLE_FILE: ScanOptions = { ignoreOuterFence: true }

export const linesOf = (text: string, options?: ScanOptions): MarkdownLine[] =>
  scanMarkdown(text, options).lines

export const joinLines = (lines: MarkdownLine[]): string => lines.map(({ text, end }) => text + end).join('')

export function outlineOf(lines: MarkdownLine[]): MarkdownSection[] {
  const sections: MarkdownSection[] = []
  let open: MarkdownSection[] = []
  lines.forEach((line, heading) => {
    if (!line.heading) return
    const { level, title } = line.heading
    const last = sections.at(-1)
    if (last) last.to = heading
    for (const section of open) if (section.level >= level) section.until = heading
    const from = heading + (lines[heading + 1]?.kind === 'underline' ? 2 : 1)
    const section = { title, level, heading, from, to: lines.length, until: lines.length }
    open = [...open.filter((outer) => outer.level < level), section]
    sections.push(section)
  })
  return sections
}

/** A heading or a label, whatever its case, emphasis, number and punctuation. */
export const titleKey = (title: string): string =>
  title
    .toLowerCase()
    .replace(/\([^()]*\)/g, '')
    .replace(/\P{L}/gu, '')

/** The section with this title. The file's own title does not count, and `##` wins over other levels. */
export function findSection(lines: MarkdownLine[], title: string): MarkdownSection | undefined {
  const named = outlineOf(lines).filter(
    (section, index) => (index > 0 || section.level > 1) && titleKey(section.title) === titleKey(title),
  )
  return named.find(({ level }) => level === 2) ?? named[0]
}

export function sectionText(text: string, title: string): string | undefined {
  const lines = linesOf(plainText(text), WHOLE_FILE)
  const section = findSection(lines, title)
  return section && joinLines(lines.slice(section.from, section.until)).trim()
}

export const lineEndOf = (text: string): string => /\r\n|\r|\n/.exec(text)?.[0] ?? '\n'

/** Gives a section a new body, or adds it at the end. */
export function setSection(text: string, title: string, body: string): string {
  const lines = linesOf(text, WHOLE_FILE)
  const section = findSection(lines, title)
  const saved = (added: string) => added.replaceAll('\n', lineEndOf(text))
  if (!section) return `${closeOpenBlock(text, WHOLE_FILE).trimEnd()}${saved(`\n\n## ${title}\n\n${body}\n`)}`
  const after = joinLines(lines.slice(section.until))
  return joinLines(lines.slice(0, section.from)).trimEnd() + saved(`\n\n${body}\n${after && '\n'}`) + after
}

/** A block that is left open would swallow every section after it. */
export function closeOpenBlock(text: string, options?: ScanOptions): string {
  const { unclosed } = scanMarkdown(text, options)
  if (!unclosed) return text
  return unclosed.kind === 'comment' ? `${text} -->` : text + lineEndOf(text) + (fenceOf(unclosed.text) ?? '')
}

/** Escapes a model's text, so that it cannot start a section or hide the next one. */
export function asProse(text: string): string {
  const { lines } = scanMarkdown(plainText(text).trim(), { comments: 'none' })
  const safe = lines.map(({ text: line, kind }) => {
    if (kind === 'code') return line
    const title = hashHeadingOf(line)?.title
    if (title !== undefined) return title && `**${title}**`
    return UNDERLINE.test(line) || COMMENT_START.test(line) ? `\\${line.trim()}` : line
  })
  return closeOpenBlock(safe.join('\n'))
}

/** As `asProse`, for a place within a line. */
export const asPhrase = (text: string): string =>
  text
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/^(?=#|```|~~~|<!--|--|==)/, '\\')

export const bullets = (items: string[]): string => items.map((item) => `- ${asPhrase(item)}`).join('\n')

export function fenced(code: string, language = ''): string {
  const longest = (code.match(/`+/g) ?? []).reduce((max, run) => Math.max(max, run.length), 2)
  const fence = '`'.repeat(longest + 1)
  return `${fence}${language}\n${plainText(code).trim()}\n${fence}`
}
