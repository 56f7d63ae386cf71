/** What a person who has walked away should hear of a run. */
import type { Memo } from './memo.js'

export interface Notification {
  event: 'question' | 'review' | 'parked' | 'ended'
  /** Tells this matter from others of its kind that are open at the same time. */
  id: string
  message: string
}

// A parked run is `interrupted` too, but has a way on.
const hasEnded = ({ status, next }: Partial<Memo>): boolean =>
  status === 'complete' || status === 'failed' || (status === 'interrupted' && next === undefined)

function mattersIn(memo: Partial<Memo>): Notification[] {
  const { questions = [], planHash, interrupted, error } = memo
  if (hasEnded(memo))
    return [{ event: 'ended', id: '', message: error ?? interrupted?.message ?? 'The run is complete.' }]
  const matters = questions.map(({ id, questions: parts }): Notification => {
    return { event: 'question', id, message: parts.map(({ question }) => question).join(' ') }
  })
  if (planHash !== undefined)
    matters.push({ event: 'review', id: planHash, message: `Plan ${planHash} waits for review.` })
  // Whoever paused the run knows already.
  if (interrupted && interrupted.reason !== 'paused')
    matters.push({ event: 'parked', id: interrupted.reason, message: interrupted.message })
  return matters
}

/** The matters that arose between two states of a run's memo. */
export function notificationsBetween(before: Partial<Memo>, after: Partial<Memo>): Notification[] {
  const known = mattersIn(before)
  return mattersIn(after).filter(
    ({ event, id }) => !known.some((old) => old.event === event && old.id === id),
  )
}
