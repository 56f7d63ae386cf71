import { useLayoutEffect, useRef } from 'preact/hooks'
import { clip } from '../../domain/text.js'
import type { Comment, ReviewDraft } from './draft.js'

interface Props {
  draft: ReviewDraft
  onChange: (draft: ReviewDraft) => void
  hint: string
}

export function Comments({ draft, onChange, hint }: Props) {
  const { comments, general } = draft
  const setComments = (changed: Comment[]) => onChange({ ...draft, comments: changed })
  const list = useRef<HTMLDivElement>(null)
  const shown = useRef(comments.length)
  // A new comment takes the focus. After a removal the general comment does, as the button is gone.
  useLayoutEffect(() => {
    const index = comments.length > shown.current ? comments.length - 1 : comments.length
    if (comments.length !== shown.current) list.current?.querySelectorAll('textarea')[index]?.focus()
    shown.current = comments.length
  }, [comments.length])
  return (
    <div class="stack" ref={list}>
      {comments.map((comment, index) => (
        <div class="stack tight">
          <div class="quoted">
            <blockquote>{clip(comment.quote, 160)}</blockquote>
            <button
              type="button"
              class="quiet"
              aria-label={`Remove the comment on “${clip(comment.quote, 60)}”`}
              onClick={() => setComments(comments.toSpliced(index, 1))}
            >
              Remove
            </button>
          </div>
          <textarea
            rows={2}
            aria-label={`Comment on “${clip(comment.quote, 60)}”`}
            value={comment.text}
            onInput={({ currentTarget }) =>
              setComments(comments.with(index, { ...comment, text: currentTarget.value }))
            }
          />
        </div>
      ))}
      <label class="stack tight">
        General comment
        <textarea
          rows={3}
          placeholder={hint}
          value={general}
          onInput={({ currentTarget }) => onChange({ ...draft, general: currentTarget.value })}
        />
      </label>
    </div>
  )
}
