import { Parser, type Handler } from 'htmlparser2'
import { UnusableSource, type Content } from '../document.js'
import { lineCounter, TextBuilder, squeeze } from './text-builder.js'

const setOf = (words: string) => new Set(words.split(' '))

const BOILERPLATE_TAGS = setOf(
  'script style noscript template svg nav button select textarea iframe dialog rt rp',
)
const BOILERPLATE_ROLES = setOf('navigation search banner contentinfo complementary dialog menu')
const BOILERPLATE_CLASS =
  /(^|\s)(headerlink|toctree-wrapper|mw-editsection|navbox|breadcrumbs?|sr-only)(\s|$)/
const BLOCKS = setOf(
  'address article aside blockquote caption dd details div dl dt fieldset figcaption figure footer form ' +
    'h1 h2 h3 h4 h5 h6 header hr li main ol p pre section summary table ul',
)
const HAS_MAIN = /<main[\s>]|\srole=["']?main/i
/** A longer row is a page's layout, not data, and its paragraphs stay apart. */
const MAX_ROW_CHARS = 500
/** The parser slows with each open tag, and would stall the worker. */
const MAX_DEPTH = 5000

type Attributes = Record<string, string | undefined>

const isBoilerplate = (name: string, { role, hidden, style, class: classes, ...rest }: Attributes): boolean =>
  BOILERPLATE_TAGS.has(name) ||
  BOILERPLATE_ROLES.has(role ?? '') ||
  (hidden !== undefined && hidden !== 'until-found') ||
  rest['aria-hidden'] === 'true' ||
  (style !== undefined && /display:\s*none/i.test(style)) ||
  (classes !== undefined && BOILERPLATE_CLASS.test(classes))

interface TableState {
  headers: string[]
  /** The text of this row's cells, while all of them are headers. */
  candidates?: string[]
  rows: number
  column: number
  /** Merged cells shift the columns, and a wrong label is worse than none. */
  irregular: boolean
  inRow: boolean
  cellIsNew: boolean
}

/** Extracts the text from a stream of tags. It builds no tree, which makes it fast. */
class PageReader implements Partial<Handler> {
  readonly builder: TextBuilder
  title = ''
  canonical?: string
  private readonly parser = new Parser(this)
  private readonly lineAt: (offset: number) => number
  private readonly tables: TableState[] = []
  private depth = 0
  private inSuperscript = false
  /** The depth at which each region began, while the parser is inside it. */
  private readonly inside = new Map<'boilerplate' | 'main' | 'pre' | 'title', number>()

  constructor(
    html: string,
    unit: Content['unit'],
    private readonly mainOnly: boolean,
  ) {
    this.builder = new TextBuilder(unit)
    this.lineAt = lineCounter(html)
    this.parser.end(html)
  }

  onopentag(name: string, attributes: Attributes): void {
    if (++this.depth > MAX_DEPTH)
      throw new UnusableSource('skipped', `Its tags nest more than ${MAX_DEPTH} deep.`)
    if (this.inside.has('boilerplate')) return
    const region = isBoilerplate(name, attributes)
      ? 'boilerplate'
      : attributes.role === 'main'
        ? 'main'
        : name
    if (region === 'boilerplate' || region === 'main' || region === 'pre' || region === 'title') {
      if (!this.inside.has(region)) this.inside.set(region, this.depth)
    }
    if (name === 'link' && attributes.rel?.toLowerCase() === 'canonical') this.canonical ??= attributes.href
    // Run together, 10<sup>6</sup> would read as 106, and a footnote's number as part of a figure.
    if (name === 'sup' && region !== 'boilerplate') this.inSuperscript = true
    if (name === 'br') this.builder.join('line')
    this.breakAt(name)
    this.openInTable(name, attributes)
  }

  onclosetag(name: string): void {
    const ignored = this.inside.has('boilerplate') && this.inside.get('boilerplate') !== this.depth
    for (const [region, depth] of this.inside) if (depth === this.depth) this.inside.delete(region)
    this.depth--
    if (ignored) return
    const table = this.tables.at(-1)
    if (name === 'sup') this.inSuperscript = false
    if (name === 'table') this.tables.pop()
    if (name === 'tr' && table) {
      table.inRow = false
      if (table.rows++ === 0) table.headers = table.candidates?.map(squeeze) ?? []
      table.candidates = undefined
      this.builder.join('paragraph')
    }
    this.breakAt(name)
  }

  ontext(text: string): void {
    if (this.inside.has('boilerplate')) return
    if (this.inside.has('title')) this.title += text
    if (this.inside.has('title') || (this.mainOnly && !this.inside.has('main'))) return
    const table = this.tables.at(-1)
    table?.candidates?.push((table.candidates.pop() ?? '') + text)
    const firstLine = this.lineAt(this.parser.startIndex)
    for (const [index, line] of text.split('\n').entries()) {
      if (index > 0) this.builder.join(this.inside.has('pre') ? 'line' : 'wrap')
      const words = squeeze(line)
      if (words === '') {
        if (line && !text.includes('\n')) this.builder.join('space')
        continue
      }
      if (table?.cellIsNew) this.labelCell(table, firstLine + index)
      if (/^\s/.test(line) && index === 0) this.builder.join('space')
      this.builder.add(this.inSuperscript && /^[-−]?\d/.test(words) ? `^${words}` : words, firstLine + index)
      this.inSuperscript = false
      if (/\s$/.test(line)) this.builder.join('space')
    }
  }

  private breakAt(name: string): void {
    if (!BLOCKS.has(name)) return
    const inRow = this.tables.at(-1)?.inRow && this.builder.paragraphLength < MAX_ROW_CHARS
    this.builder.join(inRow ? 'space' : 'paragraph')
  }

  private openInTable(name: string, { colspan, rowspan }: Attributes): void {
    if (name === 'table') {
      this.tables.push({ headers: [], rows: 0, column: 0, irregular: false, inRow: false, cellIsNew: false })
    }
    const table = this.tables.at(-1)
    if (!table) return
    if (name === 'tr') {
      Object.assign(table, { column: -1, inRow: true, candidates: table.rows === 0 ? [] : undefined })
      this.builder.join('paragraph')
    } else if (name === 'td' || name === 'th') {
      table.column++
      table.cellIsNew = true
      table.irregular ||= Number(colspan) > 1 || Number(rowspan) > 1
      if (name === 'td') table.candidates = undefined
      table.candidates?.push('')
    }
  }

  private labelCell(table: TableState, line: number): void {
    table.cellIsNew = false
    if (this.builder.paragraphLength > 0) this.builder.append(';')
    const header = table.irregular ? undefined : table.headers[table.column]
    this.builder.join('space')
    if (header) this.builder.add(`${header}:`, line).join('space')
  }
}

/** A page's main text: its `<main>` if it has one, without scripts, navigation and hidden parts. */
export function readHtml(html: string, unit: Content['unit']): Content {
  const read = (mainOnly: boolean): Content => {
    const { builder, title, canonical } = new PageReader(html, unit, mainOnly)
    return { ...builder.content(), title, canonical }
  }
  const main = HAS_MAIN.test(html) ? read(true) : undefined
  return main?.text ? main : read(false)
}
