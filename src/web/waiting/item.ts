/** What the things that a run waits for have in common. */
import type { RunSummary } from '../../client/index.js'

/** A run's summary or its result. Of a run that has left the inbox, only its id may be known. */
export type WaitingRun = Pick<RunSummary, 'runId' | 'open'> & Partial<RunSummary>

export interface Replier {
  isBusy: boolean
  /** Runs a request, and shows the verdict that it gives or its refusal. Both outlive the item. */
  send: (request: () => Promise<{ verdict: string }>) => void
}

export const DRAFTS = 'reply/'

export const draftsOf = (runId: string): string => `${DRAFTS}${encodeURIComponent(runId)}/`

export const runOfDraft = (key: string): string => decodeURIComponent(key.split('/')[0] ?? '')

export const questionItem = (id: string): string => `question/${id}`
export const reviewItem = (planHash: string): string => `review/${planHash}`

export const openItems = ({ open, questions = [], planHash }: WaitingRun): string[] =>
  open
    ? [
        ...questions.map(({ id }) => questionItem(id)),
        ...(planHash === undefined ? [] : [reviewItem(planHash)]),
      ]
    : []
