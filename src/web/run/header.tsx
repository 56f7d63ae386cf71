import { useState } from 'preact/hooks'
import type { Lineage, RunResult } from '../../client/index.js'
import { describeCaps, runUsageText, whoWorks } from '../../domain/run/describe.js'
import { post, runPath } from '../lib/api.js'
import { KIND_NAMES } from '../lib/format.js'
import { linkTo } from '../lib/router.js'
import { useAction } from '../lib/use-action.js'
import { StatusBadge, Time } from '../parts/badge.js'
import { ErrorMessage } from '../parts/states.js'
import { Dialog } from '../parts/dialog.js'

function ConfirmCancel({ runId, onClose }: { runId: string; onClose: () => void }) {
  const action = useAction()
  const cancel = () => action.run(() => post(runPath(runId, '/cancel')).then(onClose))
  return (
    <Dialog title="Cancel this run?" onClose={onClose}>
      <p>It ends for good, and cannot be resumed. What it has changed so far stays as it is.</p>
      <ErrorMessage error={action.error} />
      <div class="row">
        <button type="button" onClick={onClose}>
          Keep it
        </button>
        <button type="button" class="danger" disabled={action.isBusy} onClick={cancel}>
          Cancel the run
        </button>
      </div>
    </Dialog>
  )
}

/** `Waiting` resumes a run, since it also takes the settings that a parked one needs. */
function Controls({ run: { runId, status, wakeAt } }: { run: RunResult }) {
  const [isCancelling, setIsCancelling] = useState(false)
  const action = useAction()
  const pause = () => action.run(() => post(runPath(runId, '/pause')))
  return (
    <div class="row">
      <ErrorMessage error={action.error} />
      {(status === 'running' || wakeAt !== undefined) && (
        <button type="button" disabled={action.isBusy} onClick={pause}>
          Pause
        </button>
      )}
      <button type="button" class="danger" onClick={() => setIsCancelling(true)}>
        Cancel…
      </button>
      {isCancelling && <ConfirmCancel runId={runId} onClose={() => setIsCancelling(false)} />}
    </div>
  )
}

const runLink = (runId: string | undefined) => runId && <a href={linkTo('runs', runId)}>{runId}</a>

function Facts({ run, lineage }: { run: RunResult; lineage?: Lineage }) {
  const facts = {
    Folder: run.workspace,
    Host: run.host,
    ...whoWorks(run),
    Spent: runUsageText(run),
    Cap: describeCaps(run),
    Follows: runLink(run.follows),
    'Forked from': runLink(lineage?.forkedFrom),
    'Continued in': runLink(lineage?.continuedIn),
    History: run.url && (
      <a href={run.url} target="_blank" rel="noopener noreferrer">
        Temporal UI
      </a>
    ),
  }
  return (
    <dl class="run-facts muted">
      {Object.entries(facts)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  )
}

export function Header({ run, lineage }: { run: RunResult; lineage?: Lineage }) {
  return (
    <div class="stack tight">
      <div class="run-title">
        <h1 class={run.task.length > 100 ? 'long' : undefined}>{run.task || run.runId}</h1>
        {run.open && <Controls run={run} />}
      </div>
      <p class="row">
        <span role="status">
          <StatusBadge run={run} />
        </span>
        <span class="muted">
          {KIND_NAMES[run.kind]} · {run.runId} · started <Time at={run.startedAt} />
        </span>
      </p>
      <Facts run={run} lineage={lineage} />
    </div>
  )
}
