import { useEffect } from 'preact/hooks'
import type { RunResult, TranscriptPage } from '../../client/index.js'
import { linkTo } from '../lib/router.js'
import { useAction } from '../lib/use-action.js'
import { useDraft } from '../lib/use-draft.js'
import { ErrorMessage } from '../parts/states.js'
import { useSend, useSentNotes, type SentNote } from './use-send.js'

const isShown = ({ text, after }: SentNote, { steps, unanswered }: TranscriptPage): boolean =>
  [...steps.filter(({ at }) => at > after).flatMap(({ messages }) => messages), ...unanswered].some(
    (message) => message.text.includes(text.trim()),
  )

/** The notes that were sent from this browser, until the conversation shows them. */
function SentNotes({ run: { runId, open }, page }: { run: RunResult; page: TranscriptPage }) {
  const [notes, setNotes] = useSentNotes(runId)
  // A note may have been read in steps that are not loaded. An ended run's transcript has all of them.
  const mayBeEarlier = ({ after }: SentNote) =>
    page.earlier !== undefined && (page.steps[0]?.at ?? '') > after
  const unread = open ? notes.filter((note) => !isShown(note, page) && !mayBeEarlier(note)) : []
  useEffect(() => {
    if (unread.length < notes.length) setNotes(unread)
  })
  return unread.map(({ text }, index) => (
    <div key={index} class="message" role="status">
      <p class="label">You · sent, and the agent reads it on its next turn</p>
      <p class="as-typed">{text}</p>
    </div>
  ))
}

interface Props {
  run: RunResult
  continuedIn?: string
  page?: TranscriptPage
}

export function Composer({ run, continuedIn, page }: Props) {
  const [text, setText] = useDraft(`message.${run.runId}`, '')
  const action = useAction()
  const send = useSend(run)
  const needsReply = run.status === 'needs_input'
  const canSend = text.trim() !== '' && !needsReply && !action.isBusy
  function submit(event: Event): void {
    event.preventDefault()
    if (canSend) action.run(() => send(text, page?.steps.at(-1)?.at).then(() => setText(undefined)))
  }
  const noun = run.open ? 'note' : 'follow-up'
  const hint = run.open
    ? 'The agent reads it on its next turn.'
    : 'It starts a new run that goes on with this conversation.'

  return (
    <>
      {page && <SentNotes run={run} page={page} />}
      {continuedIn && (
        <p class="callout">
          This conversation goes on in <a href={linkTo('runs', continuedIn)}>{continuedIn}</a>.
        </p>
      )}
      {(text !== '' || (!continuedIn && !needsReply)) && (
        <form class="stack tight" onSubmit={submit}>
          <textarea
            rows={2}
            aria-label={`Your ${noun}`}
            placeholder={`Write a ${noun}…`}
            value={text}
            readOnly={action.isBusy}
            onInput={(event) => setText(event.currentTarget.value)}
            onKeyDown={(event) => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && submit(event)}
          />
          <ErrorMessage error={action.error} />
          <div class="row spread">
            <p class="muted">{needsReply ? 'The run waits for your reply above. Reply first.' : hint}</p>
            <button class="primary" disabled={!canSend}>
              Send {noun}
            </button>
          </div>
        </form>
      )}
    </>
  )
}
