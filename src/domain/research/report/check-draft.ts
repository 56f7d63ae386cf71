/** Checks a report's sentences and cells as claims: by the rules, and then by the judge's verdicts. Only what passes is published. */
import { oneLine } from '../../text.js'
import type { Claim, Verdict } from '../claims/claim.js'
import { verdictProblem } from '../claims/judge.js'
import { ruleProblem } from '../claims/rules.js'
import { evidenceOf, quotesOf } from '../findings.js'
import { distinct, normalizeText } from './aggregate.js'
import type { Citable } from './citable.js'
import { textsOf, type DraftReply, type ReportDraft, type Statement } from './drafts.js'

/** Models also put ids in the text, as in "[d1.2, c_r3.1]", where they would be mistaken for figures. */
const ID = String.raw`(?:c_)?[a-z]\d+\.\d+`
const INLINE_IDS = new RegExp(String.raw`\s?[[(（【]${ID}(?:\s?[,;、]\s?${ID})*[\])）】]`, 'g')
const idsIn = (text: string): string[] => text.match(new RegExp(ID, 'g')) ?? []
const withoutIds = (text: string): string => text.replace(/\s+/g, ' ').replace(INLINE_IDS, '').trim()

const TABLE_IN_TEXT = /^\|.*\||\|\s*:?-{3}| \| .* \| /
const MAX_TABLE = { rows: 40, columns: 8 }

export interface DraftContext {
  /** The user's question, which may name what a quote leaves unsaid. */
  goal: string
  citable: readonly Citable[]
}

interface Checked {
  draft: ReportDraft
  problems: string[]
}

/** Gives a statement as it should be kept, or why it is refused. `place` is a cell's row and column. */
type Check = (statement: Statement, place: string) => Statement | string | undefined

/** Applies a check to every text of a draft. A row or column that is left with no cell goes too, since only cells vouch for its label. */
function checkEach({ sentences, disagreements, table }: ReportDraft, check: Check): Checked {
  const problems: string[] = []
  function passed(statement: Statement | null, place = ''): Statement | null {
    const result = statement && check(statement, place)
    if (typeof result === 'string')
      problems.push(`"${oneLine(place + (statement?.text ?? ''), 60)}": ${result}`)
    return typeof result === 'object' ? result : null
  }
  const draft: ReportDraft = {
    sentences: sentences.flatMap((sentence) => passed(sentence) ?? []),
    disagreements: disagreements.flatMap(({ one_side, other_side, ...rest }) => {
      const kept = passed({ ...rest, cites: [...one_side, ...other_side] })
      return kept
        ? [{ text: kept.text, one_side, other_side, ...(kept.judge !== undefined && { judge: kept.judge }) }]
        : []
    }),
  }
  const [corner = '', ...columns] = table?.columns ?? []
  const rows = (table?.rows ?? [])
    .map(({ label, cells }) => ({
      label,
      cells: cells.map((cell, index) => passed(cell, `${label} — ${columns[index] ?? ''}: `)),
    }))
    .filter(({ cells }) => cells.some(Boolean))
  const isFilled = (_: unknown, index: number) => rows.some(({ cells }) => cells[index])
  if (rows.length > 0)
    draft.table = {
      columns: [corner, ...columns.filter(isFilled)],
      rows: rows.map(({ label, cells }) => ({ label, cells: cells.filter(isFilled) })),
    }
  return { draft, problems }
}

const citedBy = ({ cites }: Pick<Statement, 'cites'>, { citable }: DraftContext): Citable[] =>
  cites.flatMap((id) => citable.find((finding) => finding.id === id) ?? [])

function claimOfStatement(statement: Statement, place: string, context: DraftContext): Claim {
  const cited = citedBy(statement, context)
  return {
    text: place + statement.text,
    evidence: distinct(
      cited.flatMap(quotesOf<Parameters<typeof evidenceOf>[0]>).map(evidenceOf),
      (evidence) => evidence,
    ),
    question: [...new Set([context.goal, ...cited.map(({ question }) => question)])].join(' '),
    mustAnswer: false,
    calculation: statement.calculation ?? undefined,
    isInference: statement.inference ?? undefined,
  }
}

