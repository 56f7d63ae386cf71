/** Formats a project's sessions, for a run's result and for the live view. */
import type { ProjectProgress, SessionProgress } from '../../domain/project/progress.js'
import {
  countsText,
  isActive,
  markedStatus,
  SESSION_SYMBOL,
  sessionState,
} from '../../domain/project/wording.js'
import { clip, count } from '../../domain/text.js'
import { bar, cyan, dim, green, red, yellow } from './style.js'

type Status = SessionProgress['status']
type Counts = ProjectProgress['counts']

export const SESSION_MARK: Record<Status, string> = {
  pending: dim(SESSION_SYMBOL.pending),
  in_progress: cyan(SESSION_SYMBOL.in_progress),
  completed: green(SESSION_SYMBOL.completed),
  partial: yellow(SESSION_SYMBOL.partial),
  blocked: red(SESSION_SYMBOL.blocked),
  waiting: yellow(SESSION_SYMBOL.waiting),
  skipped: dim(SESSION_SYMBOL.skipped),
}

const MAX_LABEL_CHARS = 32
const MAX_LISTED = 20

export function nameList(names: string[], separator = ', '): string {
  const more = names.length > MAX_LISTED ? ` and ${names.length - MAX_LISTED} more` : ''
  return names.slice(0, MAX_LISTED).join(separator) + more
}

function sessionText(session: SessionProgress): string {
  const { status, activity, verified, remarks } = session
  const { text, tone } = sessionState(session)
  const state = tone === 'bad' ? red(text) : tone === 'waiting' ? yellow(text) : text
  if (status !== 'completed' || verified === undefined) return state
  return [state, activity && yellow(activity), remarks.length > 0 && yellow(count(remarks.length, 'remark'))]
    .filter(Boolean)
    .join('; ')
}

const markOf = (session: SessionProgress): string => SESSION_MARK[markedStatus(session)]

export const sessionLine = (session: SessionProgress): string =>
  `${markOf(session)} ${session.key} ${sessionText(session)}`

export const progressLine = (counts: Counts): string =>
  `${bar((counts.completed + counts.skipped) / (counts.total || 1))} ${countsText(counts, red)}`

export function projectFacts({ counts, sessions }: ProjectProgress): Record<string, string | undefined> {
  const unverified = sessions.filter(({ verified }) => verified === false).map(({ key }) => key)
  return { Sessions: countsText(counts, red), Unverified: nameList(unverified) }
}

export interface SessionRow extends SessionProgress {
  label: string
  /** The dependencies that the session still waits for. */
  needs: string[]
  detail?: string
}

/** If not all rows fit, those with the lowest rank are shown. */
function rankOf(row: SessionRow): number {
  if (row.status === 'waiting') return 0
  if (isActive(row)) return 1
  if (row.status === 'blocked') return 2
  if (row.status === 'pending') return row.needs.length === 0 ? 3 : 4
  return 5
}

function rowText(row: SessionRow): string {
  const { status, needs, detail } = row
  if (status === 'pending') return dim(needs.length > 0 ? `← ${nameList(needs)}` : 'ready')
  return `${sessionText(row)}${detail ? dim(` ${detail}`) : ''}`
}

/** At most `height` lines: the counts, then a row for each session in the plan's order. */
export function sessionTable(
  rows: SessionRow[],
  counts: Counts,
  { spinner, height }: { spinner: string; height: number },
): string[] {
  const maxRows = Math.max(height - 1, 0)
  const chosen = new Set(rows.toSorted((a, b) => rankOf(a) - rankOf(b)).slice(0, maxRows))
  const shown = rows.filter((row) => chosen.has(row))
  const width = Math.min(Math.max(0, ...shown.map(({ label }) => label.length)), MAX_LABEL_CHARS)
  const hidden = rows.length - shown.length
  return [
    `${progressLine(counts)}${hidden > 0 ? dim(` (${hidden} not shown)`) : ''}`,
    ...shown.map((row) => {
      const mark = row.status === 'in_progress' ? spinner : markOf(row)
      return `  ${mark} ${clip(row.label, width).padEnd(width)}  ${rowText(row)}`
    }),
  ]
}
