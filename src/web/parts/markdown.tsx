/** Shows Markdown that a model or a source wrote. This is the page's only use of innerHTML. */
import './markdown.css'
import MarkdownIt, { type Token } from 'markdown-it'
import { useMemo } from 'preact/hooks'

// Raw HTML is escaped. With no image rule, an image is a link that nothing follows by itself.
const parser = new MarkdownIt({ html: false }).disable('image')
parser.validateLink = (url) => /^https?:\/\//i.test(url)

// A citation is a number in brackets that are not escaped. A quote's own `\[1\]` stays text.
parser.inline.ruler.before('link', 'citation', (state, isSilent) => {
  const [mark, number] = /^\[(\d+)\](?!\()/.exec(state.src.slice(state.pos, state.pos + 12)) ?? []
  if (!mark || !(state.env as { citations?: number[] }).citations?.includes(Number(number))) return false
  if (!isSilent)
    state.push('html_inline', '', 0).content =
      `<button type="button" class="citation" value="${number}" aria-label="Source ${number}">${number}</button>`
  state.pos += mark.length
  return true
})

/** Nests headings below the screen's own, with no level skipped. */
function nestHeadings(tokens: Token[], level: number): void {
  const open: string[] = []
  for (const token of tokens.filter(({ type }) => type.startsWith('heading_'))) {
    if (token.nesting === 1) open.splice(0, Infinity, ...open.filter((tag) => tag < token.tag), token.tag)
    token.tag = `h${Math.min(level + open.length - 1, 6)}`
  }
}

function adapt(token: Token): void {
  // The content security policy forbids the style attribute that aligns a cell.
  token.attrs = token.attrs?.filter(([name]) => name !== 'style') ?? null
  if (token.type === 'link_open') token.attrs?.push(['target', '_blank'], ['rel', 'noopener noreferrer'])
  // A table may scroll, so a keyboard must be able to reach it.
  if (token.type === 'table_open') token.attrSet('tabindex', '0')
  token.children?.forEach(adapt)
}

function toHtml(text: string, level: number, citations?: number[]): string {
  const tokens = parser.parse(text, { citations })
  nestHeadings(tokens, level)
  tokens.forEach(adapt)
  return parser.renderer.render(tokens, parser.options, {})
}

interface Props {
  text: string
  /** The level that the text's outermost headings get. */
  level: number
  /** Each `[n]` with one of these numbers becomes a `button.citation` whose value is n. */
  citations?: number[]
}

export function Markdown({ text, level, citations }: Props) {
  const html = useMemo(() => toHtml(text, level, citations), [text, level, citations?.join()])
  return <div class="markdown" dangerouslySetInnerHTML={{ __html: html }} />
}
