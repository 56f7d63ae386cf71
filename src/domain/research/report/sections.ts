/** The parts of a report that give evidence: the summary, and a section for each scope item. */
import type { ScopeItem } from '../brief/index.js'
import type { ReportInput } from './input.js'
import { workingOf } from '../claims/arithmetic.js'
import { isCounted, quotesOf, type CitedQuote, type Finding } from '../findings.js'
import {
  answersOf,
  comparableFigures,
  conflictingFigures,
  distinct,
  findingsOf,
  groupBy,
  interleave,
  labelOf,
  passageKey,
  type DataTable,
  type FigureFinding,
} from './aggregate.js'
import { unansweredOf } from './citable.js'
import type { Block, Citation, CitedText, ReportPart } from './document.js'
import { textsOf, type ReportDraft, type Statement } from './drafts.js'
import type { Labels } from './labels.js'

const SENTENCES_IN_A_PARAGRAPH = 4
const QUESTIONS_IN_A_SUMMARY = 5
const MIN_SUMMARY_QUOTES = 3
const MAX_BARS = 24

export interface ReportContext {
  input: ReportInput
  labels: Labels
  cite: (quote: CitedQuote) => Citation
  number: (value: number) => string
}

const findingsById = (ids: string[], { input }: ReportContext): Finding[] =>
  ids.flatMap((id) => input.findings.find((finding) => finding.id === id) ?? [])

const distinctQuotesOf = (findings: Finding[]): CitedQuote[] =>
  distinct(findings.flatMap(quotesOf<CitedQuote>), passageKey)

const citations = (findings: Finding[], { cite }: ReportContext): Citation[] =>
  distinctQuotesOf(findings)
    .map(cite)
    .sort((a, b) => a.number - b.number)

const quotes = (findings: Finding[], { cite }: ReportContext): Block[] =>
  distinctQuotesOf(findings).map((quote) => ({ kind: 'quote', citation: cite(quote) }))

function cited({ text, cites, calculation, inference, judge }: Statement, context: ReportContext): CitedText {
  const { labels } = context
  const tag = [inference && labels.inference, judge === undefined && labels.unjudged]
    .filter(Boolean)
    .join(', ')
  const working = workingOf(calculation ?? undefined)
  return {
    text,
    cites: citations(findingsById(cites, context), context),
    ...(tag && { tag }),
    ...(working && { working }),
  }
}

/** Findings in their own words where a judge was asked, and else as the passages that they quote. */
function findingBlocks(findings: Finding[], context: ReportContext): Block[] {
  const claims = findings.filter(({ verdict }) => verdict !== undefined)
  const lines = claims.map(({ id, claim, calculation, judge }) =>
    cited({ text: claim, cites: [id], calculation, judge }, context),
  )
  const list: Block[] = lines.length > 0 ? [{ kind: 'list', lines }] : []
  return [
    ...list,
    ...quotes(
      findings.filter((finding) => !claims.includes(finding)),
      context,
    ),
  ]
}

/** The model's paragraphs, or even ones if it marked none. */
function paragraphsOf(sentences: Statement[]): Statement[][] {
  const count = Math.max(1, Math.round(sentences.length / SENTENCES_IN_A_PARAGRAPH))
  const isMarked = sentences.slice(1).some(({ new_paragraph }) => new_paragraph)
  return groupBy(sentences, (sentence) => {
    const index = sentences.indexOf(sentence)
    return isMarked
      ? sentences.slice(1, index + 1).filter(({ new_paragraph }) => new_paragraph).length
      : Math.floor((index * count) / sentences.length)
  })
}

function written({ sentences, table }: ReportDraft, context: ReportContext): Block[] {
  const blocks = paragraphsOf(sentences).map((paragraph): Block => ({
    kind: 'prose',
    lines: paragraph.map((sentence) => cited(sentence, context)),
  }))
  if (!table) return blocks
  const rows = table.rows.map(({ label, cells }) => [
    { text: label },
    ...cells.map((cell) => (cell ? cited(cell, context) : { text: '–' })),
  ])
  return [...blocks, { kind: 'table', columns: table.columns.map((name) => ({ name })), rows }]
}

const nameOf = (row: FigureFinding): string =>
  row.figure.date ? `${labelOf(row)} (${row.figure.date})` : labelOf(row)

function disagreements(
  itemFindings: Finding[],
  draft: ReportDraft | undefined,
  context: ReportContext,
): Block[] {
  const { labels, cite, number } = context
  const callout = (lines: CitedText[], sides: Finding[]): Block => ({
    kind: 'callout',
    title: labels.disagreement,
    blocks: [{ kind: 'prose', lines }, ...quotes(sides, context)],
  })
  const covered = (draft?.disagreements ?? []).map(({ one_side, other_side, ...rest }) => ({
    line: cited({ ...rest, cites: [...one_side, ...other_side] }, context),
    sides: findingsById([...one_side, ...other_side], context),
  }))
  const isCovered = (rows: FigureFinding[]) =>
    covered.some(({ sides }) => rows.every((row) => sides.map(passageKey).includes(passageKey(row))))
  const compared = (row: FigureFinding, index: number): CitedText => ({
    text: `${index === 0 ? `${nameOf(row)}:` : '/'} ${number(row.figure.value)} ${row.figure.unit}`.trim(),
    cites: [cite(row)],
  })
  return [
    ...covered.map(({ line, sides }) => callout([line], sides)),
    ...conflictingFigures(itemFindings)
      .filter((rows) => !isCovered(rows))
      .map((rows) => callout(rows.map(compared), rows)),
  ]
}

