// Turns headings and rows into phases and sessions.
import { fold, plain, quoted } from './markdown.js'
import {
  PHASE_STATUSES,
  SESSION_STATUSES,
  phaseKey,
  sessionKey,
  type PlanProblem,
  type Session,
} from './model.js'
import type { PlanSection } from './outline.js'
import { NO_DEPENDENCY, keepFirst, type Listing } from './references.js'
import { phaseStatusOf, parseStatus } from './statuses.js'
import { cellText, type TableRow } from './tables.js'

const MAX_NAME_CHARS = 80

/** A number such as 2, 3.1 or 4b; a letter or a Roman numeral; or any one word before a colon. */
const PHASE_ID =
  /^(?:\d[a-z\d]{0,9}(?:\.[a-z\d]{1,9}){0,4}|[a-z]|[ivx]{2,5})(?=$|[\s:.)–—]|-(?!\w{1,9}:))|^[a-z\d][\w.-]{0,39}(?=:)/i

export type PhaseListing = Listing & { section: PlanSection }

export function listPhases(sections: PlanSection[], errors: PlanProblem[]): PhaseListing[] {
  const titled = sections.map((section) => ({ section, ...parseTitle(section) }))
  const taken = new Set(titled.filter(({ section }) => section.rows.length > 0).map(({ id }) => id))
  // A heading with no table, such as "Phase 1 notes", counts as a phase only if no other phase has its id.
  const real = titled.filter(
    ({ section, id }) => section.rows.length > 0 || (id !== undefined && !taken.has(id)),
  )
  for (const { id } of real) taken.add(id)

  const keysByPhase = new Map<string, string[]>()
  const lines = new Map<string, number>()
  return real.map(({ section, name, id: writtenId }, index) => {
    const position = String(index + 1)
    const id = writtenId ?? (taken.has(position) ? `unnumbered-${position}` : position)
    const { line } = section
    const first = keepFirst(lines, fold(id), line)
    if (first !== line)
      errors.push({ line, message: `Duplicate phase: line ${first} is also phase ${id}. Renumber one.` })

    const names = new Map<string, number>()
    const entries = section.rows.map((row) => {
      const session = sessionOf(row, id, keysByPhase)
      for (const message of rowErrors(row, session, keepFirst(names, fold(session.name), session.line)))
        errors.push({ line: session.line, message })
      return { row, session }
    })
    const sessions = entries.map(({ session }) => session)
    keysByPhase.set(
      phaseKey(id),
      sessions.map(({ key }) => key),
    )
    const archived = parseStatus(PHASE_STATUSES, section.status?.text) === 'archived'
    return {
      section,
      entries,
      phase: { id, name, line, sessions, status: archived ? 'archived' : phaseStatusOf(sessions) },
    }
  })
}

function parseTitle({ title }: PlanSection): { id?: string; name: string } {
  const whole = plain(title)
  const rest = whole.replace(/^[^\p{L}\p{N}]*phase(?!\p{L})[ _#-]*/iu, '')
  const id = rest === whole ? undefined : PHASE_ID.exec(rest)?.[0]
  return { id, name: rest.slice(id?.length).replace(/^[ :.)–—-]+/, '') }
}

function sessionOf(row: TableRow, phase: string, keysByPhase: Map<string, string[]>): Session {
  const name = cellText(row, 'name')
  return {
    key: sessionKey(phase, name),
    name,
    phase,
    status: parseStatus(SESSION_STATUSES, cellText(row, 'status')) ?? 'pending',
    line: row.line.number,
    needs: [],
    get dependsOn() {
      return [...new Set(this.needs.flatMap((key) => keysByPhase.get(key) ?? key))]
    },
  }
}

function* rowErrors(row: TableRow, { name, line, phase }: Session, firstLine: number): Generator<string> {
  if (row.cells.slice(row.header.cells.length).some(({ text }) => text.trim() !== ''))
    yield 'This row has more cells than its header. Write a pipe inside a cell as \\|.'

  const problem = nameProblem(name)
  if (name === '') yield 'This row has no session name. Give it one.'
  else if (problem)
    yield `${quoted(name)} cannot name a session and its folder: ${problem}. Use a name such as csv-writer.`
  else if (firstLine !== line)
    yield `Duplicate session: phase ${phase} already has ${name}, on line ${firstLine}. Rename one.`

  const status = cellText(row, 'status')
  if (!parseStatus(SESSION_STATUSES, status))
    yield `${quoted(name)} has ${status ? `the unknown status ${quoted(status)}` : 'no status'}. Use one of ${SESSION_STATUSES.join(', ')}.`
}

function nameProblem(name: string): string | undefined {
  const character = /[/\\:*?"<>|,;`\p{Cc}]/u.exec(name)?.[0]
  if (character) return `it holds ${JSON.stringify(character)}`
  if (name.length > MAX_NAME_CHARS) return `it is longer than ${MAX_NAME_CHARS} characters`
  if (name.startsWith('.') || name.endsWith('.')) return 'it starts or ends with a dot'
  if (NO_DEPENDENCY.test(name) || name.toLowerCase() === '_overview.md') return 'it is reserved'
  return undefined
}
