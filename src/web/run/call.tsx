import { Fragment } from 'preact'
import type { TranscriptCall, WholeCall } from '../../client/index.js'
import { DiffView } from '../diff/index.js'
import { runPath } from '../lib/api.js'
import { useResource } from '../lib/use-resource.js'
import { Loaded } from '../parts/states.js'
import { Fold, Mark, type State } from './fold.js'
import { Output } from '../parts/output.js'
import { agentLink } from './links.js'
import type { Activity } from './live.js'

/** The tool's module is not imported for this, since it would bring its schema into the page. */
const ASK_USER = '__ask_user__'

function Whole({ runId, call: { callId, name, result } }: { runId: string; call: TranscriptCall }) {
  const whole = useResource<WholeCall>(runPath(runId, `/calls/${callId}`), { version: result?.excerpt })
  return (
    <Loaded resource={whole}>
      {({ input, output: stored, images, patch }) => {
        const output = result?.whole ?? stored
        return (
          <>
            <p class="label">Input of {name}</p>
            <dl class="stack tight">
              {Object.entries(input).map(([field, value]) => (
                <Fragment key={field}>
                  <dt class="muted">{field}</dt>
                  <dd>
                    <Output text={typeof value === 'string' ? value : JSON.stringify(value, null, 2)} />
                  </dd>
                </Fragment>
              ))}
            </dl>
            <p class="label">{output === undefined ? 'No result' : 'Result'}</p>
            {output !== undefined && <Output text={output} />}
            {images.length > 0 && <p class="muted">Images: {images.join(', ')}</p>}
            {patch && <DiffView patch={patch} />}
          </>
        )
      }}
    </Loaded>
  )
}

interface Props {
  runId: string
  call: TranscriptCall
  /** Set while the call is running. */
  running?: Activity['call']
}

export function Call({ runId, call, running }: Props) {
  const { name, summary, result, subAgent } = call
  const state: State = result ? (result.isError ? 'failed' : 'done') : running ? 'running' : 'no result'
  const answer = name === ASK_USER && !result?.isError ? result?.whole : undefined
  const title = (
    <>
      <Mark state={state} />
      <span class="fold-title">{summary}</span>
      <span class="fold-note">{!answer && result?.excerpt}</span>
    </>
  )
  return (
    <>
      <Fold summary={title}>
        <Whole runId={runId} call={call} />
      </Fold>
      {!result && running?.output && <Output text={running.output} showsEnd />}
      {answer && <p class="message as-typed">{answer}</p>}
      {subAgent && (
        <p class="muted sub-agent">
          <a href={agentLink(runId, subAgent)}>Conversation of {subAgent}</a>
        </p>
      )}
    </>
  )
}