function dataBlocks({ rows, file }: DataTable, context: ReportContext): Block[] {
  const { labels, number } = context
  const table: Block = {
    kind: 'table',
    columns: [
      { name: labels.figure },
      { name: labels.value, numeric: true },
      { name: labels.unit },
      { name: labels.date },
      { name: labels.source },
    ],
    rows: rows.map((row) => [
      { text: labelOf(row) },
      { text: number(row.figure.value) },
      { text: row.figure.unit },
      { text: row.figure.date ?? '' },
      { text: '', cites: citations([row], context), working: workingOf(row.calculation) },
    ]),
  }
  const charts = comparableFigures(rows)
    .filter(({ length }) => length <= MAX_BARS)
    .map((group): Block => {
      const { label = '', measure = label, unit = '', date = '' } = group[0]?.figure ?? {}
      const isSeries = group.some(({ figure }) => (figure.date ?? '') !== date)
      const subject = isSeries && group[0] ? labelOf(group[0]) : [measure, date].filter(Boolean).join(', ')
      return {
        kind: 'chart',
        title: unit === '' || unit === measure ? subject : `${subject} (${unit})`,
        bars: group.map((row) => ({
          label: isSeries ? (row.figure.date ?? '') : row.figure.label,
          value: row.figure.value,
          shown: { text: number(row.figure.value), cites: citations([row], context) },
        })),
      }
    })
  return [table, { kind: 'note', text: `CSV: ${file}` }, ...charts]
}

/** A question that the model's text does not cite is shown with its findings, so that no answer is left out. */
export function itemSection(
  item: ScopeItem,
  { draft, table }: { draft?: ReportDraft; table?: DataTable },
  context: ReportContext,
): ReportPart {
  const { input, labels } = context
  const itemFindings = findingsOf(item, input.findings)
  if (itemFindings.length === 0)
    return { title: item.topic, blocks: [{ kind: 'note', text: labels.nothingOnTopic }] }

  const used = new Set(
    findingsById(draft ? textsOf(draft).flatMap(({ cites }) => cites) : [], context).map(passageKey),
  )
  const blocks = draft ? written(draft, context) : []
  if (draft && blocks.length === 0) blocks.push({ kind: 'note', text: labels.quotedInstead })
  for (const { question, findings } of answersOf(item, itemFindings)) {
    const isUsed = findings.some((finding) => isCounted(finding) && used.has(passageKey(finding)))
    const rest = isUsed ? findings.filter((finding) => !isCounted(finding)) : findings
    if (rest.length > 0 && question !== item.topic) blocks.push({ kind: 'heading', text: question })
    blocks.push(...findingBlocks(rest, context))
  }
  blocks.push(
    ...disagreements(itemFindings.filter(isCounted), draft, context),
    ...(table ? dataBlocks(table, context) : []),
  )
  return { title: item.topic, blocks }
}

/** If no written text passed its checks, gives the first findings for the top questions. */
function answers(items: ScopeItem[], draft: ReportDraft | undefined, context: ReportContext): Block[] {
  const { input, labels } = context
  if (draft && (draft.sentences.length > 0 || draft.table)) return written(draft, context)
  const answered = interleave(
    items.map((item) => answersOf(item, input.findings).filter(({ findings }) => findings.length > 0)),
  )
  if (answered.length === 0) return [{ kind: 'prose', lines: [{ text: labels.nothingFound }] }]
  const quotesEach = Math.ceil(MIN_SUMMARY_QUOTES / answered.length)
  const blocks = answered
    .slice(0, QUESTIONS_IN_A_SUMMARY)
    .flatMap(({ question, findings }): Block[] => [
      { kind: 'heading', text: question },
      ...findingBlocks(findings.slice(0, quotesEach), context),
    ])
  return draft ? [{ kind: 'note', text: labels.quotedInstead }, ...blocks] : blocks
}

/** The answer, and then the questions that have none, unless the text has said so. */
export function summarySection(
  items: ScopeItem[],
  draft: ReportDraft | undefined,
  context: ReportContext,
): ReportPart {
  const { input, labels } = context
  const said = new Set(draft?.sentences.flatMap(({ cites }) => cites))
  const open =
    input.findings.length === 0
      ? []
      : items.flatMap((item) => unansweredOf(item, input)).filter(({ id }) => !said.has(id))
  const texts = [
    ...open.slice(0, QUESTIONS_IN_A_SUMMARY).map(({ question }) => question),
    ...(open.length > QUESTIONS_IN_A_SUMMARY ? ['…'] : []),
  ]
  return {
    title: labels.summary,
    blocks: [...answers(items, draft, context), ...headedList(labels.unanswered, texts)],
  }
}

export const headedList = (heading: string, texts: string[]): Block[] =>
  texts.length === 0
    ? []
    : [
        { kind: 'heading', text: heading },
        { kind: 'list', lines: texts.map((text) => ({ text })) },
      ]
