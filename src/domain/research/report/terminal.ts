import { clip, oneLine, paragraphs } from '../../text.js'
import type { Block, Citation, CitedText, ResearchReport } from './document.js'

const MAX_CHARS = 4000

/** Removes control characters, which a terminal would interpret. */
const plain = (text: string, maxChars: number): string => oneLine(text.replace(/\p{Cc}/gu, ' '), maxChars)

const withCitations = ({ text, cites = [], tag, working }: CitedText): string =>
  [
    tag && `${tag}:`,
    plain(text, 600),
    working && `(${working})`,
    cites.map(({ number }) => `[${number}]`).join(''),
  ]
    .filter(Boolean)
    .join(' ')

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
    case 'table':
      return block.rows
        .map(([label, ...cells]) =>
          [
            `\n${plain(label?.text ?? '', 200)}`,
            ...cells.map(
              (cell, index) => `  ${plain(block.columns[index + 1]?.name ?? '', 80)}: ${withCitations(cell)}`,
            ),
          ].join('\n'),
        )
        .join('')
    default:
      return ''
  }
}

/** The report's summary with its sources, short enough for a workflow's result. */
export function terminalSummary({ method, summary: { blocks } }: ResearchReport): string {
  const cited = blocks.flatMap((block) =>
    'lines' in block ? block.lines : block.kind === 'table' ? block.rows.flat() : [],
  )
  const references = [...new Set(cited.flatMap(({ cites = [] }) => cites))].map(reference)
  return paragraphs(
    clip(
      paragraphs(blocks.map(render).join('\n').trim(), references.join('\n')),
      MAX_CHARS - method.length - 2,
    ),
    method,
  )
}
