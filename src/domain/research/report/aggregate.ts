/** What the findings of every round and pass come to. */
import type { Brief, ScopeItem } from '../brief/index.js'
import type { Finding } from '../findings.js'

export type Measured = Finding & { figure: NonNullable<Finding['figure']> }

/** Text without its case, width and spacing, to tell whether two say the same. */
export const folded = (text = ''): string => text.normalize('NFKC').toLowerCase().replace(/\s+/g, '')

/** The groups, in the order in which each first appears. */
export function groupsOf<Value>(values: readonly Value[], keyOf: (value: Value) => unknown): Value[][] {
  const groups = new Map<string, Value[]>()
  for (const value of values) {
    const key = JSON.stringify(keyOf(value))
    const group = groups.get(key)
    if (group) group.push(value)
    else groups.set(key, [value])
  }
  return [...groups.values()]
}

/** Of those with one key, the last, in the place of the first. */
export const distinct = <Value>(values: readonly Value[], keyOf: (value: Value) => unknown): Value[] =>
  groupsOf(values, keyOf).flatMap((group) => group.slice(-1))

/** One from each list in turn, so that a cut at any length treats them alike. */
export const inTurns = <Value>(lists: readonly Value[][]): Value[] =>
  lists
    .flatMap((list) => list.map((value, turn) => ({ value, turn })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ value }) => value)

export const passageOf = ({ location, quote }: Finding): string => `${location}\n${folded(quote)}`

/** A passage answers a question once. The newer finding stands, since an edit may have moved its line. */
export const mergeFindings = (findings: readonly Finding[]): Finding[] =>
  distinct(findings, (finding) => [
    finding.scope_item_id,
    finding.question,
    passageOf(finding),
    finding.figure?.value,
    folded(finding.figure?.date),
  ])

export const findingsOf = (item: Pick<ScopeItem, 'id'>, findings: readonly Finding[]): Finding[] =>
  findings.filter(({ scope_item_id }) => scope_item_id === item.id)

export interface Answer {
  question: string
  findings: Finding[]
}

/** Each of an item's questions, then any that an earlier pass asked and the brief has dropped since. */
export function answersOf(item: ScopeItem, findings: readonly Finding[]): Answer[] {
  const own = findingsOf(item, findings)
  const questions = new Set([...item.questions, ...own.map(({ question }) => question)])
  return [...questions].map((question) => ({
    question,
    findings: own.filter((finding) => finding.question === question),
  }))
}

const measured = (findings: readonly Finding[]): Measured[] =>
  distinct(
    findings.filter((finding): finding is Measured => finding.figure !== undefined),
    (finding) => [passageOf(finding), measureOf(finding), finding.figure.value],
  )

const measureOf = ({ figure }: Measured) => [figure.label, figure.unit, figure.date].map(folded)

export interface DataTable {
  itemId: string
  /** Under the output folder. */
  file: string
  rows: Measured[]
}

export function dataTables({ scope_items }: Brief, findings: readonly Finding[]): DataTable[] {
  return scope_items
    .map((item, index) => ({
      itemId: item.id,
      // An id may be any text. No plain one has a dot, so the names cannot meet.
      file: `data/${/^\w[\w-]{0,39}$/.test(item.id) ? item.id : `item.${index + 1}`}.csv`,
      rows: measured(findingsOf(item, findings)),
    }))
    .filter(({ rows }) => rows.length > 0)
}

/** Figures of one label, unit and date on which sources differ. Two values from one source are a range. */
export function conflictingFigures(findings: readonly Finding[]): Measured[][] {
  const valuesIn = (rows: Measured[]) => [...new Set(rows.map(({ figure }) => figure.value))].sort().join()
  return groupsOf(measured(findings), measureOf).filter(
    (rows) => new Set(groupsOf(rows, ({ source_id }) => source_id).map(valuesIn)).size > 1,
  )
}
