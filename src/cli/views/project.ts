/** Sessions as a person reads them, in a run's result and in the live view. */
import type { ProjectProgress, SessionProgress } from '../../domain/project/progress.js'
import { clip, oneLine } from '../../domain/text.js'
import { bar, cyan, dim, green, red, yellow } from './style.js'

type Status = SessionProgress['status']
type Counts = ProjectProgress['counts']

export const SESSION_MARK: Record<Status, string> = {
  pending: dim('○'),
  in_progress: cyan('●'),
  completed: green('✓'),
  partial: yellow('◐'),
  blocked: red('✗'),
  waiting: yellow('?'),
  skipped: dim('–'),
}

const MAX_LABEL_CHARS = 32
const MAX_LISTED = 20

export function listed(names: string[], separator = ', '): string {
  const more = names.length > MAX_LISTED ? ` and ${names.length - MAX_LISTED} more` : ''
  return names.slice(0, MAX_LISTED).join(separator) + more
}

export const isUnderWay = ({ status }: SessionProgress): boolean =>
  status === 'in_progress' || status === 'waiting' || status === 'partial'

function sessionWords({ status, activity, verified }: SessionProgress): string {
  if (status === 'in_progress') return activity ?? 'starting'
  if (status === 'waiting') return yellow('waits for an answer')
  if (status === 'blocked') return red(activity ? `blocked: ${oneLine(activity, 300)}` : 'blocked')
  if (status !== 'completed' || verified === undefined) return status
  const words = verified
    ? 'completed, and its check passed'
    : yellow('completed, unverified: it has no check')
  return activity ? `${words}; ${yellow(activity)}` : words
}

export const sessionLine = (session: SessionProgress): string =>
  `${SESSION_MARK[session.status]} ${session.key} ${sessionWords(session)}`

function countWords({ total, completed, blocked, skipped }: Counts): string {
  const others = [blocked > 0 && red(`${blocked} blocked`), skipped > 0 && `${skipped} skipped`]
  return [`${completed} of ${total} completed`, ...others].filter(Boolean).join(', ')
}

export const progressLine = (counts: Counts): string =>
  `${bar((counts.completed + counts.skipped) / (counts.total || 1))} ${countWords(counts)}`

export function projectFacts({ counts, sessions }: ProjectProgress): Record<string, string | undefined> {
  const unverified = sessions.filter(({ verified }) => verified === false).map(({ key }) => key)
  return { Sessions: countWords(counts), Unverified: listed(unverified) }
}

export interface BoardRow extends SessionProgress {
  label: string
  /** The dependencies that are not in yet. */
  needs: string[]
  detail?: string
}

/** Where not all rows fit, the lowest ranks are shown. */
function rankOf(row: BoardRow): number {
  if (row.status === 'waiting') return 0
  if (isUnderWay(row)) return 1
  if (row.status === 'blocked') return 2
  if (row.status === 'pending') return row.needs.length === 0 ? 3 : 4
  return 5
}

function rowWords(row: BoardRow): string {
  const { status, needs, detail } = row
  if (status === 'pending') return dim(needs.length > 0 ? `← ${listed(needs)}` : 'ready')
  return `${sessionWords(row)}${detail ? dim(` ${detail}`) : ''}`
}

/** The graph in at most `height` lines: a row for each session, in the plan's order, and the counts. */
export function boardLines(
  rows: BoardRow[],
  counts: Counts,
  { spinner, height }: { spinner: string; height: number },
): string[] {
  const room = Math.max(height - 1, 0)
  const chosen = new Set(rows.toSorted((a, b) => rankOf(a) - rankOf(b)).slice(0, room))
  const shown = rows.filter((row) => chosen.has(row))
  const width = Math.min(Math.max(0, ...shown.map(({ label }) => label.length)), MAX_LABEL_CHARS)
  const hidden = rows.length - shown.length
  return [
    `${progressLine(counts)}${hidden > 0 ? dim(` (${hidden} not shown)`) : ''}`,
    ...shown.map((row) => {
      const mark = row.status === 'in_progress' ? spinner : SESSION_MARK[row.status]
      return `  ${mark} ${clip(row.label, width).padEnd(width)}  ${rowWords(row)}`
    }),
  ]
}
