import type { ScopeItem } from '../brief/index.js'
import type { ReportInput } from './input.js'
import { byPriority } from '../brief/scope.js'
import { answersOf, dataTables, distinct, findingsOf } from './aggregate.js'
import {
  bibliography,
  pathShortener,
  type Block,
  type Cell,
  type ReportPart,
  type ResearchReport,
} from './document.js'
import type { ReportDraft } from './drafts.js'
import { builtInLabels, ENGLISH, languageTag, type Labels } from './labels.js'
import { itemSection, summarySection, type ReportContext } from './sections.js'

/** What a model wrote. An extractive report has none of it. */
interface ModelText {
  /** By scope item. */
  sections: ReadonlyMap<string, ReportDraft>
  summary?: ReportDraft
  labels?: Labels
}

type NumberFormatter = (value: number) => string

const listed = (heading: string, texts: string[]): Block[] =>
  texts.length === 0
    ? []
    : [
        { kind: 'heading', text: heading },
        { kind: 'list', lines: texts.map((text) => ({ text })) },
      ]

function coverage(
  items: ScopeItem[],
  { input: { rounds }, labels }: ReportContext,
  percent: NumberFormatter,
): ReportPart {
  const meter = (value?: number): Cell =>
    value === undefined ? { text: '–' } : { text: percent(value), percent: value }
  const columns = rounds.map(({ pass, round }) => ({
    name: `${pass > 0 ? `${labels.continuation} ${pass} · ` : ''}${labels.round} ${round}`,
    numeric: true,
  }))
  const rows = [
    ...items.map(({ id, topic }) => [
      { text: topic },
      ...rounds.map(({ by_scope }) => meter(Object.hasOwn(by_scope, id) ? by_scope[id] : undefined)),
    ]),
    [{ text: labels.overall }, ...rounds.map(({ overall }) => meter(overall))],
  ]
  return {
    title: labels.coverage,
    blocks: [
      { kind: 'note', text: labels.coverageMeans },
      { kind: 'table', columns: [{ name: labels.topic }, ...columns], rows },
    ],
  }
}

function notFound(items: ScopeItem[], leftOut: ScopeItem[], { input, labels }: ReportContext): ReportPart {
  const unanswered = items.flatMap((item) =>
    answersOf(item, input.findings)
      .filter(({ findings }) => findings.length === 0)
      .map(({ question }) => (question === item.topic ? question : `${item.topic}: ${question}`)),
  )
  const shorten = pathShortener(input.findings)
  const gaps = distinct(input.gaps, ({ kind, what, subject }) => [kind, what, subject])
  const blocks: Block[] = [
    ...listed(labels.unanswered, unanswered),
    ...(['failed', 'empty', 'skipped'] as const).flatMap((kind) =>
      listed(
        labels[kind],
        gaps
          .filter((gap) => gap.kind === kind)
          .map(({ what, subject, reason }) => `${labels[what]}: ${shorten(subject)} — ${reason}`),
      ),
    ),
    ...listed(
      labels.leftOut,
      leftOut.map(({ topic }) => topic),
    ),
  ]
  if (unanswered.length === 0) blocks.unshift({ kind: 'prose', lines: [{ text: labels.nothingMissing }] })
  return { title: labels.notFound, blocks }
}

/** `input` must have merged findings. `at` is an ISO time, so that the same arguments give the same report. */
export function composeReport(input: ReportInput, written: ModelText, at: string): ResearchReport {
  const { brief, findings, unchosen, additionalContext } = input
  const labels = builtInLabels(brief.language) ?? written.labels ?? ENGLISH
  const language = languageTag(brief.language)
  const locale = labels === ENGLISH && !builtInLabels(brief.language) ? 'en' : [language ?? 'en', 'en']
  const numbers = new Intl.NumberFormat(locale, { maximumSignificantDigits: 21 })
  const percents = new Intl.NumberFormat(locale, { style: 'percent', maximumFractionDigits: 1 })
  const percent: NumberFormatter = (value) => percents.format(value / 100)
  const { cite, all } = bibliography(labels, pathShortener(findings))
  const context: ReportContext = { input, labels, cite, number: (value) => numbers.format(value) }

  const isLeftOut = (item: ScopeItem) => unchosen.includes(item.id) && findingsOf(item, findings).length === 0
  const items = brief.scope_items.filter((item) => !isLeftOut(item))
  const tables = dataTables(brief, findings)

  // Build the parts in reading order, since citations are numbered on first use.
  const summaryPart = summarySection(items.toSorted(byPriority), written.summary, context)
  summaryPart.blocks.push(...listed(labels.addedContext, additionalContext))
  const sections = (findings.length > 0 ? items : []).map((item) => {
    const table = tables.find(({ itemId }) => itemId === item.id)
    return itemSection(item, { draft: written.sections.get(item.id), table }, context)
  })

  return {
    language,
    labels,
    title: brief.goal,
    date: new Date(at).toLocaleDateString(locale, { dateStyle: 'long', timeZone: 'UTC' }),
    method: input.extractive ? labels.extractive : findings.length > 0 ? labels.written : '',
    facts: [
      { name: labels.coverage, value: percent(input.coverage.overall_coverage) },
      { name: labels.target, value: percent(input.coverage.target) },
      { name: labels.findings, value: numbers.format(findings.length) },
      { name: labels.sources, value: numbers.format(new Set(findings.map(({ location }) => location)).size) },
    ],
    summary: summaryPart,
    parts: [
      ...sections,
      coverage(items, context, percent),
      notFound(items, brief.scope_items.filter(isLeftOut), context),
    ],
    citations: all(),
  }
}
