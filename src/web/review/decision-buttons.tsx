import type { Decision } from '../../domain/run/signals.js'
import { ConfirmButton } from '../parts/confirm.js'
import { hasComments, type ReviewDraft } from './draft.js'

interface Props {
  noun: string
  draft: ReviewDraft
  isEdited: boolean
  isBusy: boolean
  /** No model reads the notes, so they cannot hold an edit. */
  isByRule: boolean
  onDecide: (decision: Decision['decision']) => void
}

export function DecisionButtons({ noun, draft, isEdited, isBusy, isByRule, onDecide }: Props) {
  const mayRevise = draft.edit ? !isByRule : hasComments(draft)
  // Whoever has written comments most likely wants them worked in first.
  const likely = mayRevise && hasComments(draft) ? 'revise' : 'approve'
  const sends = (decision: Decision['decision']) => ({
    class: decision === likely ? 'primary' : undefined,
    onClick: () => onDecide(decision),
  })
  return (
    <>
      <div class="row">
        <button type="button" disabled={isBusy} {...sends('approve')}>
          {isEdited ? 'Approve with edits' : 'Approve'}
        </button>
        <button type="button" disabled={isBusy || !mayRevise} {...sends('revise')}>
          Revise
        </button>
        <ConfirmButton
          label="Reject"
          title={`Reject this ${noun.toLowerCase()}?`}
          disabled={isBusy}
          onConfirm={() => onDecide('reject')}
        >
          The run ends for good, and does none of this.
        </ConfirmButton>
      </div>
      <p class="muted">
        Approve goes ahead with the text as shown, and passes on your comments. Revise sends them back for a
        new {noun.toLowerCase()}.
      </p>
    </>
  )
}
