import { useId } from 'preact/hooks'
import type { RunSummary } from '../../client/index.js'
import { post, runPath } from '../lib/api.js'
import { linkTo } from '../lib/router.js'
import { Badge, StatusBadge } from '../parts/badge.js'
import { ConfirmButton } from '../parts/confirm.js'
import { RunFacts } from '../runs/facts.js'
import { Waiting } from '../waiting/index.js'

interface Props {
  runId: string
  /** Unknown for a run that had stopped waiting before the inbox was opened. */
  run?: RunSummary
  waits: boolean
}

export function Card({ runId, run, waits }: Props) {
  const title = useId()
  const waiting = waits ? run : undefined
  const cancel = () => post(runPath(runId, '/cancel')).then(() => ({ verdict: 'Cancelled.' }))
  return (
    <article class={`card stack ${waits ? '' : 'settled'}`} aria-labelledby={title}>
      <div class="run-line">
        <h2 id={title}>
          <a href={linkTo('runs', runId)}>{run?.task || runId}</a>
        </h2>
        {waiting ? <StatusBadge run={waiting} /> : <Badge tone="neutral">no longer waits</Badge>}
        {run && <RunFacts run={run} />}
      </div>
      <Waiting run={waiting ?? { runId, open: false }} inList>
        {({ isBusy, send }) =>
          waits && (
            <div class="cancel">
              <ConfirmButton
                label="Cancel the run"
                title="Cancel this run?"
                disabled={isBusy}
                onConfirm={() => send(cancel)}
              >
                It ends for good, and cannot be resumed. What it has changed so far stays as it is.
              </ConfirmButton>
            </div>
          )
        }
      </Waiting>
    </article>
  )
}
