/** Merges and groups the findings of all rounds and passes. */
import type { Brief, ScopeItem } from '../brief/index.js'
import { isCounted, type CitedQuote, type Finding } from '../findings.js'

export type FigureFinding = Finding & { figure: NonNullable<Finding['figure']> }

/** Removes differences of case, character width and spacing, for comparison. */
export const normalizeText = (text = ''): string => text.normalize('NFKC').toLowerCase().replace(/\s+/g, '')

/** The groups, in the order in which each first appears. */
export function groupBy<Value>(values: readonly Value[], keyOf: (value: Value) => unknown): Value[][] {
  const groups = new Map<string, Value[]>()
  for (const value of values) {
    const key = JSON.stringify(keyOf(value))
    const group = groups.get(key)
    if (group) group.push(value)
    else groups.set(key, [value])
  }
  return [...groups.values()]
}

/** Keeps the last value for each key, at the position of the first. */
export const distinct = <Value>(values: readonly Value[], keyOf: (value: Value) => unknown): Value[] =>
  groupBy(values, keyOf).flatMap((group) => group.slice(-1))

/** Takes one value from each list in turn, so that truncating the result is fair to all of them. */
export const interleave = <Value>(lists: readonly Value[][]): Value[] =>
  lists
    .flatMap((list) => list.map((value, turn) => ({ value, turn })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ value }) => value)

export const passageKey = ({ location, quote, query = '' }: CitedQuote): string =>
  `${location}\n${query}${normalizeText(quote)}`

/** Keeps one finding for each claim, passage and question: the newest, since an edit may have moved its line. */
export const mergeFindings = (findings: readonly Finding[]): Finding[] =>
  distinct(findings, (finding) => [
    finding.scope_item_id,
    finding.question,
    passageKey(finding),
    normalizeText(finding.claim),
    finding.figure?.value,
    normalizeText(finding.figure?.date),
  ])

export const findingsOf = (item: Pick<ScopeItem, 'id'>, findings: readonly Finding[]): Finding[] =>
  findings.filter(({ scope_item_id }) => scope_item_id === item.id)

interface QuestionFindings {
  question: string
  findings: Finding[]
}

/** Each of an item's questions, then any that an earlier pass asked and the brief has dropped since. */
export function answersOf(item: ScopeItem, findings: readonly Finding[]): QuestionFindings[] {
  const itemFindings = findingsOf(item, findings)
  const questions = new Set([...item.questions, ...itemFindings.map(({ question }) => question)])
  return [...questions].map((question) => ({
    question,
    findings: itemFindings.filter((finding) => finding.question === question),
  }))
}

const distinctFigures = (findings: readonly Finding[]): FigureFinding[] =>
  distinct(
    findings.filter((finding): finding is FigureFinding => finding.figure !== undefined),
    (finding) => [passageKey(finding), metricKey(finding), finding.figure.value],
  )

const metricKey = ({ figure }: FigureFinding) =>
  [figure.label, figure.measure, figure.unit, figure.date].map(normalizeText)

/** Whose figure it is, and what it measures. */
export function labelOf({ figure: { label, measure = '', unit } }: FigureFinding): string {
  return normalizeText(`${label} ${unit}`).includes(normalizeText(measure)) ? label : `${label}: ${measure}`
}

export interface DataTable {
  itemId: string
  /** Relative to the output folder. */
  file: string
  rows: FigureFinding[]
}

export function dataTables({ scope_items }: Brief, findings: readonly Finding[]): DataTable[] {
  return scope_items
    .map((item, index) => ({
      itemId: item.id,
      // An id may be any text. A safe one has no dot, so it cannot collide with the fallback name.
      file: `data/${/^\w[\w-]{0,39}$/.test(item.id) ? item.id : `item.${index + 1}`}.csv`,
      rows: distinctFigures(findingsOf(item, findings).filter(isCounted)),
    }))
    .filter(({ rows }) => rows.length > 0)
}

/**
 * Figures with the same label, unit and date on which sources differ. Two values from one source count as a
 * range.
 */
export function conflictingFigures(findings: readonly Finding[]): FigureFinding[][] {
  const valuesIn = (rows: FigureFinding[]) =>
    [...new Set(rows.map(({ figure }) => figure.value))].sort().join()
  return groupBy(distinctFigures(findings), metricKey).filter(
    (rows) => new Set(groupBy(rows, ({ source_id }) => source_id).map(valuesIn)).size > 1,
  )
}

/**
 * The groups of figures that can share a chart. They have one measure and unit, and differ either in whose they are or in
 * their date, never in both.
 */
export function comparableFigures(rows: readonly FigureFinding[]): FigureFinding[][] {
  const varying = (group: FigureFinding[], fixed: 'date' | 'label', free: 'date' | 'label') =>
    groupBy(group, ({ figure }) => normalizeText(figure[fixed])).filter(
      (same) =>
        same.length > 1 && distinct(same, ({ figure }) => normalizeText(figure[free])).length === same.length,
    )
  return groupBy(rows, ({ figure: { label, measure = label, unit } }) =>
    [measure, unit].map(normalizeText),
  ).flatMap((group) => {
    const byDate = varying(group, 'date', 'label')
    return byDate.length > 0 ? byDate : varying(group, 'label', 'date')
  })
}
