import type {
  Block,
  Citation,
  CitedText,
  ReportPart,
  ResearchReport,
} from '../../../domain/research/report/document.js'
import { paragraphs } from '../../../domain/text.js'

/** One line that GitHub's Markdown reads as text. It escapes no more than it must, as people read the file raw too. */
function text(raw: string): string {
  return raw
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .replace(/[\\`*[\]|~]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|&(?=#?\w+;)/gu, '\\$&')
    .replace(/:(?=\/\/)|(?<=www)\.|^[#>]|^[+-](?=[ -]|$)|(?<=^\d{1,9})[.)](?= |$)|(?<= )#(?=#*$)/gi, '\\$&')
    .replaceAll('<', '&lt;')
}

const marks = (cites: Citation[] = []): string => cites.map(({ number }) => `[${number}]`).join('')
const line = ({ tag, working, cites, ...content }: CitedText): string =>
  [tag && `*${text(tag)}:*`, text(content.text), working && `(${text(working)})`, marks(cites)]
    .filter(Boolean)
    .join(' ')
const row = (cells: string[]): string => `| ${cells.join(' | ')} |`
const quoted = (markdown: string): string => markdown.replace(/^/gm, '> ').replace(/ $/gm, '')

function block(content: Block): string {
  switch (content.kind) {
    case 'heading':
      return `### ${text(content.text)}`
    case 'note':
      return `*${text(content.text)}*`
    case 'prose':
      return content.lines.map(line).join(' ')
    case 'list':
      return content.lines.map((item) => `- ${line(item)}`).join('\n')
    case 'quote':
      return quoted(line({ text: content.citation.quote, cites: [content.citation] }))
    case 'callout':
      return quoted(paragraphs(`**${text(content.title)}**`, ...content.blocks.map(block)))
    case 'table':
      return [
        row(content.columns.map(({ name }) => text(name))),
        row(content.columns.map(({ numeric }) => (numeric ? '---:' : '---'))),
        ...content.rows.map((cells) => row(cells.map(line))),
      ].join('\n')
    case 'chart':
      // Its figures are in the table above it.
      return ''
  }
}

const part = ({ title, blocks }: ReportPart): string => paragraphs(`## ${text(title)}`, ...blocks.map(block))

function source({ number, title, place, url, quote }: Citation): string {
  const name = text(title) || text(place)
  const linked = url ? `[${name}](${url.replace(/[\\()]/g, '\\$&')})` : name
  const marker = `${number}. `
  return `${marker}${linked} — ${text(place)}\n${' '.repeat(marker.length)}> ${text(quote)}`
}

export function renderMarkdown(report: ResearchReport): string {
  const { labels, title, question, date, facts, method, summary, parts, citations } = report
  const body = paragraphs(
    `# ${text(title)}`,
    question && text(question),
    [labels.report, date, ...facts.map(({ name, value }) => `${name}: ${value}`)].map(text).join(' · '),
    part(summary),
    method && `*${text(method)}*`,
    ...parts.map(part),
    citations.length > 0 && `## ${text(labels.sources)}`,
    ...citations.map(source),
  )
  return `${body}\n`
}

const SOURCE = /^(\d+)\. (.*)\n +(>.*)$/gm
const LINK_TO_FILE = /^\[((?:\\.|[^\\\]])*)\]\((?!https?:)(?:\\.|[^\\)])*\)/i

/**
 * Takes the list of sources off the end of a report, for a reader that shows each at its citation. A link to a file
 * becomes text. If a person has added to the list, the report stays whole.
 */
export function splitSources(report: string): { body: string; sources: { number: number; text: string }[] } {
  const start = report.lastIndexOf('\n## ')
  const list = start < 0 ? '' : report.slice(start).replace(/^\n.*/, '')
  const sources = Array.from(list.matchAll(SOURCE), ([, number, name = '', quote]) => ({
    number: Number(number),
    text: paragraphs(name.replace(LINK_TO_FILE, '$1'), quote),
  }))
  const isOnlySources = sources.length > 0 && list.replace(SOURCE, '').trim() === ''
  return isOnlySources ? { body: report.slice(0, start), sources } : { body: report, sources: [] }
}
