/** The parts of a report that give evidence: the summary, and a section for each scope item. */
import type { ScopeItem } from '../brief/index.js'
import type { ReportInput } from './input.js'
import type { Finding } from '../findings.js'
import {
  answersOf,
  conflictingFigures,
  distinct,
  findingsOf,
  folded,
  groupsOf,
  inTurns,
  passageOf,
  type DataTable,
  type Measured,
} from './aggregate.js'
import type { Block, Citation, Line, Part } from './document.js'
import type { Draft } from './drafts.js'
import type { Labels } from './labels.js'

const SENTENCES_IN_A_PARAGRAPH = 4
const QUESTIONS_IN_A_SUMMARY = 5
const MIN_SUMMARY_QUOTES = 3
const MAX_BARS = 24

export interface Writing {
  dossier: ReportInput
  labels: Labels
  cite: (finding: Finding) => Citation
  number: (value: number) => string
}

const named = (ids: string[], { dossier }: Writing): Finding[] =>
  distinct(
    ids.flatMap((id) => dossier.findings.find((finding) => finding.id === id) ?? []),
    passageOf,
  )

const quotes = (findings: Finding[], { cite }: Writing): Block[] =>
  distinct(findings, passageOf).map((finding) => ({ kind: 'quote', citation: cite(finding) }))

function prose({ sentences }: Draft, writing: Writing): Block[] {
  const lines = sentences.map(({ text, cites }) => ({
    text,
    cites: named(cites, writing)
      .map(writing.cite)
      .sort((a, b) => a.number - b.number),
  }))
  const paragraphs = Math.max(1, Math.round(lines.length / SENTENCES_IN_A_PARAGRAPH))
  return groupsOf(lines, (line) => Math.floor((lines.indexOf(line) * paragraphs) / lines.length)).map(
    (paragraph) => ({ kind: 'prose', lines: paragraph }),
  )
}

const nameOf = ({ figure: { label, date } }: Measured): string => (date ? `${label} (${date})` : label)

function disagreements(own: Finding[], draft: Draft | undefined, writing: Writing): Block[] {
  const { labels, cite, number } = writing
  const callout = (lines: Line[], sides: Finding[]): Block => ({
    kind: 'callout',
    title: labels.disagreement,
    blocks: [{ kind: 'prose', lines }, ...quotes(sides, writing)],
  })
  const told = (draft?.disagreements ?? []).map(({ text, one_side, other_side }) => ({
    text,
    sides: named([...one_side, ...other_side], writing),
  }))
  const isTold = (rows: Measured[]) =>
    told.some(({ sides }) => rows.every((row) => sides.map(passageOf).includes(passageOf(row))))
  const compared = (row: Measured, index: number): Line => ({
    text: `${index === 0 ? `${nameOf(row)}:` : '/'} ${number(row.figure.value)} ${row.figure.unit}`.trim(),
    cites: [cite(row)],
  })
  return [
    ...told.map(({ text, sides }) => callout([{ text, cites: sides.map(cite) }], sides)),
    ...conflictingFigures(own)
      .filter((rows) => !isTold(rows))
      .map((rows) => callout(rows.map(compared), rows)),
  ]
}

function data({ rows, file }: DataTable, { labels, cite, number }: Writing): Block[] {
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
  const charts = groupsOf(rows, ({ figure }) => folded(figure.unit))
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

/** Any question that the model's text does not cite keeps its quotes, so no answer goes unreported. */
export function section(
  item: ScopeItem,
  { draft, table }: { draft?: Draft; table?: DataTable },
  writing: Writing,
): Part {
  const { dossier, labels } = writing
  const own = findingsOf(item, dossier.findings)
  if (own.length === 0) return { title: item.topic, blocks: [{ kind: 'note', text: labels.nothingOnTopic }] }

  const told = new Set(named(draft?.sentences.flatMap(({ cites }) => cites) ?? [], writing).map(passageOf))
  const untold = answersOf(item, own).filter(
    ({ findings }) => findings.length > 0 && !findings.some((finding) => told.has(passageOf(finding))),
  )
  const blocks = draft ? prose(draft, writing) : []
  if (draft?.sentences.length === 0) blocks.push({ kind: 'note', text: labels.quotedInstead })
  for (const { question, findings } of untold) {
    if (question !== item.topic) blocks.push({ kind: 'heading', text: question })
    blocks.push(...quotes(findings, writing))
  }
  blocks.push(...disagreements(own, draft, writing), ...(table ? data(table, writing) : []))
  return { title: item.topic, blocks }
}

/** With no text that passed, it is the first passages for the leading questions. */
export function summary(items: ScopeItem[], draft: Draft | undefined, writing: Writing): Part {
  const { dossier, labels } = writing
  const title = labels.summary
  if (draft?.sentences.length) return { title, blocks: prose(draft, writing) }

  const answered = inTurns(
    items.map((item) => answersOf(item, dossier.findings).filter(({ findings }) => findings.length > 0)),
  )
  if (answered.length === 0)
    return { title, blocks: [{ kind: 'prose', lines: [{ text: labels.nothingFound }] }] }
  const quotesEach = Math.ceil(MIN_SUMMARY_QUOTES / answered.length)
  const blocks = answered
    .slice(0, QUESTIONS_IN_A_SUMMARY)
    .flatMap(({ question, findings }): Block[] => [
      { kind: 'heading', text: question },
      ...quotes(findings.slice(0, quotesEach), writing),
    ])
  return { title, blocks: draft ? [{ kind: 'note', text: labels.quotedInstead }, ...blocks] : blocks }
}
