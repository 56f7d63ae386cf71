import type {
  Bar,
  Block,
  Cell,
  Citation,
  CitedText,
  ReportPart,
  ResearchReport,
} from '../../../domain/research/report/document.js'
import { oneLine } from '../../../domain/text.js'
import { markup, type Markup } from './markup.js'
import { STYLE } from './style.js'

const RIGHT_TO_LEFT = /^(ar|he|fa|ur|ps|yi)\b/

function mark({ number, quote, title, place }: Citation): Markup {
  const tip = markup`<span class="tip" role="tooltip"><span dir="auto">${oneLine(quote, 600)}</span><small>${oneLine(title, 100)} · ${oneLine(place, 300)}</small></span>`
  // The word joiner keeps a number on the line of the text that it follows.
  return markup`<span class="cite">&#8288;<a href="#source-${number}">${number}</a>${tip}</span>`
}

const line = ({ text, cites = [], tag, working }: CitedText): Markup =>
  markup`${tag !== undefined && markup`<span class="tag">${tag}:</span>&nbsp;`}${text}${working !== undefined && markup` <span class="working">(${working})</span>`}${cites.map(mark)}`

function cell(content: Cell, numeric = false): Markup {
  const meter =
    content.percent !== undefined &&
    markup`<span class="meter"><span style="width:${content.percent}%"></span></span>`
  return markup`<td${numeric && markup` class="number"`}>${line(content)}${meter}</td>`
}

/** The bars are SVG and the words are not, so that long labels wrap on a narrow screen and never shrink. */
function chart(title: string, bars: Bar[]): Markup {
  const values = [0, ...bars.map(({ value }) => value)]
  const [low, high] = [Math.min(...values), Math.max(...values)]
  const share = (length: number) => `${((100 * length) / (high - low || 1)).toFixed(2)}%`
  const rows = bars.map(
    ({ label, value, shown }) => markup`
<span class="label">${label}</span>
<svg height="22" aria-hidden="true"><rect x="${share(Math.min(value, 0) - low)}" y="3" width="${share(Math.abs(value))}" height="16" rx="2"/><line x1="${share(-low)}" x2="${share(-low)}" y2="22"/></svg>
<span class="number">${line(shown)}</span>`,
  )
  return markup`<figure><figcaption>${title}</figcaption><div class="bars">${rows}</div></figure>`
}

function block(content: Block): Markup {
  switch (content.kind) {
    case 'heading':
      return markup`<h3>${content.text}</h3>`
    case 'note':
      return markup`<p class="note">${content.text}</p>`
    case 'prose':
      return markup`<p>${content.lines.map((sentence) => markup`${line(sentence)} `)}</p>`
    case 'list':
      return markup`<ul>${content.lines.map((item) => markup`<li>${line(item)}</li>`)}</ul>`
    case 'quote': {
      const { citation } = content
      return markup`<blockquote><p dir="auto">${citation.quote}${mark(citation)}</p><cite>${citation.title}</cite></blockquote>`
    }
    case 'callout':
      return markup`<aside><h3>${content.title}</h3>${content.blocks.map(block)}</aside>`
    case 'table': {
      const { columns, rows } = content
      const head = columns.map(
        ({ name, numeric }) => markup`<th scope="col"${numeric && markup` class="number"`}>${name}</th>`,
      )
      const body = rows.map(
        (cells) => markup`<tr>${cells.map((value, index) => cell(value, columns[index]?.numeric))}</tr>\n`,
      )
      return markup`<div class="table"><table><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table></div>`
    }
    case 'chart':
      return chart(content.title, content.bars)
  }
}

const part = (id: string, { title, blocks }: ReportPart): Markup =>
  markup`<section id="${id}"><h2>${title}</h2>\n${blocks.map((content) => markup`${block(content)}\n`)}</section>\n`

const lines = (text: string): Markup[] =>
  text.split(/\n+/).map((each, index) => markup`${index > 0 && markup`<br>`}${each}`)

/** The quote in its place, so that the passage can be read with no source at hand. */
function source({ number, title, place, url, quote, surroundings }: Citation): Markup {
  const { headings = '', before = '', after = '' } = surroundings ?? {}
  const name = url ? markup`<a href="${url}" rel="noreferrer">${title || url}</a>` : title
  return markup`<li id="source-${number}"><b>${name}</b><small>${place}</small>${headings !== '' && markup`<small>${headings}</small>`}<blockquote dir="auto">${lines(before)}<mark>${lines(quote)}</mark>${lines(after)}</blockquote></li>\n`
}

/** A single file with no scripts and no external resources. */
export function renderHtml(report: ResearchReport): string {
  const { language = '', labels, title, question, date, method, facts, summary, parts, citations } = report
  const hasSources = citations.length > 0
  return markup`<!doctype html>
<html lang="${language}" dir="${RIGHT_TO_LEFT.test(language) ? 'rtl' : 'ltr'}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${oneLine(title, 200)}</title>
<style>${STYLE}</style>
</head>
<body>
<nav>
<a href="#summary">${summary.title}</a>
${parts.map(({ title }, index) => markup`<a href="#part-${index + 1}">${title}</a>\n`)}
${hasSources && markup`<a href="#sources">${labels.sources}</a>`}
</nav>
<main>
<header>
<p class="kicker">${labels.report} · ${date}</p>
<h1>${title}</h1>
${question !== undefined && markup`<p class="question">${question}</p>`}
<dl>${facts.map(({ name, value }) => markup`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>
</header>
${part('summary', summary)}
${method !== '' && markup`<p class="note method">${method}</p>`}
${parts.map((content, index) => part(`part-${index + 1}`, content))}
${hasSources && markup`<section id="sources"><h2>${labels.sources}</h2><ol>\n${citations.map(source)}</ol></section>`}
</main>
</body>
</html>
`.source
}
