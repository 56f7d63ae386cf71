import './runs.css'
import type { RunSummary } from '../../client/index.js'
import { folderName, KIND_NAMES } from '../lib/format.js'
import { Time } from '../parts/badge.js'

/** The line below a run's task in a list. */
export const RunFacts = ({ run: { runId, kind, workspace, startedAt, closedAt } }: { run: RunSummary }) => (
  <p class="muted">
    {KIND_NAMES[kind]} · {workspace && <span title={workspace}>{folderName(workspace)} · </span>}
    {runId} · {closedAt ? 'ended' : 'started'} <Time at={closedAt ?? startedAt} />
  </p>
)