function byRules(given: Statement, place: string, context: DraftContext): ReturnType<Check> {
  const text = withoutIds(given.text)
  if (!/[\p{L}\p{N}]/u.test(text)) return undefined
  if (TABLE_IN_TEXT.test(text)) return 'Give a table under "table", and never in a sentence.'
  const cites = resolvedIds([...given.cites, ...(given.text.match(INLINE_IDS) ?? [])], context)
  const cited = citedBy({ cites }, context)
  const unknown = cites.find((id) => !cited.some((finding) => finding.id === id))
  if (unknown !== undefined) return `${oneLine(unknown, 40)} is not the id of a finding.`
  if (cited.length === 0)
    return 'It cites nothing. Cite a finding or an unanswered question by its id, or leave it out.'

  const { calculation, inference, new_paragraph } = given
  const statement: Statement = {
    text,
    cites,
    ...(calculation?.trim() && { calculation }),
    ...(inference && { inference }),
    ...(new_paragraph && { new_paragraph }),
  }
  // A finding's own claim has been through both checks.
  const same =
    cited.length === 1 && place === ''
      ? cited.find(({ claim, judge }) => claim === text && judge !== undefined)
      : undefined
  if (same) return { ...statement, calculation: same.calculation, judge: same.judge }
  const problem = ruleProblem(claimOfStatement(statement, place, context))
  const inherited = [statement, ...cited].flatMap((each) => each.calculation ?? []).join('; ')
  if (problem === undefined || inherited === '') return problem ?? statement
  // It may repeat a figure that one of its findings computed.
  const computed = { ...statement, calculation: inherited }
  return ruleProblem(claimOfStatement(computed, place, context)) ?? computed
}

const resolvedIds = (cites: string[], { citable }: DraftContext): string[] => [
  ...new Set(
    cites.flatMap((cite) =>
      citable.some(({ id }) => id === cite) || idsIn(cite).length === 0 ? cite : idsIn(cite),
    ),
  ),
]

/** A row with too few or too many cells would put a value under the wrong header. */
function wellFormed(table: DraftReply['table'], problems: string[]): ReportDraft['table'] {
  if (!table || table.rows.length === 0) return undefined
  const hasCorner =
    table.rows.filter(({ cells }) => cells.length < table.columns.length).length * 2 >= table.rows.length
  const columns = (hasCorner ? table.columns : ['', ...table.columns]).map((name) => oneLine(name, 80))
  const rows = table.rows.filter(({ cells }) => cells.length === columns.length - 1)
  if (rows.length < table.rows.length)
    problems.push('Give each row of the table a cell, or null, for every column after the first.')
  if (columns.length <= MAX_TABLE.columns && rows.length <= MAX_TABLE.rows)
    return { columns, rows: rows.map(({ label, cells }) => ({ label: oneLine(label, 120), cells })) }
  problems.push(`A table may have ${MAX_TABLE.columns} columns and ${MAX_TABLE.rows} rows.`)
  return undefined
}

export function checkByRules(reply: DraftReply, context: DraftContext, maxSentences: number): Checked {
  const problems: string[] = []
  const withoutRepeats = <Item extends { text: string }>(all: Item[]) =>
    distinct(all, ({ text }) => normalizeText(withoutIds(text)))
  const disagreements = withoutRepeats(reply.disagreements ?? []).flatMap(
    ({ text, one_side, other_side }) => {
      const [one = [], other = []] = [one_side, other_side].map((side) => resolvedIds(side, context))
      const quotes = (cites: string[]) =>
        citedBy({ cites }, context).map(({ quote, source_title }) => source_title + normalizeText(quote))
      const hasTwoSides =
        one.length > 0 && other.length > 0 && !quotes(one).some((quote) => quotes(other).includes(quote))
      if (!hasTwoSides && text.trim() !== '')
        problems.push(
          `"${oneLine(text, 60)}": It needs different quotes on its two sides. Cite them, or leave it out.`,
        )
      return hasTwoSides ? [{ text, one_side: one, other_side: other }] : []
    },
  )
  const given = {
    sentences: withoutRepeats(reply.sentences).slice(0, maxSentences),
    disagreements,
    table: wellFormed(reply.table, problems),
  }
  const checked = checkEach(given, (statement, place) => byRules(statement, place, context))
  problems.push(...checked.problems)
  if (textsOf(checked.draft).length === 0 && problems.length === 0)
    problems.push('Write at least one sentence.')
  return { draft: checked.draft, problems: [...new Set(problems)] }
}

/** The texts that the judge has yet to see. */
export function claimsOf(draft: ReportDraft, context: DraftContext): Claim[] {
  const claims: Claim[] = []
  checkEach(draft, (statement, place) => {
    if (statement.judge === undefined) claims.push(claimOfStatement(statement, place, context))
    return statement
  })
  return claims
}

/** `verdicts` are in the order of `claimsOf`. */
export function checkByVerdicts(draft: ReportDraft, verdicts: (Verdict | undefined)[]): Checked {
  const remaining = [...verdicts]
  return checkEach(draft, (statement) => {
    const verdict = statement.judge === undefined ? remaining.shift() : undefined
    return verdict
      ? (verdictProblem(verdict, { mustAnswer: false }) ?? { ...statement, judge: verdict.judge })
      : statement
  })
}
