import { WaggleError } from '../../errors.js'
import { graphText } from './draw.js'
import { oneLine } from '../../text.js'
import { applyEdits, asCell, fold, type Edit } from './markdown.js'
import { phaseKey, sessionKey, type ProjectPlan, type Session } from './model.js'
import { readPlan, readSource } from './read.js'
import { numberIn, referencesIn } from './references.js'
import { cellOf, textOf, type Row } from './tables.js'
import { lineEndOf, locate, refill, summaryEdits } from './update.js'

export interface SessionPart {
  name: string
  /** As written in a plan; mostly the names of other parts. */
  dependsOn: string[]
}

/**
 * Puts pending parts in the place of a session. The first parts wait for all that it waited for,
 * and its dependants wait for the last parts.
 */
export function splitSession(text: string, key: string, parts: SessionPart[]): string {
  const source = readSource(text)
  const { listing, row, session } = locate(source, key)
  if (parts.length === 0)
    throw new WaggleError(`${session.name} cannot be split into no parts. Name some, or skip it.`)

  const home = `${phaseKey(session.phase)}/`
  const local = (reference: string) =>
    fold(reference.startsWith(home) ? reference.slice(home.length) : reference)
  const names = new Set(parts.map(({ name }) => fold(name)))
  const awaited = new Set(parts.flatMap(({ dependsOn }) => dependsOn.map(local)))
  const lastKeys = parts
    .filter(({ name }) => !awaited.has(fold(name)))
    .map(({ name }) => sessionKey(session.phase, name))

  const entries = source.listings.flatMap((each) => each.entries)
  const numbers = listing.entries.map((entry) => numberIn(textOf(entry.row, 'number')) ?? 0)
  const highest = numbers.reduce((a, b) => Math.max(a, b))
  const rows = parts.map(({ name, dependsOn }, index) => {
    const inherited = dependsOn.some((reference) => names.has(local(reference))) ? [] : session.needs
    return rowLike(row, {
      name: asCell(name),
      status: 'pending',
      needs: needsCell([...inherited, ...dependsOn], session),
      ...(index > 0 && { number: String(highest + index) }),
    })
  })

  // In a table with no # column, numbers count rows, and the new rows would shift them.
  const shifts = (other: Row, { needs }: Session) =>
    !cellOf(row, 'number') &&
    needs.some((need) => need.startsWith(home)) &&
    referencesIn(other).some(
      (reference) => numberIn(fold(reference.slice(reference.indexOf('/') + 1))) !== undefined,
    )
  const rewired = entries.flatMap((entry): Edit[] => {
    const { needs } = entry.session
    const cell = cellOf(entry.row, 'needs')
    if (!cell || entry.row === row || !(needs.includes(key) || shifts(entry.row, entry.session))) return []
    return [
      refill(
        cell,
        needsCell(
          needs.flatMap((need) => (need === key ? lastKeys : need)),
          entry.session,
        ),
      ),
    ]
  })

  const summaries = summaryEdits(
    source,
    listing,
    key,
    parts.map(() => ({ status: 'pending' })),
  )
  const result = applyEdits(text, [[row.line, rows.join(lineEndOf(text))], ...rewired, ...summaries])
  const plan = readPlan(result)
  const [fault] = plan.errors
  if (fault)
    throw new WaggleError(
      `Splitting ${session.name} this way leaves the plan invalid: ${oneLine(fault.message)}`,
    )
  return redrawn(result, source.plan, plan)
}

function needsCell(keys: string[], { phase }: Session): string {
  const home = `${phaseKey(phase)}/`
  const references = keys.map((key) => asCell(key.startsWith(home) ? key.slice(home.length) : key))
  return [...new Set(references)].join(', ') || 'none'
}

/** A copy of a row with new text in some cells. */
function rowLike(row: Row, values: { name: string; status: string; needs: string; number?: string }): string {
  const edits = (['number', 'name', 'status', 'needs'] as const).flatMap((column): Edit[] => {
    const [cell, value] = [cellOf(row, column), values[column]]
    if (cell && value !== undefined) return [refill({ ...cell, start: cell.start - row.line.start }, value)]
    if (column === 'needs' && value !== 'none')
      throw new WaggleError(
        `Line ${row.line.number} of the plan has no Depends On cell for the parts. Add one.`,
      )
    return []
  })
  return applyEdits(row.line.text, edits)
}

/** Only a graph that is exactly as we drew it is ours to replace. */
function redrawn(text: string, before: ProjectPlan, after: ProjectPlan): string {
  const block = (plan: ProjectPlan) => `\`\`\`\n${graphText(plan)}\n\`\`\``.replaceAll('\n', lineEndOf(text))
  return text.replace(block(before), () => block(after))
}
