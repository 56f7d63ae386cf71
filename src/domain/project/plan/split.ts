import { WaggleError } from '../../errors.js'
import { graphText } from './draw.js'
import { oneLine } from '../../text.js'
import { lineEndOf } from '../markdown.js'
import { applyEdits, asCell, fold, type TextEdit } from './markdown.js'
import { phaseKey, sessionKey, type ProjectPlan, type Session } from './model.js'
import { readPlan, parsePlan } from './read.js'
import { numberIn, referencesIn } from './references.js'
import { cellOf, cellText, type TableRow } from './tables.js'
import { locateSession, replaceCell, summaryEdits } from './update.js'

export interface SessionPart {
  name: string
  /** As written in a plan; mostly the names of other parts. */
  dependsOn: string[]
}

/**
 * Replaces a session with pending parts. The first parts inherit its dependencies, and its dependants then
 * depend on the last parts.
 */
export function splitSession(text: string, key: string, parts: SessionPart[]): string {
  const parsed = parsePlan(text)
  const { listing, row, session } = locateSession(parsed, key)
  if (parts.length === 0)
    throw new WaggleError(`${session.name} cannot be split into no parts. Name some, or skip it.`)

  const phasePrefix = `${phaseKey(session.phase)}/`
  const localName = (reference: string) =>
    fold(reference.startsWith(phasePrefix) ? reference.slice(phasePrefix.length) : reference)
  const names = new Set(parts.map(({ name }) => fold(name)))
  const dependedOn = new Set(parts.flatMap(({ dependsOn }) => dependsOn.map(localName)))
  const lastKeys = parts
    .filter(({ name }) => !dependedOn.has(fold(name)))
    .map(({ name }) => sessionKey(session.phase, name))

  const entries = parsed.listings.flatMap((each) => each.entries)
  const numbers = listing.entries.map((entry) => numberIn(cellText(entry.row, 'number')) ?? 0)
  const highest = numbers.reduce((a, b) => Math.max(a, b))
  const rows = parts.map(({ name, dependsOn }, index) => {
    const inherited = dependsOn.some((reference) => names.has(localName(reference))) ? [] : session.needs
    return copyRow(row, {
      name: asCell(name),
      status: 'pending',
      needs: needsCell([...inherited, ...dependsOn], session),
      ...(index > 0 && { number: String(highest + index) }),
    })
  })

  // With no # column, a number refers to a row's position, which the new rows would shift.
  const usesRowNumbers = (other: TableRow, { needs }: Session) =>
    !cellOf(row, 'number') &&
    needs.some((need) => need.startsWith(phasePrefix)) &&
    referencesIn(other).some(
      (reference) => numberIn(fold(reference.slice(reference.indexOf('/') + 1))) !== undefined,
    )
  const dependantEdits = entries.flatMap((entry): TextEdit[] => {
    const { needs } = entry.session
    const cell = cellOf(entry.row, 'needs')
    if (!cell || entry.row === row || !(needs.includes(key) || usesRowNumbers(entry.row, entry.session)))
      return []
    return [
      replaceCell(
        cell,
        needsCell(
          needs.flatMap((need) => (need === key ? lastKeys : need)),
          entry.session,
        ),
      ),
    ]
  })

  const summaries = summaryEdits(
    parsed,
    listing,
    key,
    parts.map(() => ({ status: 'pending' })),
  )
  const result = applyEdits(text, [[row.line, rows.join(lineEndOf(text))], ...dependantEdits, ...summaries])
  const plan = readPlan(result)
  const [error] = plan.errors
  if (error)
    throw new WaggleError(
      `Splitting ${session.name} this way leaves the plan invalid: ${oneLine(error.message)}`,
      { code: 'invalid_plan' },
    )
  return redrawGraph(result, parsed.plan, plan)
}

function needsCell(keys: string[], { phase }: Session): string {
  const phasePrefix = `${phaseKey(phase)}/`
  const references = keys.map((key) =>
    asCell(key.startsWith(phasePrefix) ? key.slice(phasePrefix.length) : key),
  )
  return [...new Set(references)].join(', ') || 'none'
}

/** A copy of a row with new text in some cells. */
function copyRow(
  row: TableRow,
  values: { name: string; status: string; needs: string; number?: string },
): string {
  const edits = (['number', 'name', 'status', 'needs'] as const).flatMap((column): TextEdit[] => {
    const [cell, value] = [cellOf(row, column), values[column]]
    if (cell && value !== undefined)
      return [replaceCell({ ...cell, start: cell.start - row.line.start }, value)]
    if (column === 'needs' && value !== 'none')
      throw new WaggleError(
        `Line ${row.line.number} of the plan has no Depends On cell for the parts. Add one.`,
        { code: 'invalid_plan' },
      )
    return []
  })
  return applyEdits(row.line.text, edits)
}

/** Redraws the dependency graph, unless the user has edited it. */
function redrawGraph(text: string, before: ProjectPlan, after: ProjectPlan): string {
  const block = (plan: ProjectPlan) => `\`\`\`\n${graphText(plan)}\n\`\`\``.replaceAll('\n', lineEndOf(text))
  return text.replace(block(before), () => block(after))
}
