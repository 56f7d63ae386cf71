/** One conversation: its stored steps, and then what is happening now. */
import { useMemo, useState } from 'preact/hooks'
import type { Lineage, RunResult, TranscriptPage, TranscriptStep } from '../../client/index.js'
import { statusText } from '../../domain/run/describe.js'
import { useAction } from '../lib/use-action.js'
import { Markdown } from '../parts/markdown.js'
import { Empty, ErrorMessage, Loaded } from '../parts/states.js'
import { Composer } from './composer.js'
import { Output } from '../parts/output.js'
import type { Reply } from './live.js'
import { RewindDialog } from './rewind.js'
import { Message, Step } from './step.js'
import { useFollow } from './use-follow.js'
import type { LiveStore } from './use-run.js'
import { useTranscript } from './use-transcript.js'

interface Props {
  run: RunResult
  lineage?: Lineage
  /** With none, the run's own conversation. */
  agent?: string
  live: LiveStore
  version: unknown
}

const isStored = (reply: Reply, last: TranscriptStep | undefined): boolean =>
  last !== undefined && (last.at >= reply.since || (reply.isWhole === true && last.text === reply.text))

function Streamed({ reply: { text, isThinking, isWhole } }: { reply: Reply }) {
  return (
    <div class="step streamed">
      <div class="stack tight">
        {text && <Markdown text={text} level={3} />}
        {!isWhole && (
          <p class="muted">{isThinking ? 'Thinking…' : text ? 'Writing…' : 'Waiting for the model…'}</p>
        )}
      </div>
    </div>
  )
}

function Steps({ run, lineage, live: store, page }: Props & { page: TranscriptPage }) {
  const { runId, open, kind } = run
  const { steps, unanswered, agents } = page
  const [rewinding, setRewinding] = useState<TranscriptStep>()
  const live = store.use()
  const isRunning = run.status === 'running' || (open && run.status === 'needs_input')
  const { reply, call } = (isRunning && agents.map((path) => live.agents[path]).findLast(Boolean)) || {}
  const last = steps.at(-1)
  const since = lineage?.rewound?.since
  const onRewind = open || kind === 'research' ? undefined : setRewinding
  const stepView = (step: TranscriptStep) => (
    <Step
      key={step.id}
      {...{ runId, step, onRewind }}
      running={step === last ? call : undefined}
      isTakenBack={since !== undefined && step.at >= since}
    />
  )
  // Preact skips an element that it has seen, so streamed text does not redraw the earlier steps.
  const earlier = useMemo(() => steps.slice(0, -1).map(stepView), [steps, since, onRewind])
  const streamed = reply && !isStored(reply, last) && <Streamed reply={reply} />

  if (!last && unanswered.length === 0 && !streamed)
    return <Empty title={open ? 'No step yet' : 'No step was taken'} />
  return (
    <>
      {last && <ol class="plain-list steps">{[...earlier, stepView(last)]}</ol>}
      {!open && unanswered.length > 0 && <p class="muted">The run ended with no reply to this:</p>}
      {unanswered.map((message, index) => (
        <Message key={index} message={message} />
      ))}
      {streamed}
      {isRunning && live.retry && <p class="callout waiting">{live.retry}</p>}
      {rewinding && <RewindDialog run={run} step={rewinding} onClose={() => setRewinding(undefined)} />}
    </>
  )
}

function goToTop(): void {
  document.querySelector('main')?.focus()
  scrollTo(0, 0)
}

/** The end of a long conversation is far from the header, which says this too. */
const WaitsHint = ({ run }: { run: RunResult }) => (
  <p class="callout waiting row spread">
    This run waits for you: {statusText(run)}.
    <button type="button" onClick={goToTop}>
      Go to the top
    </button>
  </p>
)

export function Conversation(props: Props) {
  const { run, lineage, agent, version } = props
  const { transcript, readEarlier } = useTranscript(run.runId, agent, version)
  const loading = useAction()
  const section = useFollow(run.open)
  const { earlier, steps = [] } = transcript.value ?? {}
  const isLong = steps.length > 8
  const isOwn = agent === undefined
  return (
    <section ref={section} class="stack conversation" aria-label="Conversation">
      <h2 class={isOwn ? 'visually-hidden' : undefined}>Conversation{isOwn ? '' : ` of ${agent}`}</h2>
      {isLong && (
        <div class="row spread">
          {earlier && (
            <button type="button" onClick={() => loading.run(() => readEarlier(earlier))}>
              Show earlier steps
            </button>
          )}
          <button
            type="button"
            class="quiet"
            onClick={() => scrollTo(0, document.documentElement.scrollHeight)}
          >
            Go to the latest
          </button>
        </div>
      )}
      <ErrorMessage error={loading.error} />
      <Loaded resource={transcript}>{(page) => <Steps {...props} page={page} />}</Loaded>
      {isOwn && run.output && (
        <div class="stack tight">
          <h3>Output</h3>
          <Output text={JSON.stringify(run.output, null, 2)} />
        </div>
      )}
      {isLong && run.open && run.status !== 'running' && <WaitsHint run={run} />}
      {isOwn && <Composer run={run} continuedIn={lineage?.continuedIn} page={transcript.value} />}
    </section>
  )
}
