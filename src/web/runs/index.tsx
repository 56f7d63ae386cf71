/** The list of runs. */
import { useState } from 'preact/hooks'
import type { RunList } from '../../client/index.js'
import { linkTo } from '../lib/router.js'
import { useDraft } from '../lib/use-draft.js'
import { useResource } from '../lib/use-resource.js'
import { StatusBadge } from '../parts/badge.js'
import { Empty, Loaded } from '../parts/states.js'
import { RunFacts } from './facts.js'

const PAGE = 50
const REREAD_MS = 4000

const FILTERS = [
  { status: '', label: 'All' },
  { status: 'running', label: 'Running' },
  { status: 'needs_input', label: 'Needs input' },
  { status: 'interrupted', label: 'Interrupted' },
  { status: 'complete', label: 'Complete' },
  { status: 'failed', label: 'Failed' },
]

const NoRuns = ({ isFiltered }: { isFiltered: boolean }) =>
  isFiltered ? (
    <Empty title="No run has this status" />
  ) : (
    <Empty title="No runs yet">
      <a class="button primary" href={linkTo('start')}>
        Start one
      </a>
    </Empty>
  )

function List({ status }: { status: string }) {
  const [limit, setLimit] = useState(PAGE)
  const path = `/runs?limit=${limit}${status && `&status=${status}`}`
  return (
    <Loaded resource={useResource<RunList>(path, { everyMs: REREAD_MS, key: status })}>
      {({ runs, more }) =>
        runs.length === 0 ? (
          <NoRuns isFiltered={status !== ''} />
        ) : (
          <>
            <ul class="card plain-list run-list">
              {runs.map((run) => (
                <li key={run.runId} class="run-line">
                  <a href={linkTo('runs', run.runId)}>{run.task || run.runId}</a>
                  <StatusBadge run={run} />
                  <RunFacts run={run} />
                </li>
              ))}
            </ul>
            {more && (
              <button type="button" class="more-runs" onClick={() => setLimit(runs.length + PAGE)}>
                {runs.length < limit ? 'Loading…' : 'Show more'}
              </button>
            )}
          </>
        )
      }
    </Loaded>
  )
}

export function Runs() {
  const [status, setStatus] = useDraft('runs/status', '')
  return (
    <div class="stack">
      <div class="row spread">
        <h1>Runs</h1>
        <div class="segmented" role="group" aria-label="Status">
          {FILTERS.map((filter) => (
            <button
              type="button"
              aria-pressed={filter.status === status}
              onClick={() => setStatus(filter.status)}
            >
              {filter.label}
            </button>
          ))}
        </div>
      </div>
      <List key={status} status={status} />
    </div>
  )
}
