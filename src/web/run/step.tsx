import type { TranscriptMessage, TranscriptStep } from '../../client/index.js'
import { spendText } from '../../domain/run/describe.js'
import { oneLine } from '../../domain/text.js'
import { Markdown } from '../parts/markdown.js'
import { Call } from './call.js'
import { Fold } from './fold.js'
import { Output } from '../parts/output.js'
import type { Activity } from './live.js'
import { Check } from './outcome.js'

export function Message({ message: { isUsers, text, images } }: { message: TranscriptMessage }) {
  const attached = images.length > 0 && <p class="muted">Images: {images.join(', ')}</p>
  if (isUsers)
    return (
      <div class="message">
        <p class="label">You</p>
        <p class="as-typed">{text}</p>
        {attached}
      </div>
    )
  return (
    <Fold summary={<span class="fold-note">Told to the agent: {oneLine(text, 160)}</span>}>
      <Output text={text} />
      {attached}
    </Fold>
  )
}

interface Props {
  runId: string
  step: TranscriptStep
  running?: Activity['call']
  isTakenBack: boolean
  onRewind?: (step: TranscriptStep) => void
}

export function Step({ runId, step, running, isTakenBack, onRewind }: Props) {
  const { agent, at, model, usage, messages, isCompaction, reasoning, text, calls, checks } = step
  const time = new Date(at)
  return (
    <li class="stack tight">
      {messages.map((message, index) => (
        <Message key={index} message={message} />
      ))}
      <div class={`step ${isTakenBack ? 'taken-back' : ''}`}>
        <div class="stack tight">
          {isCompaction && <p class="muted">The conversation was compacted to fit the model’s window.</p>}
          {reasoning && (
            <Fold summary={<span class="fold-note">Thinking</span>}>
              <Output text={reasoning} />
            </Fold>
          )}
          {text && <Markdown text={text} level={3} />}
          {!isCompaction && !text && calls.length === 0 && <p class="muted">The reply was empty.</p>}
          {calls.map((call) => (
            <Call
              key={call.callId}
              runId={runId}
              call={call}
              running={running?.id === call.callId ? running : undefined}
            />
          ))}
          {checks.map((check) => (
            <Check key={check.command} check={check} />
          ))}
        </div>
        <p class="step-facts">
          {isTakenBack && <b>taken back</b>}
          <time dateTime={at} title={`${time.toLocaleString()} · ${agent} · ${model} · ${spendText(usage)}`}>
            {time.toLocaleTimeString('en-GB')}
          </time>
          {onRewind && !isCompaction && (
            <button
              type="button"
              class="quiet"
              aria-label="Rewind to before this step"
              onClick={() => onRewind(step)}
            >
              Rewind
            </button>
          )}
        </p>
      </div>
    </li>
  )
}
