/** Derives notifications from changes to a run's memo. */
import type { Memo } from './memo.js'

export interface Notification {
  event: 'question' | 'review' | 'parked' | 'ended'
  /** Distinguishes notifications of the same `event` that are open at the same time. */
  id: string
  message: string
}

// A parked run is `interrupted` too, but has a `next` command.
const hasEnded = ({ status, next }: Partial<Memo>): boolean =>
  status === 'complete' || status === 'failed' || (status === 'interrupted' && next === undefined)

/** A run that wakes by itself notifies when it first parks, and again only when it gives up. */
function parkedNotifications({ interrupted, wakeAt }: Partial<Memo>): Notification[] {
  // Whoever paused the run knows already.
  if (!interrupted || interrupted.reason === 'paused') return []
  const { reason, message, wakes } = interrupted
  if (wakes === undefined) return [{ event: 'parked', id: reason, message }]
  return wakeAt === undefined ? [{ event: 'parked', id: `${reason}, given up`, message }] : []
}

function notificationsIn(memo: Partial<Memo>): Notification[] {
  const { questions = [], planHash, interrupted, error } = memo
  const end = memo.verified === false ? 'The run has ended, and a check fails.' : 'The run is complete.'
  if (hasEnded(memo)) return [{ event: 'ended', id: '', message: error ?? interrupted?.message ?? end }]
  const notifications = questions.map(({ id, questions: parts }): Notification => {
    return { event: 'question', id, message: parts.map(({ question }) => question).join(' ') }
  })
  if (planHash !== undefined)
    notifications.push({ event: 'review', id: planHash, message: `Plan ${planHash} waits for review.` })
  return [...notifications, ...parkedNotifications(memo)]
}

/** The notifications that are new in `after`. */
export function notificationsBetween(before: Partial<Memo>, after: Partial<Memo>): Notification[] {
  const known = notificationsIn(before)
  return notificationsIn(after).filter(
    ({ event, id }) => !known.some((old) => old.event === event && old.id === id),
  )
}
