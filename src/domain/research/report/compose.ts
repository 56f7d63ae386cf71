import { oneLine } from '../../text.js'
import type { Brief, ScopeItem } from '../brief/index.js'
import { measureReport } from '../coverage.js'
import { isCounted, quotesOf, type CitedQuote } from '../findings.js'
import type { ReportInput } from './input.js'
import { byPriority } from '../brief/scope.js'
import { answersOf, dataTables, distinct, passageKey } from './aggregate.js'
import {
  bibliography,
  pathShortener,
  type Block,
  type Cell,
  type ReportPart,
  type ResearchReport,
} from './document.js'
import { textsOf, type ReportDraft } from './drafts.js'
import { builtInLabels, ENGLISH, forMatches, languageTag, type Labels } from './labels.js'
import { itemSection, headedList, summarySection, type ReportContext } from './sections.js'

/** What a model wrote. An extractive report has none of it. */
interface ModelText {
  /** By scope item. */
  sections: ReadonlyMap<string, ReportDraft>
  summary?: ReportDraft
  labels?: Labels
}

type NumberFormatter = (value: number) => string

const MAX_TITLE_CHARS = 80

function coverage(
  measured: ReturnType<typeof measureReport>,
  { labels }: ReportContext,
  percent: NumberFormatter,
): ReportPart {
  const row = (
    text: string,
    { answered, questions, percent: value }: Omit<typeof measured, 'items'>,
  ): Cell[] => [
    { text },
    { text: `${answered} ${labels.outOf} ${questions}` },
    { text: percent(value), percent: value },
  ]
  const columns = [
    { name: labels.topic },
    { name: labels.answered, numeric: true },
    { name: labels.coverage, numeric: true },
  ]
  const rows = [...measured.items.map((each) => row(each.item.topic, each)), row(labels.overall, measured)]
  return {
    title: labels.coverage,
    blocks: [
      { kind: 'note', text: labels.coverageMeans },
      { kind: 'table', columns, rows },
    ],
  }
}

/** The first of these that is short enough: the brief's own title, its goal, or its topics. */
function titleOf({ title, goal, scope_items }: Brief): string {
  const candidates = [
    typeof title === 'string' ? oneLine(title) : '',
    oneLine(goal),
    scope_items.map(({ topic }) => oneLine(topic)).join(', '),
  ]
  return (
    candidates.find(({ length }) => length > 0 && length <= MAX_TITLE_CHARS) ??
    oneLine(goal, MAX_TITLE_CHARS).replace(/ \S*…$/, '…')
  )
}

/** Says what was checked and by what, with a count for each outcome. */
function methodOf(
  { extractive, findings, refused = 0 }: ReportInput,
  drafts: ReportDraft[],
  labels: Labels,
): string {
  const texts = drafts.flatMap(textsOf)
  const claims = [...findings.filter(({ verdict }) => verdict !== undefined), ...texts]
  const judges = claims.flatMap(({ judge }) => judge ?? [])
  const counted = (label: string, count: number, note = '') => count > 0 && `${label}: ${count}${note}.`
  return [
    extractive && labels.extractive,
    texts.length > 0 && labels.written,
    claims.length > 0 && labels.checkedByCode,
    counted(labels.judged, judges.length, ` (${[...new Set(judges)].join(', ')})`),
    counted(labels.notJudged, claims.length - judges.length),
    counted(
      labels.quotesOnly,
      extractive ? 0 : findings.filter(({ verdict }) => verdict === undefined).length,
    ),
    counted(labels.refused, refused),
    findings.length > 0 && labels.sourcesUnchecked,
  ]
    .filter(Boolean)
    .join(' ')
}

