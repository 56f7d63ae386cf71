import { clip, oneLine, paragraphs } from '../../text.js'
import type { Block, Citation, Line, Report } from './document.js'

const MAX_CHARS = 4000

/** A source's control characters would be commands to a terminal. */
const plain = (text: string, limit: number): string => oneLine(text.replace(/\p{Cc}/gu, ' '), limit)

const marked = ({ text, cites = [] }: Line): string =>
  `${plain(text, 600)} ${cites.map(({ number }) => `[${number}]`).join('')}`.trimEnd()

const reference = ({ number, place }: Citation): string => `[${number}] ${plain(place, 300)}`

function render(block: Block): string {
  switch (block.kind) {
    case 'heading':
      return `\n${plain(block.text, 200)}`
    case 'note':
      return block.text
    case 'quote':
      return `  “${plain(block.citation.quote, 400)}”\n  ${reference(block.citation)}`
    case 'prose':
      return block.lines.map(marked).join('\n')
    case 'list':
      return block.lines.map((line) => `- ${marked(line)}`).join('\n')
    default:
      return ''
  }
}

/** The report's summary with its sources, short enough for a workflow's result. */
export function terminalSummary({ method, summary: { blocks } }: Report): string {
  const cited = blocks.flatMap((block) => (block.kind === 'prose' ? block.lines : []))
  const references = [...new Set(cited.flatMap(({ cites = [] }) => cites))].map(reference)
  return clip(paragraphs(method, blocks.map(render).join('\n').trim(), references.join('\n')), MAX_CHARS)
}
