import type { Memo } from './memo.js'

/**
 * Whether these unhandled requests mean that a run with no worker should get one. A note does not: the run that it
 * was left for may have been paused with Ctrl-C. Nor does a start, except on a queue of `serve`, as by a Schedule.
 */
export function isCalledOn(
  { status }: Pick<Memo, 'status'>,
  requests: string[],
  isOnServeQueue: boolean,
): boolean {
  const replies = status === 'needs_input' ? ['askUser', 'reviewPlan'] : []
  const calls = ['resume', 'continueResearch', 'cancel', ...replies, ...(isOnServeQueue ? ['start'] : [])]
  return requests.some((name) => calls.includes(name))
}