function notFound(items: ScopeItem[], leftOut: ScopeItem[], { input, labels }: ReportContext): ReportPart {
  const unanswered = items.flatMap((item) =>
    answersOf(item, input.findings)
      .filter(({ findings }) => findings.length === 0)
      .map(({ question }) => (question === item.topic ? question : `${item.topic}: ${question}`)),
  )
  const shorten = pathShortener(input.findings.flatMap(quotesOf<CitedQuote>))
  const gaps = distinct(input.gaps, ({ kind, what, subject }) => [kind, what, subject])
  const blocks: Block[] = [
    ...headedList(labels.unanswered, unanswered),
    ...(['failed', 'empty', 'skipped'] as const).flatMap((kind) =>
      headedList(
        labels[kind],
        gaps
          .filter((gap) => gap.kind === kind)
          .map(({ what, subject, reason }) => `${labels[what]}: ${shorten(subject)} — ${reason}`),
      ),
    ),
    ...headedList(
      labels.leftOut,
      leftOut.map(({ topic }) => topic),
    ),
  ]
  if (unanswered.length === 0 && input.findings.every(isCounted))
    blocks.unshift({ kind: 'prose', lines: [{ text: labels.nothingMissing }] })
  return { title: labels.notFound, blocks }
}

/** `input` must have merged findings. `at` is an ISO time, and `folder` is where the report goes. */
export function composeReport(
  input: ReportInput,
  written: ModelText,
  at: string,
  folder?: string,
): ResearchReport {
  const { brief, findings, additionalContext } = input
  const translated = builtInLabels(brief.language) ?? written.labels ?? ENGLISH
  const labels = input.extractive ? forMatches(translated) : translated
  const language = languageTag(brief.language)
  const locale = translated === ENGLISH && !builtInLabels(brief.language) ? 'en' : [language ?? 'en', 'en']
  const numbers = new Intl.NumberFormat(locale, { maximumSignificantDigits: 21 })
  const percents = new Intl.NumberFormat(locale, { style: 'percent', maximumFractionDigits: 1 })
  const percent: NumberFormatter = (value) => percents.format(value / 100)
  const quotes = findings.flatMap(quotesOf<CitedQuote>)
  const { cite, all, keys } = bibliography(labels, pathShortener(quotes), folder)
  // The earlier report's citations keep their numbers, so that its sections read as they did.
  const byKey = new Map(quotes.map((quote) => [passageKey(quote), quote]))
  for (const quote of input.written?.cited.flatMap((key) => byKey.get(key) ?? []) ?? []) cite(quote)
  const context: ReportContext = { input, labels, cite, number: (value) => numbers.format(value) }

  const measured = measureReport(brief, input.coverage, findings)
  const items = measured.items.map(({ item }) => item)
  const title = titleOf(brief)
  const tables = dataTables(brief, findings)

  // Build the parts in reading order, since citations are numbered on first use.
  const summaryPart = summarySection(items.toSorted(byPriority), written.summary, context)
  summaryPart.blocks.push(...headedList(labels.addedContext, additionalContext))
  const sections = (findings.length > 0 ? items : []).map((item) => {
    const table = tables.find(({ itemId }) => itemId === item.id)
    return itemSection(item, { draft: written.sections.get(item.id), table }, context)
  })

  return {
    language,
    labels,
    title,
    question: title === oneLine(brief.goal) ? undefined : brief.goal,
    date: new Date(at).toLocaleDateString(locale, { dateStyle: 'long', timeZone: 'UTC' }),
    method: methodOf(
      input,
      [...written.sections.values(), ...(written.summary ? [written.summary] : [])],
      labels,
    ),
    facts: [
      { name: labels.answered, value: `${measured.answered} ${labels.outOf} ${measured.questions}` },
      { name: labels.coverage, value: percent(measured.percent) },
      { name: labels.target, value: percent(input.coverage.target) },
      { name: labels.findings, value: numbers.format(findings.length) },
      { name: labels.sources, value: numbers.format(new Set(quotes.map(({ location }) => location)).size) },
    ],
    summary: summaryPart,
    parts: [
      ...sections,
      coverage(measured, context, percent),
      notFound(
        items,
        brief.scope_items.filter((item) => !items.includes(item)),
        context,
      ),
    ],
    citations: all(),
    cited: keys(),
  }
}
