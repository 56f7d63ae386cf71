/** A unified diff, file by file. With `onSend`, its lines take comments, which are sent together. */
import './diff.css'
import { useMemo, useState } from 'preact/hooks'
import { count } from '../../domain/text.js'
import { useAction } from '../lib/use-action.js'
import { useDraft } from '../lib/use-draft.js'
import { ErrorMessage } from '../parts/states.js'
import { CommentBox, type Comments } from './comment-box.js'
import { describePlace, messageOf, placeOf, type Comment } from './comments.js'
import { FileView, LINES_AT_A_TIME } from './file.js'
import { filesOf, type FileDiff } from './files.js'

/** Files start folded once those before them show this many lines. */
const MAX_OPEN_LINES = 1500

function Files({ files, comments }: { files: FileDiff[]; comments?: Comments }) {
  const commented = new Set([...(comments?.byPlace.values() ?? [])].map(({ path }) => path))
  let linesBefore = 0
  return files.map((file) => {
    const fits = linesBefore < MAX_OPEN_LINES && file.lines.length <= LINES_AT_A_TIME
    if (fits) linesBefore += file.lines.length + 1
    // A file that becomes a link is in the patch twice.
    const key = `${file.path} ${file.marks.join()}`
    return (
      <FileView key={key} file={file} startsOpen={fits || commented.has(file.path)} comments={comments} />
    )
  })
}

function isOnDiff(files: FileDiff[], comment: Comment): boolean {
  const { path, line } = comment
  const isAt = ({ lines }: FileDiff) =>
    line
      ? lines.some(
          (each) => each.number === line.number && placeOf({ path, line: each }) === placeOf(comment),
        )
      : lines.length === 0
  return files.some((file) => file.path === path && isAt(file))
}

interface Props {
  patch: string
  /** Names the draft in which unsent comments are kept. */
  draftKey?: string
  /** The comments are kept if it throws. */
  onSend?: (text: string) => Promise<unknown>
  /** What the comments are sent as, such as `a note`. */
  sentAs?: string
}

function Commented({ files, draftKey = '', onSend, sentAs }: Omit<Props, 'patch'> & { files: FileDiff[] }) {
  const [drafts, setDrafts] = useDraft<Comment[]>(`diff.${draftKey}`, [])
  const [focus, setFocus] = useState<Comments['focus']>()
  const sending = useAction()
  const byPlace = new Map(drafts.map((comment) => [placeOf(comment), comment]))
  const without = (comment: Comment) => drafts.filter((each) => placeOf(each) !== placeOf(comment))
  const comments: Comments = {
    byPlace,
    focus,
    open(comment) {
      if (!byPlace.has(placeOf(comment))) setDrafts([...drafts, comment])
      setFocus({ place: placeOf(comment) })
    },
    change: (comment) => setDrafts([...new Map(byPlace).set(placeOf(comment), comment).values()]),
    remove: (comment) => setDrafts(without(comment)),
  }
  const written = drafts.filter(({ text }) => text.trim() !== '')
  const outdated = drafts.filter((comment) => !isOnDiff(files, comment))
  async function send(): Promise<void> {
    await onSend?.(messageOf(written))
    setDrafts(undefined)
  }

  if (files.length === 0 && drafts.length === 0) return null
  return (
    // Nothing can be typed while the comments are on their way, since they are cleared afterwards.
    <fieldset class="stack" disabled={sending.isBusy} aria-label="Changes and your comments">
      <div class={`stack tight diff-send ${written.length > 0 ? 'has-comments' : ''}`}>
        <ErrorMessage error={sending.error} />
        <div class="row spread">
          <p class="muted">
            {written.length > 0
              ? `Kept here until sent${sentAs ? `, as ${sentAs}` : ''}.`
              : 'Choose a line’s number to comment on it. The arrow keys move between lines.'}
          </p>
          <button
            type="button"
            class="primary"
            disabled={written.length === 0}
            onClick={() => sending.run(send)}
          >
            Send {written.length > 0 ? count(written.length, 'comment') : 'comments'}
          </button>
        </div>
      </div>
      <Files files={files} comments={comments} />
      {outdated.map((comment) => (
        <div class="diff-file" key={placeOf(comment)}>
          <p class="diff-empty muted">
            {describePlace(comment)} has changed since you wrote this.{' '}
            {comment.line && (
              <>
                It was <code>{comment.line.text}</code>
              </>
            )}
          </p>
          <CommentBox comment={comment} comments={comments} />
        </div>
      ))}
    </fieldset>
  )
}

export function DiffView({ patch, ...rest }: Props) {
  const files = useMemo(() => filesOf(patch), [patch])
  if (!files) return <pre>{patch}</pre>
  if (rest.onSend) return <Commented files={files} {...rest} />
  return (
    <div class="stack">
      <Files files={files} />
    </div>
  )
}
