/** The parts of a report that give evidence: the summary, and a section for each scope item. */
import type { ScopeItem } from '../brief/index.js'
import type { ReportInput } from './input.js'
import type { Finding } from '../findings.js'
import {
  answersOf,
  conflictingFigures,
  distinct,
  findingsOf,
  normalizeText,
  groupBy,
  interleave,
  passageKey,
  type DataTable,
  type FigureFinding,
} from './aggregate.js'
import type { Block, Citation, CitedText, ReportPart } from './document.js'
import type { ReportDraft } from './drafts.js'
import type { Labels } from './labels.js'

const SENTENCES_IN_A_PARAGRAPH = 4
const QUESTIONS_IN_A_SUMMARY = 5
const MIN_SUMMARY_QUOTES = 3
const MAX_BARS = 24

export interface ReportContext {
  input: ReportInput
  labels: Labels
  cite: (finding: Finding) => Citation
  number: (value: number) => string
}

const findingsById = (ids: string[], { input }: ReportContext): Finding[] =>
  distinct(
    ids.flatMap((id) => input.findings.find((finding) => finding.id === id) ?? []),
    passageKey,
  )

const quotes = (findings: Finding[], { cite }: ReportContext): Block[] =>
  distinct(findings, passageKey).map((finding) => ({ kind: 'quote', citation: cite(finding) }))

function prose({ sentences }: ReportDraft, context: ReportContext): Block[] {
  const lines = sentences.map(({ text, cites }) => ({
    text,
    cites: findingsById(cites, context)
      .map(context.cite)
      .sort((a, b) => a.number - b.number),
  }))
  const paragraphs = Math.max(1, Math.round(lines.length / SENTENCES_IN_A_PARAGRAPH))
  return groupBy(lines, (line) => Math.floor((lines.indexOf(line) * paragraphs) / lines.length)).map(
    (paragraph) => ({ kind: 'prose', lines: paragraph }),
  )
}

const nameOf = ({ figure: { label, date } }: FigureFinding): string => (date ? `${label} (${date})` : label)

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
  const covered = (draft?.disagreements ?? []).map(({ text, one_side, other_side }) => ({
    text,
    sides: findingsById([...one_side, ...other_side], context),
  }))
  const isCovered = (rows: FigureFinding[]) =>
    covered.some(({ sides }) => rows.every((row) => sides.map(passageKey).includes(passageKey(row))))
  const compared = (row: FigureFinding, index: number): CitedText => ({
    text: `${index === 0 ? `${nameOf(row)}:` : '/'} ${number(row.figure.value)} ${row.figure.unit}`.trim(),
    cites: [cite(row)],
  })
  return [
    ...covered.map(({ text, sides }) => callout([{ text, cites: sides.map(cite) }], sides)),
    ...conflictingFigures(itemFindings)
      .filter((rows) => !isCovered(rows))
      .map((rows) => callout(rows.map(compared), rows)),
  ]
}

function dataBlocks({ rows, file }: DataTable, { labels, cite, number }: ReportContext): Block[] {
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
      { text: row.figure.label },
      { text: number(row.figure.value) },
      { text: row.figure.unit },
      { text: row.figure.date ?? '' },
      { text: '', cites: [cite(row)] },
    ]),
  }
  // Only figures in one unit can share an axis.
  const charts = groupBy(rows, ({ figure }) => normalizeText(figure.unit))
    .filter((group) => group.length > 1 && group.length <= MAX_BARS && group[0]?.figure.unit)
    .map((group): Block => ({
      kind: 'chart',
      title: `${labels.value} (${group[0]?.figure.unit ?? ''})`,
      bars: group.map((row) => ({
        label: nameOf(row),
        value: row.figure.value,
        shown: { text: number(row.figure.value), cites: [cite(row)] },
      })),
    }))
  return [table, { kind: 'note', text: `CSV: ${file}` }, ...charts]
}

/** A question that the model's text does not cite is shown with its quotes, so that no answer is left out. */
export function itemSection(
  item: ScopeItem,
  { draft, table }: { draft?: ReportDraft; table?: DataTable },
  context: ReportContext,
): ReportPart {
  const { input, labels } = context
  const itemFindings = findingsOf(item, input.findings)
  if (itemFindings.length === 0)
    return { title: item.topic, blocks: [{ kind: 'note', text: labels.nothingOnTopic }] }

  const covered = new Set(
    findingsById(draft?.sentences.flatMap(({ cites }) => cites) ?? [], context).map(passageKey),
  )
  const uncovered = answersOf(item, itemFindings).filter(
    ({ findings }) => findings.length > 0 && !findings.some((finding) => covered.has(passageKey(finding))),
  )
  const blocks = draft ? prose(draft, context) : []
  if (draft?.sentences.length === 0) blocks.push({ kind: 'note', text: labels.quotedInstead })
  for (const { question, findings } of uncovered) {
    if (question !== item.topic) blocks.push({ kind: 'heading', text: question })
    blocks.push(...quotes(findings, context))
  }
  blocks.push(...disagreements(itemFindings, draft, context), ...(table ? dataBlocks(table, context) : []))
  return { title: item.topic, blocks }
}

/** If no written text passed validation, quotes the first passages for the top questions. */
export function summarySection(
  items: ScopeItem[],
  draft: ReportDraft | undefined,
  context: ReportContext,
): ReportPart {
  const { input, labels } = context
  const title = labels.summary
  if (draft?.sentences.length) return { title, blocks: prose(draft, context) }

  const answered = interleave(
    items.map((item) => answersOf(item, input.findings).filter(({ findings }) => findings.length > 0)),
  )
  if (answered.length === 0)
    return { title, blocks: [{ kind: 'prose', lines: [{ text: labels.nothingFound }] }] }
  const quotesEach = Math.ceil(MIN_SUMMARY_QUOTES / answered.length)
  const blocks = answered
    .slice(0, QUESTIONS_IN_A_SUMMARY)
    .flatMap(({ question, findings }): Block[] => [
      { kind: 'heading', text: question },
      ...quotes(findings.slice(0, quotesEach), context),
    ])
  return { title, blocks: draft ? [{ kind: 'note', text: labels.quotedInstead }, ...blocks] : blocks }
}
