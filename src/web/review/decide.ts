import type { Review } from '../../client/index.js'
import { takesEdits } from '../../domain/run/describe.js'
import { hasSameEdits } from '../../domain/run/edits.js'
import type { RunKind } from '../../domain/run/input.js'
import type { Decision } from '../../domain/run/signals.js'
import { get, post, runPath } from '../lib/api.js'
import { notesOf, type ReviewDraft } from './draft.js'

export const reviewPath = (runId: string): string => runPath(runId, '/review')

/** The plan with any edit that is saved in its file. */
export const savedText = ({ plan, savedEdit }: Review): string => savedEdit?.text ?? plan.text

/** An approval includes the plan's files, so those must still be what was shown. */
async function requireUnchanged(runId: string, shown: Review): Promise<void> {
  const { review: now } = await get<{ review?: Review }>(reviewPath(runId))
  if (now?.plan.hash === shown.plan.hash && !hasSameEdits(now, shown))
    throw new Error('Nothing was approved: the plan’s file has changed since it was shown. Read it again.')
}

function payloadOf(decision: Decision['decision'], kind: RunKind, review: Review, draft: ReviewDraft) {
  if (decision !== 'approve') return { notes: notesOf(draft) }
  // With no text, the client would fill in whatever the plan's file holds by then.
  const unedited = takesEdits(kind) ? savedText(review) : undefined
  return { notes: notesOf({ ...draft, edit: undefined }), plan: draft.edit?.to ?? unedited }
}

/** Names the plan that is shown, so that the run refuses a decision on one that has been settled or replaced. */
export async function decide(
  { runId, kind }: { runId: string; kind: RunKind },
  decision: Decision['decision'],
  review: Review,
  draft: ReviewDraft,
): Promise<{ verdict: string }> {
  if (decision === 'approve') await requireUnchanged(runId, review)
  const payload = { decision, planHash: review.plan.hash, ...payloadOf(decision, kind, review, draft) }
  return post(`${reviewPath(runId)}?toolCalls=false`, payload)
}
