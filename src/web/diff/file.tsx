import { Fragment } from 'preact'
import { useRef, useState } from 'preact/hooks'
import { clip, count } from '../../domain/text.js'
import { Badge } from '../parts/badge.js'
import { CommentBox, type Comments } from './comment-box.js'
import { describePlace, newComment, placeOf } from './comments.js'
import type { FileDiff, Line } from './files.js'

/** A browser takes seconds over tens of thousands of rows, or over one minified line. */
export const LINES_AT_A_TIME = 500
const MAX_LINE_CHARS = 2000

const SIGNS = { added: '+', removed: '−', same: '' }
const MOVES: Record<string, number> = { ArrowDown: 1, ArrowUp: -1, PageDown: 20, PageUp: -20 }

function Code({ line: { text, lacksNewline } }: { line: Line }) {
  const [isWhole, setIsWhole] = useState(text.length <= MAX_LINE_CHARS)
  return (
    <span class="diff-code">
      {isWhole ? text : clip(text, MAX_LINE_CHARS)}
      {!isWhole && (
        <button type="button" class="quiet" onClick={() => setIsWhole(true)}>
          Show all {count(text.length, 'character')}
        </button>
      )}
      {lacksNewline && <i class="diff-note"> no newline at the end</i>}
    </span>
  )
}

/** A file's lines are one stop of the Tab key, and the arrow keys move among them. */
function Lines({ file: { path, lines }, comments }: { file: FileDiff; comments?: Comments }) {
  const [asked, setAsked] = useState(LINES_AT_A_TIME)
  const [current, setCurrent] = useState(0)
  const list = useRef<HTMLDivElement>(null)
  const commentOn = (line: Line) => comments?.byPlace.get(placeOf({ path, line }))
  const hasComments = [...(comments?.byPlace.values() ?? [])].some((comment) => comment.path === path)
  const shown = lines.slice(0, Math.max(asked, hasComments ? lines.findLastIndex(commentOn) + 1 : 0))
  const hidden = lines.length - shown.length
  const focusLine = (index: number) =>
    list.current?.querySelectorAll<HTMLElement>('.diff-number')[index]?.focus()

  function move(event: KeyboardEvent, from: number): void {
    const by = MOVES[event.key]
    if (by === undefined) return
    event.preventDefault()
    focusLine(Math.min(Math.max(from + by, 0), shown.length - 1))
  }

  return (
    <div class="diff-lines" ref={list}>
      {shown.map((line, index) => {
        const comment = hasComments && commentOn(line)
        return (
          <Fragment key={index}>
            {line.startsHunk && index > 0 && <div class="diff-gap">⋯</div>}
            <div class={`diff-line ${line.kind}`}>
              {comments ? (
                <button
                  type="button"
                  class="diff-number"
                  aria-label={`Comment on ${describePlace({ path, line })}`}
                  tabIndex={index === Math.min(current, shown.length - 1) ? 0 : -1}
                  onFocus={() => setCurrent(index)}
                  onKeyDown={(event) => move(event, index)}
                  onClick={() => comments.open(newComment(path, line))}
                >
                  {line.number}
                </button>
              ) : (
                <span class="diff-number">{line.number}</span>
              )}
              <span class="diff-sign">{SIGNS[line.kind]}</span>
              <Code line={line} />
            </div>
            {comments && comment && (
              <CommentBox
                comment={comment}
                comments={comments}
                focus={comments.focus?.place === placeOf(comment) ? comments.focus : undefined}
                onLeave={() => focusLine(index)}
              />
            )}
          </Fragment>
        )
      })}
      {hidden > 0 && (
        <button type="button" class="quiet" onClick={() => setAsked(shown.length + LINES_AT_A_TIME)}>
          Show more ({count(hidden, 'line')} left)
        </button>
      )}
    </div>
  )
}

/** For a file that has no line to comment on. */
function NoLines({ file: { path, marks }, comments }: { file: FileDiff; comments?: Comments }) {
  const place = placeOf({ path })
  const comment = comments?.byPlace.get(place)
  return (
    <>
      <p class="diff-empty row spread muted">
        {marks.includes('binary') ? 'A binary file’s content is not shown.' : 'No line changed.'}
        {comments && (
          <button type="button" class="quiet" onClick={() => comments.open(newComment(path))}>
            Comment<span class="visually-hidden"> on {path}</span>
          </button>
        )}
      </p>
      {comments && comment && (
        <CommentBox
          comment={comment}
          comments={comments}
          focus={comments.focus?.place === place ? comments.focus : undefined}
        />
      )}
    </>
  )
}

interface Props {
  file: FileDiff
  startsOpen: boolean
  comments?: Comments
}

export function FileView({ file, startsOpen, comments }: Props) {
  const [isOpen, setIsOpen] = useState(startsOpen)
  const amount = (kind: Line['kind']) => {
    const { length } = file.lines.filter((line) => line.kind === kind)
    return length > 0 && <span class={kind}>{SIGNS[kind] + length.toLocaleString('en-US')}</span>
  }
  const Body = file.lines.length > 0 ? Lines : NoLines
  return (
    <details class="diff-file" open={isOpen} onToggle={(event) => setIsOpen(event.currentTarget.open)}>
      <summary>
        <span class="diff-path">{file.path}</span>{' '}
        <span class="diff-facts">
          {file.marks.map((mark) => (
            <Badge key={mark} tone="neutral">
              {mark}
            </Badge>
          ))}{' '}
          {amount('added')} {amount('removed')}
        </span>
      </summary>
      {isOpen && <Body file={file} comments={comments} />}
    </details>
  )
}
