/** Classifies each line of a Markdown file and keeps its position, so that an edit can leave every other byte alone. */

export interface Heading {
  level: number
  title: string
}

export interface MarkdownLine {
  /** Without its line end. */
  text: string
  /** The line end as it was saved. Empty on the last line. */
  end: string
  /** The offset in the file. */
  start: number
  /** Counts from 1. */
  number: number
  /** `open` and `close` are a code fence's own lines. */
  kind: 'text' | 'heading' | 'underline' | 'open' | 'code' | 'close' | 'comment'
  heading?: Heading
}

export interface ScanOptions {
  /** Which HTML comments count as comments. With `multiline`, one that closes on its first line is text. */
  comments?: 'all' | 'multiline' | 'none'
  /** A fence around the whole file, as in text pasted from a chat, hides nothing. */
  ignoreOuterFence?: boolean
  /** Also accepts indented headings, `#Plan`, `#Phase 1`, `**Phase 1**`, and underlined titles that hold a colon. */
  planHeadings?: boolean
}

const HASH_HEADING = /^\uFEFF? {0,3}(#{1,6}(?=\s|$)|#{2,6}(?=\p{L}))(.*)$/su
export const UNDERLINE = /^ {0,3}(={2,}|-{2,})\s*$/
export const COMMENT_START = /^\s*<!--/
const FENCE = /^\s*(?:(`{3,})[^`]*|(~{3,}).*)$/s
const OUTER_FENCE = /^\s*`{3,}(?:markdown|md)?(?=[\r\n]\s*#)/i

export const fenceOf = (text: string): string | undefined => FENCE.exec(text)?.slice(1).join('')

export function hashHeadingOf(text: string): Heading | undefined {
  const match = HASH_HEADING.exec(text)
  if (!match) return undefined
  const [, marks = '', title = ''] = match
  return { level: marks.length, title: title.trimEnd().replace(/\s#+$/, '').trim() }
}

function planHeadingOf(text: string): Heading | undefined {
  const content = text.trim()
  // A table's header row with no outer pipes can start with "# |".
  if (/^#\s*\|/.test(content)) return undefined
  if (/^\*\*phase [^*]+\*\*$/i.test(content)) return { level: 6, title: content }
  return hashHeadingOf(content.replace(/^#(?=phase|plan)/i, '# '))
}

/** Dashes under a field, a list item or a paragraph are meant as a horizontal rule. */
const isTitle = (text: string, above?: MarkdownLine): boolean =>
  /^\uFEFF?\p{L}[^:]*:?$/u.test(text) && !(above?.kind === 'text' && above.text.trim())

/** In a plan, they are a rule only under a sentence, a table row, a list item or a status. */
const isPlanTitle = (title: string, level: number): boolean =>
  title !== '' && (level === 1 || (/^[^|.]*(\.\w[^|.]*)?$/.test(title) && !/^(status\W|[-*+] )/i.test(title)))

/** The heading that `text` makes of the line before it, if `text` is an underline. */
function underlinedHeading(text: string, before: MarkdownLine[], inPlan: boolean): Heading | undefined {
  const last = before.at(-1)
  if (last?.kind !== 'text' || !UNDERLINE.test(inPlan ? text.trimStart() : text)) return undefined
  const heading = { level: text.includes('=') ? 1 : 2, title: last.text.trim() }
  const fits = inPlan ? isPlanTitle(heading.title, heading.level) : isTitle(last.text, before.at(-2))
  return fits ? heading : undefined
}

/** `unclosed` is the first line of a fence or a comment that the file leaves open. */
export function scanMarkdown(
  markdown: string,
  { comments = 'all', ignoreOuterFence = false, planHeadings = false }: ScanOptions = {},
): { lines: MarkdownLine[]; unclosed?: MarkdownLine } {
  const parts = markdown.split(/(\r\n|\r|\n)/)
  const fencesFrom = (ignoreOuterFence && OUTER_FENCE.exec(markdown)?.[0].length) || 0
  const headingOf = planHeadings ? planHeadingOf : hashHeadingOf
  const startsComment = (text: string) =>
    comments !== 'none' && COMMENT_START.test(text) && (comments === 'all' || !text.includes('-->'))

  const lines: MarkdownLine[] = []
  let unclosed: MarkdownLine | undefined
  let fence: string | undefined
  for (let at = 0, start = 0; at < parts.length; at += 2) {
    const text = parts[at] ?? ''
    const end = parts[at + 1] ?? ''
    const line: MarkdownLine = {
      text,
      end,
      start,
      number: lines.length + 1,
      kind: 'text',
      heading: undefined,
    }
    if (fence) {
      line.kind = text.includes(fence) && fenceOf(text) === text.trim() ? 'close' : 'code'
      if (line.kind === 'close') fence = unclosed = undefined
    } else if (unclosed || startsComment(text)) {
      line.kind = 'comment'
      unclosed = text.includes('-->') ? undefined : (unclosed ?? line)
    } else if (start >= fencesFrom && (fence = fenceOf(text))) {
      line.kind = 'open'
      unclosed = line
    } else if ((line.heading = headingOf(text))) {
      line.kind = 'heading'
    } else {
      const heading = underlinedHeading(text, lines, planHeadings)
      if (heading) {
        Object.assign(lines.at(-1) ?? {}, { kind: 'heading', heading })
        line.kind = 'underline'
      }
    }
    lines.push(line)
    start += text.length + end.length
  }
  return { lines, unclosed }
}
