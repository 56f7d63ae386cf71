import { Parser, type Handler } from 'htmlparser2'
import { UnusableSource, type Content } from '../document.js'
import { HtmlTable, joinWith, type Write } from './html-table.js'
import { lineCounter, TextBuilder, squeeze, type Separator } from './text-builder.js'

const setOf = (words: string) => new Set(words.split(' '))

const BOILERPLATE_TAGS = setOf(
  'script style noscript template svg nav button select textarea iframe dialog rt rp del s strike',
)
const BOILERPLATE_ROLES = setOf('navigation search banner contentinfo complementary dialog menu')
const BOILERPLATE_CLASS =
  /(^|\s)(headerlink|toctree-wrapper|mw-editsection|navbox|breadcrumbs?|sr-only)(\s|$)/
const BLOCKS = setOf(
  'address article aside blockquote caption dd details div dl dt fieldset figcaption figure footer form ' +
    'h1 h2 h3 h4 h5 h6 header hr li main ol p pre section summary table ul',
)
const TERM_LEVEL = 7
const HAS_MAIN = /<main[\s>]|\srole=["']?main/i
/** A definition's term is the lowest heading of the text that defines it. */
const HEADING_LEVELS = new Map(
  ['h1', 'h2', 'h3', 'h4', 'h5', 'h6', 'dt'].map((name, index) => [name, index + 1]),
)
/** The parser slows with each open tag, and would stall the worker. */
const MAX_DEPTH = 5000
/** A table writes those inside it by recursion. */
const MAX_TABLE_DEPTH = 500

type Attributes = Record<string, string | undefined>

/** Struck text counts too: a reader sees that it no longer holds. */
const isBoilerplate = (
  name: string,
  { role, hidden, style, class: classes, 'aria-hidden': ariaHidden }: Attributes,
): boolean =>
  BOILERPLATE_TAGS.has(name) ||
  BOILERPLATE_ROLES.has(role ?? '') ||
  (hidden !== undefined && hidden !== 'until-found') ||
  ariaHidden === 'true' ||
  (style !== undefined && /display:\s*none|line-through/i.test(style)) ||
  (classes !== undefined && BOILERPLATE_CLASS.test(classes))

/** Extracts the text from a stream of tags. It builds no tree, which makes it fast. */
class PageReader implements Partial<Handler> {
  readonly builder: TextBuilder
  title = ''
  canonical?: string
  private readonly parser = new Parser(this)
  private readonly lineAt: (offset: number) => number
  private readonly tables: HtmlTable[] = []
  private readonly placed = { cells: 0 }
  private href?: string
  private lists = 0
  private depth = 0
  private deepestRegion = 0
  /** Goes before the next text, which is raised or lowered. */
  private scriptMark = ''
  private lastText = ''
  /** The depth at which each region began, while the parser is inside it. */
  private readonly inside = new Map<'boilerplate' | 'main' | 'pre' | 'title', number>()

  constructor(
    html: string,
    unit: Content['unit'],
    private readonly mainOnly: boolean,
    private readonly verbatim: boolean,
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
      if (!this.inside.has(region)) this.inside.set(region, (this.deepestRegion = this.depth))
    }
    if (name === 'link' && attributes.rel?.toLowerCase() === 'canonical') this.canonical ??= attributes.href
    if (region === 'boilerplate') return
    if (BLOCKS.has(name)) this.join('paragraph')
    if (attributes.id) this.anchor(attributes.id)
    this.openTag(name, attributes)
  }

  onclosetag(name: string): void {
    const ignored = this.inside.has('boilerplate')
    if (this.depth <= this.deepestRegion) this.leaveRegions()
    this.depth--
    if (ignored) return
    if (name === 'a') this.href = undefined
    else if (name === 'dl') this.endList()
    else if (name === 'td' || name === 'th') this.tables.at(-1)?.endCell()
    else if (name === 'table') this.endTable()
    else if (name === 'sup' || name === 'sub') this.scriptMark = ' '
    else if (HEADING_LEVELS.has(name)) this.write((builder) => builder.heading())
    if (BLOCKS.has(name)) this.join('paragraph')
  }

  ontext(text: string): void {
    if (this.inside.has('boilerplate')) return
    if (this.inside.has('title')) this.title += text
    if (this.inside.has('title') || (this.mainOnly && !this.inside.has('main'))) return
    if (this.verbatim && this.inside.has('pre')) {
      this.add(text, this.lineAt(this.parser.startIndex))
      return
    }
    if (text === '\n') {
      this.join(this.inside.has('pre') ? 'line' : 'wrap')
      return
    }
    const firstLine = this.lineAt(this.parser.startIndex)
    const lines = text.includes('\n') ? text.split('\n') : [text]
    for (const [index, line] of lines.entries()) {
      if (index > 0) this.join(this.inside.has('pre') ? 'line' : 'wrap')
      const words = squeeze(line)
      if (words === '') {
        if (line && lines.length === 1) this.join('space')
        continue
      }
      if (index === 0 && !line.startsWith(words.charAt(0))) this.join('space')
      this.add(this.scriptMark ? this.marked(words) : words, firstLine + index)
      if (!line.endsWith(words.charAt(words.length - 1))) this.join('space')
    }
  }

  private leaveRegions(): void {
    for (const [region, depth] of this.inside) if (depth === this.depth) this.inside.delete(region)
    this.deepestRegion = Math.max(0, ...this.inside.values())
  }

  private openTag(name: string, attributes: Attributes): void {
    const table = this.tables.at(-1)
    const level = HEADING_LEVELS.get(name)
    if (level !== undefined) {
      if (table && name !== 'dt') table.isLayout = true
      const nested = name === 'dt' ? Math.max(0, this.lists - 1) : 0
      this.write((builder, isInRow) => isInRow || builder.heading(level + nested))
    } else if (name === 'a') {
      this.href = attributes.href
      if (attributes.name) this.anchor(attributes.name)
    } else if (name === 'dl') this.lists++
    else if (name === 'br') this.join('line')
    else if (name === 'sup') this.scriptMark = '^'
    else if (name === 'sub') this.scriptMark = '_'
    else if (name === 'tr') table?.startRow(this.lineAt(this.parser.startIndex))
    else if (name === 'td' || name === 'th')
      table?.startCell(name === 'th', attributes, this.lineAt(this.parser.startIndex))
    else if (name === 'table') {
      if (table) table.isLayout = true
      if (this.tables.length === MAX_TABLE_DEPTH)
        throw new UnusableSource('skipped', `Its tables nest more than ${MAX_TABLE_DEPTH} deep.`)
      this.tables.push(
        Object.assign(new HtmlTable(this.placed), { isLayout: attributes.role === 'presentation' }),
      )
    }
  }

  /** Run together, 10<sup>6</sup> would read as 106, and a footnote's mark as part of a figure. */
  private marked(words: string): string {
    const mark = this.scriptMark
    this.scriptMark = ''
    const followsDigit = /\d$/.test(this.lastText)
    const startsWithDigit = /^[-−]?\d/.test(words)
    if (mark === ' ' && followsDigit && startsWithDigit) this.join('space')
    if (mark === '^' && (startsWithDigit || (followsDigit && /^(?!st|nd|rd|th|er?$)\p{L}/u.test(words))))
      return `^${words}`
    return mark === '_' && followsDigit && startsWithDigit ? `_${words}` : words
  }

  /** The text after a list of definitions is not about its last term. */
  private endList(): void {
    const level = TERM_LEVEL + --this.lists
    this.write((builder, isInRow) => isInRow || builder.heading(-level))
  }

  private endTable(): void {
    const table = this.tables.pop()
    if (table) this.write((builder) => table.write(builder))
  }

  /** Inside a table, text waits for the table's end. */
  private write(write: Write, text = ''): void {
    const table = this.tables.at(-1)
    if (table) table.add(write, text)
    else write(this.builder, false)
  }

  private anchor(id: string): void {
    this.write((builder) => builder.anchor(id))
  }

  private join(separator: Separator): void {
    if (this.tables.length === 0) this.builder.join(separator)
    else this.write(joinWith(separator), ' ')
  }

  private add(words: string, line: number): void {
    const { href } = this
    this.lastText = words
    if (this.tables.length === 0) this.builder.add(words, line, href)
    else this.write((builder) => builder.add(words, line, href), words)
  }
}

/** A page's main text: its `<main>` if it has one, without scripts, navigation and hidden parts. */
export function readHtml(html: string, unit: Content['unit'], verbatim = false): Content {
  const read = (mainOnly: boolean): Content => {
    const { builder, title, canonical } = new PageReader(html, unit, mainOnly, verbatim)
    return { ...builder.content(), title, canonical }
  }
  const main = HAS_MAIN.test(html) ? read(true) : undefined
  return main?.text ? main : read(false)
}
