// Each update takes the plan's text and returns it with as few bytes changed as possible.
import { commands } from '../../commands.js'
import { WaggleError } from '../../errors.js'
import { lineEndOf } from '../markdown.js'
import { applyEdits, endOf, linesOf, quoted, trimmed, type TextEdit, type Span } from './markdown.js'
import { PHASE_STATUSES, PLAN_STATUSES, SESSION_STATUSES, type SessionStatus } from './model.js'
import type { PlanField } from './outline.js'
import type { PhaseListing } from './phases.js'
import { parsePlan, type ParsedPlan } from './read.js'
import type { ListedSession } from './references.js'
import { allFinished, countsOf, isFinished, phaseStatusOf, parseStatus } from './statuses.js'
import { cellOf, type TableRow } from './tables.js'

export function setSessionStatus(text: string, key: string, status: SessionStatus): string {
  const parsed = parsePlan(text)
  const { listing, row, session } = locateSession(parsed, key)
  const cell = cellOf(row, 'status')
  if (!cell)
    throw new WaggleError(`Line ${session.line} of the plan has no Status cell. Add one.`, {
      code: 'invalid_plan',
    })
  const cellEdits =
    parseStatus(SESSION_STATUSES, cell.text) === status
      ? []
      : [replaceCell(cell, keepEmphasis(cell.text, status), isAligned(row))]
  return applyEdits(text, [...cellEdits, ...summaryEdits(parsed, listing, key, [{ status }])])
}

export function abandonPlan(text: string): string {
  const { plan, outline } = parsePlan(text)
  if (plan.missing)
    throw new WaggleError('There is no plan to abandon. Make one first.', { next: commands.projectPlan })
  return plan.status === 'abandoned' ? text : withStatus(text, outline.status, outline.titleLine, 'abandoned')
}

export function archivePhase(text: string, id: string): string {
  const { listings } = parsePlan(text)
  const wanted = id.toLowerCase().replace(/^phase[ -]?/, '')
  const listing = listings.find(({ phase }) => phase.id.toLowerCase() === wanted)
  if (!listing)
    throw new WaggleError(`The plan has no phase ${quoted(id)}. Give the id of one of its phases.`, {
      next: commands.projectStatus,
    })
  const { phase, section } = listing
  const unfinished = phase.sessions.find((session) => !isFinished(session))
  if (unfinished)
    throw new WaggleError(
      `Phase ${phase.id} cannot be archived while ${unfinished.name} is ${unfinished.status}. Finish or skip it first.`,
    )
  return phase.status === 'archived' ? text : withStatus(text, section.status, phase.line, 'archived')
}

export function locateSession(
  { listings }: ParsedPlan,
  key: string,
): ListedSession & { listing: PhaseListing } {
  for (const listing of listings) {
    const entry = listing.entries.find(({ session }) => session.key === key)
    if (entry) return { ...entry, listing }
  }
  throw new WaggleError(`The plan has no session ${quoted(key)}. Check the plan for errors.`, {
    next: commands.projectValidate,
  })
}

/** The edits to counts and statuses that are needed when `rows` replace the session `key`. */
export function summaryEdits(
  { plan, outline }: ParsedPlan,
  { phase, section }: PhaseListing,
  key: string,
  rows: { status: SessionStatus }[],
): TextEdit[] {
  const after = (sessions: typeof plan.sessions) => [
    ...sessions.filter((session) => session.key !== key),
    ...rows,
  ]
  const edits: TextEdit[] = []
  function updateStatus(field: PlanField | undefined, known: readonly string[], status: string) {
    if (field && parseStatus(known, field.text) !== status)
      edits.push([field, keepEmphasis(field.text, status)])
  }

  const counts = countsOf(after(plan.sessions))
  for (const [name, field] of outline.counts)
    edits.push([field, field.text.replace(/\d+|^\D*$/, String(counts[name]))])

  const phaseStatus = phaseStatusOf(after(phase.sessions))
  if (phase.status !== 'archived' || phaseStatus !== 'completed')
    updateStatus(section.status, PHASE_STATUSES, phaseStatus)

  // Update the plan's status only when the plan finishes or reopens. One that was already wrong is left as written.
  const finished = allFinished(after(plan.sessions))
  if (plan.status !== 'abandoned' && (finished || plan.status === 'completed'))
    updateStatus(outline.status, PLAN_STATUSES, finished ? 'completed' : 'active')
  return edits
}

/** Whether the Status cell is padded, or fills a column that is. */
function isAligned(row: TableRow): boolean {
  const [statusCell, headerCell] = [row.cells, row.header.cells].map(
    (cells) => cells[row.header.columns.status]?.text ?? '',
  )
  return [statusCell, headerCell].some((text) => text?.endsWith('  '))
}

/** New text for a cell. A padded cell keeps its width if the text fits. */
export function replaceCell(cell: Span, text: string, padded = cell.text.endsWith('  ')): TextEdit {
  const content = trimmed(cell)
  if (content.text === '') return [cell, ` ${text} `.padEnd(cell.text.length)]
  const before = cell.text.slice(0, content.start - cell.start)
  const after = cell.text.slice(endOf(content) - cell.start)
  return [cell, padded ? `${before}${text} `.padEnd(cell.text.length) : before + text + after]
}

/** Wraps the new status in the Markdown emphasis of the old one. */
function keepEmphasis(old: string, status: string): string {
  const word = old.trim()
  const marks = /^[*_`]*/.exec(word)?.[0] ?? ''
  const closing = Array.from(marks).reverse().join('')
  return word.endsWith(closing) ? marks + status + closing : status
}

/** Sets a Status line, or adds one under the heading on the given line. */
function withStatus(
  text: string,
  field: PlanField | undefined,
  heading: number | undefined,
  status: string,
): string {
  if (field) return applyEdits(text, [[field, keepEmphasis(field.text, status)]])
  const { lines } = linesOf(text)
  // An underline is part of its heading.
  const last = lines.findLast(
    ({ number, text }) => number === heading || (number - 1 === heading && /^[=-]+\s*$/.test(text)),
  )
  if (last) return applyEdits(text, [[last, `${last.text}${lineEndOf(text)}Status: ${status}`]])
  return text.replace(/^\ufeff?/, `$&Status: ${status}${lineEndOf(text)}`)
}
