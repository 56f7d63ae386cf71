/** What the research tools share: a task's sources and log, and the way that passages are shown to its model. */
import { estimateTokens } from '../../../domain/agent/request.js'
import { citationOf } from '../../../domain/research/evidence/citations.js'
import type { TextRange } from '../../../domain/research/evidence/quotes.js'
import { passageAt } from '../../../domain/research/evidence/sections.js'
import {
  addOnce,
  taskLogSchema,
  type ShownPassage,
  type TaskLog,
  type TaskSetup,
} from '../../../domain/research/investigation/log.js'
import { block, escapeTags } from '../../../domain/research/investigation/prompts.js'
import type { SourceDocument } from '../../../domain/research/sources.js'
import { oneLine, paragraphs } from '../../../domain/text.js'
import { promptTokens } from '../../models/window.js'
import type { ToolContext } from '../../tools/tool.js'
import { Library } from '../corpus/library.js'
import { researchData, type ResearchData } from '../data.js'
import { SourceCache, type Gathered } from '../sources/cache.js'

type Context = Pick<ToolContext, 'store' | 'uid' | 'settings' | 'env' | 'signal' | 'redact'>

/** The share of a prompt's tokens that one tool's result may take, and the most that it ever may. */
const RESULT = { share: 0.3, maxTokens: 3000 }
const MAX_ROWS_OF_A_TABLE = 6
const TOKENS_AROUND_A_PASSAGE = 50
/** A search shows a few links of a web page, and none of a file. Reading on shows more of both. */
const MAX_LINKS = { found: 3, read: 15 }
const ADDRESS = /https?:\/\/[^\s<>"')\]]*[^\s<>"')\].,;:]/g

export class Investigation {
  private constructor(
    readonly context: Context,
    readonly data: ResearchData,
    readonly setup: TaskSetup,
    readonly log: TaskLog,
    public library: Library,
    readonly promptTokens: number,
  ) {}

  /** Runs `work`, and then stores the log. A task's calls run one at a time. */
  static async run<Result>(
    context: Context,
    taskId: string,
    work: (investigation: Investigation) => Result | Promise<Result>,
  ): Promise<Result> {
    const data = researchData(context.store, context.uid)
    const entries = data.task(taskId)
    const setup = await entries.setup.require()
    const log = (await entries.log.read()) ?? taskLogSchema.parse({})
    const { settings, env } = context
    const budget = await promptTokens(settings.subAgentModel ?? settings.model ?? '', settings, env)
    const result = await work(
      new Investigation(context, data, setup, log, await Library.open(data, setup.corpus), budget),
    )
    await entries.log.write(log)
    return result
  }

  get cache(): SourceCache {
    return new SourceCache(this.data, this.context)
  }

  get resultTokens(): number {
    return Math.min(RESULT.maxTokens, this.promptTokens * RESULT.share)
  }

  /** Logs what fetches gave, and makes the new pages known. Returns their ids. */
  async take(results: Gathered[]): Promise<string[]> {
    for (const result of results) {
      if ('gap' in result) addOnce(this.log.gaps, result.gap)
      else if (result.guessed) addOnce(this.log.guessed, result.guessed)
    }
    this.library = await Library.open(this.data, this.setup.corpus)
    return results.flatMap((result) => ('gap' in result ? [] : [result.sourceId]))
  }

  async search(
    queries: string[],
    options: { spreadsSources?: boolean; only?: string[] } = {},
  ): Promise<ShownPassage[]> {
    const { retrieve } = await import('../corpus/search.js')
    const found = await retrieve(this.context, {
      corpus: this.setup.corpus,
      sourceIds: [],
      queries,
      limit: 30,
      ...options,
    })
    return found.map(({ sourceId, start, text }) => ({ sourceId, start, end: start + text.length }))
  }

  /** The text from `offset` on, or with `isBefore` up to it, as far as one result holds. It ends between paragraphs. */
  stretchAt(
    { id: sourceId, text }: SourceDocument,
    offset: number,
    { isBefore = false, share = 1 } = {},
  ): ShownPassage {
    const sample = text.slice(Math.max(0, offset - 500), offset + 500)
    const length = Math.floor(
      (0.8 * share * this.resultTokens * sample.length) / Math.max(1, estimateTokens(sample)),
    )
    const stretch = isBefore
      ? text.slice(Math.max(0, offset - length), offset)
      : text.slice(offset, offset + length)
    const cut =
      stretch.length < length
        ? 0
        : ((isBefore ? /^[^]*?(?:\n\n|\. )/ : /(?:\n\n|(?<=\.) )(?:(?!\n\n|\. )[^])*$/).exec(stretch)?.[0]
            .length ?? 0)
    const kept = stretch.length - (cut < stretch.length / 2 ? cut : 0)
    return isBefore
      ? { sourceId, start: offset - kept, end: offset }
      : { sourceId, start: offset, end: offset + kept }
  }

  /** As many of the passages as fit, numbered, and then the tables that they are part of. The first is always shown. */
  async show(
    passages: ShownPassage[],
    { maxTokens = this.resultTokens, isReading = false } = {},
  ): Promise<string> {
    const shown: string[] = []
    const tables = new Set<string>()
    const rowsShown = new Map<string, number>()
    let tokensLeft = maxTokens
    const distinct = new Map(passages.map((each) => [`${each.sourceId}:${each.start}:${each.end}`, each]))
    for (const { sourceId, start, end } of distinct.values()) {
      const document = await this.library.document(sourceId)
      const table = this.library
        .entryOf(sourceId)
        ?.tables.find((each) => each.start < end && start < each.end)
      // A few rows of a table are enough to show that it should be queried.
      const rows = rowsShown.get(table?.name ?? '') ?? 0
      if (table && rows >= MAX_ROWS_OF_A_TABLE) continue
      const text = document.text.slice(start, end).trim().toWellFormed()
      tokensLeft -= estimateTokens(text) + TOKENS_AROUND_A_PASSAGE
      if (tokensLeft < 0 && shown.length > 0) break
      if (table) rowsShown.set(table.name, rows + 1)
      if (table) tables.add(table.description)
      const links = await this.linksIn(
        document,
        { start, end },
        isReading ? MAX_LINKS.read : document.kind === 'file' ? 0 : MAX_LINKS.found,
      )
      const number = addOnce(this.log.passages, { sourceId, start, end })
      shown.push(
        `<passage number="${number}" ${this.attributesOf(document, start)}>\n${escapeTags(text)}\n</passage>${links && `\n${links}`}`,
      )
      tokensLeft -= estimateTokens(links)
    }
    const hint =
      'You see only some rows of these tables. For a maximum, a total, a count or any other row, use __query__:'
    return paragraphs(...shown, tables.size > 0 && `${hint}\n${block('tables', [...tables], maxTokens / 3)}`)
  }

  private attributesOf(document: SourceDocument, offset: number): string {
    const headings = document.query === undefined ? passageAt(document, offset)?.headings : []
    const attributes = {
      source: this.library.entryOf(document.id)?.name ?? document.title,
      at: citationOf({ ...document, location: '', query: undefined }, offset).slice(2),
      under: [...new Set([document.title, ...(headings ?? []).slice(-2)])]
        .map((part) => oneLine(part, 80))
        .join(' > '),
    }
    return Object.entries(attributes)
      .map(([name, value]) => `${name}=${JSON.stringify(escapeTags(value))}`)
      .join(' ')
  }

  /** Showing a page's link is what allows the task to fetch it. */
  private async linksIn(document: SourceDocument, { start, end }: TextRange, limit: number): Promise<string> {
    if (limit === 0 || document.kind === 'database') return ''
    const { text, kind } = document
    const marked = (await this.library.structure(document.id)).links.filter(
      ([from, to]) => from < end && start < to,
    )
    const links = new Map<string, string>()
    for (const [from, to, href] of marked) {
      const target = links.size < limit ? this.library.targetOf(document, href) : undefined
      if (target !== undefined && !links.has(target))
        links.set(target, `${oneLine(text.slice(from, to), 60)}: ${target}`)
    }
    const written = kind === 'file' ? [] : (text.slice(start, end).match(ADDRESS) ?? [])
    if (kind !== 'file')
      for (const address of [...links.keys(), ...written]) addOnce(this.log.addresses, address)
    return block('links', [...links.values()])
  }
}
