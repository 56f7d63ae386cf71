import { useLayoutEffect, useRef } from 'preact/hooks'
import { describePlace, type Comment } from './comments.js'

/** The draft comments of one diff. */
export interface Comments {
  byPlace: Map<string, Comment>
  /** The place whose box should take the focus. A new object asks again. */
  focus?: { place: string }
  open: (comment: Comment) => void
  change: (comment: Comment) => void
  remove: (comment: Comment) => void
}

interface Props {
  comment: Comment
  comments: Comments
  focus?: object
  /** Returns the focus to where the comment was opened. */
  onLeave?: () => void
}

export function CommentBox({ comment, comments, focus, onLeave }: Props) {
  const box = useRef<HTMLTextAreaElement>(null)
  useLayoutEffect(() => focus && box.current?.focus(), [focus])
  const remove = () => {
    comments.remove(comment)
    onLeave?.()
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== 'Escape') return
    if (comment.text.trim() === '') remove()
    else onLeave?.()
  }
  return (
    <div class="diff-comment">
      <textarea
        ref={box}
        rows={2}
        aria-label={`Comment on ${describePlace(comment)}`}
        placeholder="What should change here?"
        value={comment.text}
        onInput={(event) => comments.change({ ...comment, text: event.currentTarget.value })}
        onKeyDown={onKeyDown}
      />
      <button type="button" class="quiet" onClick={remove}>
        Remove
      </button>
    </div>
  )
}
