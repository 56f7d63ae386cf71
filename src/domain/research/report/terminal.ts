import { clip, oneLine, paragraphs } from '../../text.js'
import type { Block, Citation, CitedText, ResearchReport } from './document.js'

const MAX_CHARS = 4000

/** Removes control characters, which a terminal would interpret. */
const plain = (text: string, maxChars: number): string => oneLine(text.replace(/\p{Cc}/gu, ' '), maxChars)

const withCitations = ({ text, cites = [] }: CitedText): string =>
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
      return block.lines.map(withCitations).join('\n')
    case 'list':
      return block.lines.map((line) => `- ${withCitations(line)}`).join('\n')
    default:
      return ''
  }
}

/** The report's summary with its sources, short enough for a workflow's result. */
export function terminalSummary({ method, summary: { blocks } }: ResearchReport): string {
  const cited = blocks.flatMap((block) => (block.kind === 'prose' ? block.lines : []))
  const references = [...new Set(cited.flatMap(({ cites = [] }) => cites))].map(reference)
  return clip(paragraphs(method, blocks.map(render).join('\n').trim(), references.join('\n')), MAX_CHARS)
}
