import { plain } from './markdown.js'
import type { SessionCounts, PhaseStatus, SessionStatus } from './model.js'

interface HasStatus {
  status: SessionStatus
}

export function parseStatus<Status extends string>(
  known: readonly Status[],
  written = '',
): Status | undefined {
  const word = plain(written)
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu)
    ?.join('_')
  const normalized = word === 'done' || word === 'complete' ? 'completed' : word
  return known.find((status) => status === normalized)
}

/** A finished session no longer blocks its dependants. */
export const isFinished = ({ status }: HasStatus): boolean => status === 'completed' || status === 'skipped'

export const allFinished = (sessions: HasStatus[]): boolean =>
  sessions.length > 0 && sessions.every(isFinished)

export function phaseStatusOf(sessions: HasStatus[]): PhaseStatus {
  if (allFinished(sessions)) return 'completed'
  return sessions.every(({ status }) => status === 'pending' || status === 'skipped')
    ? 'pending'
    : 'in_progress'
}

export function countsOf(sessions: HasStatus[]): SessionCounts {
  const count = (wanted: SessionStatus) => sessions.filter(({ status }) => status === wanted).length
  const [total, completed, blocked, skipped] = [
    sessions.length,
    count('completed'),
    count('blocked'),
    count('skipped'),
  ]
  return { total, completed, blocked, skipped, remaining: total - completed - blocked - skipped }
}
