/** What a person was writing when its question or review was settled elsewhere. */
import { paragraphs } from '../../domain/text.js'
import { useDraft } from '../lib/use-draft.js'
import { notesOf, NO_DRAFT, type ReviewDraft } from '../review/draft.js'
import { draftsOf, reviewItem, type WaitingRun } from './item.js'
import { answerOf, type PartDraft } from './question.js'

export function Unsent({ run: { runId, planHash }, item }: { run: WaitingRun; item: string }) {
  const [draft, setDraft] = useDraft<PartDraft[] | ReviewDraft>(draftsOf(runId) + item, [])
  const [current, setCurrent] = useDraft(draftsOf(runId) + reviewItem(planHash ?? ''), NO_DRAFT)
  const isAnswer = Array.isArray(draft)
  const text = isAnswer ? paragraphs(...draft.map(answerOf)) : notesOf(draft)
  function carryOver(): void {
    setCurrent({ ...current, general: paragraphs(current.general, text) })
    setDraft(undefined)
  }
  return (
    <div class="stack tight" role="group" aria-label="Unsent text">
      <p class="callout waiting" role="status">
        {isAnswer ? 'The question that you were answering' : 'The review that you were writing'} is no longer
        open. What you wrote is kept here.
      </p>
      {text && <pre>{text}</pre>}
      <div class="row">
        {!isAnswer && planHash !== undefined && (
          <button type="button" onClick={carryOver}>
            Use it for the new revision
          </button>
        )}
        <button type="button" class="quiet" onClick={() => setDraft(undefined)}>
          Discard it
        </button>
      </div>
    </div>
  )
}
