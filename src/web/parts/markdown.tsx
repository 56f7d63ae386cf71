/** Shows Markdown that a model or a source wrote. This is the page's only use of innerHTML. */
import './markdown.css'
import MarkdownIt, { type Token } from 'markdown-it'
import { useMemo } from 'preact/hooks'

// Raw HTML is escaped. With no image rule, an image is a link that nothing follows by itself.
const parser = new MarkdownIt({ html: false }).disable('image')
parser.validateLink = (url) => /^https?:\/\//i.test(url)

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

function toHtml(text: string, level: number): string {
  const tokens = parser.parse(text, {})
  nestHeadings(tokens, level)
  tokens.forEach(adapt)
  return parser.renderer.render(tokens, parser.options, {})
}

/** `level` is the level that the text's outermost headings get. */
export function Markdown({ text, level }: { text: string; level: number }) {
  const html = useMemo(() => toHtml(text, level), [text, level])
  return <div class="markdown" dangerouslySetInnerHTML={{ __html: html }} />
}
