/** The contents of state.md before and after a plan's review. */
import { oneLine } from '../../text.js'

const AWAITS_REVIEW = 'plan awaits review'

export const goalLine = (goal: string): string => oneLine(goal, 200)

export const stateAtReview = (goal: string) =>
  ({ mode: 'waiting', lastAction: `${AWAITS_REVIEW}: ${goalLine(goal)}` }) as const

export const stateOnApproval = (goal: string) =>
  ({ mode: 'idle', lastAction: `created plan for ${goalLine(goal)}` }) as const

/** Ignores the mode, since a question also sets it to `waiting`, and a stop sets it to `idle` without an approval. */
export const awaitsReview = ({ lastAction = '' }: { lastAction?: string }): boolean =>
  lastAction.toLowerCase().startsWith(AWAITS_REVIEW)
