/** How the terminal and the page describe a project's sessions. */
import { oneLine } from '../text.js'
import type { ProjectProgress, SessionProgress } from './progress.js'
import { objectionIn } from '../checks/remarks.js'

export const SESSION_SYMBOL: Record<SessionProgress['status'], string> = {
  pending: '○',
  in_progress: '●',
  completed: '✓',
  partial: '◐',
  blocked: '✗',
  waiting: '?',
  skipped: '–',
}

export const isActive = ({ status }: SessionProgress): boolean =>
  status === 'in_progress' || status === 'waiting' || status === 'partial'

const isFailing = ({ remarks }: SessionProgress): boolean => objectionIn(remarks) === 'failing'

/** A completed session whose check fails is marked like a blocked one. */
export const markedStatus = (session: SessionProgress): SessionProgress['status'] =>
  isFailing(session) ? 'blocked' : session.status

export interface SessionState {
  text: string
  /** The same in a word or two. */
  short: string
  tone: 'good' | 'bad' | 'waiting' | 'active' | 'neutral'
}

const COMPLETED = {
  verified: { text: 'completed, and its check passed', short: 'verified', tone: 'good' },
  failing: { text: 'completed, but its check fails', short: 'check fails', tone: 'bad' },
  unverified: { text: 'completed, unverified', short: 'unverified', tone: 'waiting' },
  unchecked: { text: 'completed, unverified: it has no check', short: 'unverified', tone: 'waiting' },
} as const

export function sessionState({ status, activity, verified, remarks }: SessionProgress): SessionState {
  if (status === 'in_progress')
    return { text: activity ?? 'starting', short: activity ?? 'starting', tone: 'active' }
  if (status === 'waiting') return { text: 'waits for an answer', short: status, tone: 'waiting' }
  if (status === 'blocked')
    return { text: activity ? `blocked: ${oneLine(activity, 300)}` : status, short: status, tone: 'bad' }
  if (status !== 'completed' || verified === undefined)
    return { text: status, short: status, tone: 'neutral' }
  return COMPLETED[verified ? 'verified' : (objectionIn(remarks) ?? 'unchecked')]
}

export function countsText(
  { total, completed, blocked, skipped }: ProjectProgress['counts'],
  stress = (text: string) => text,
): string {
  const others = [blocked > 0 && stress(`${blocked} blocked`), skipped > 0 && `${skipped} skipped`]
  return [`${completed} of ${total} completed`, ...others].filter(Boolean).join(', ')
}

/** The task of a run that was given no goal, and whose plan states none. */
export const UNNAMED_TASK = 'Run the plan'
