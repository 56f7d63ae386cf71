import type { Memo } from './memo.js'

export interface MemoChange {
  queue: string
  before: Partial<Memo>
  after: Partial<Memo>
}

/**
 * Whether these unhandled requests mean that a run with no worker should get one. A note does not: the run that it
 * was left for may have been paused with Ctrl-C. Nor does a start, except on a queue of `serve`, as by a Schedule.
 */
export function asksForWorker(
  { status }: Pick<Memo, 'status'>,
  requests: string[],
  isOnServeQueue: boolean,
): boolean {
  const replies = status === 'needs_input' ? ['askUser', 'reviewPlan'] : []
  const calls = ['resume', 'continueResearch', 'cancel', ...replies, ...(isOnServeQueue ? ['start'] : [])]
  return requests.some((name) => calls.includes(name))
}

/** Whether a person has just replied to the run or resumed it. The end of a wake's timer is nobody's request. */
export function isCarriedOn({ before, after }: MemoChange): boolean {
  const isOpen = (id: string) => after.questions?.some((question) => question.id === id)
  return (
    before.questions?.some(({ id }) => !isOpen(id)) === true ||
    (before.planHash !== undefined && after.planHash !== before.planHash) ||
    (before.interrupted !== undefined && before.wakeAt === undefined && after.interrupted === undefined)
  )
}
