/** A research run: its report, coverage, findings and gaps, and a box to continue it. */
import './research.css'
import type { ResearchOverview, RunResult } from '../../client/index.js'
import { runPath } from '../lib/api.js'
import { linkTo } from '../lib/router.js'
import { useResource } from '../lib/use-resource.js'
import { Empty, Loaded } from '../parts/states.js'
import { Continue } from './continue.js'
import { Coverage, Summary } from './coverage.js'
import { Findings } from './findings.js'
import { Gaps } from './gaps.js'
import { Report } from './report.js'

/** A run at work is polled, since its tasks send far more events than its ledger has changes. */
const POLL_MS = 2000

interface Props {
  run: RunResult
  parts: string[]
}

function Views({ run, parts: [wanted, filter], research }: Props & { research: ResearchOverview }) {
  const { report, claims, gaps, topics, notice } = research
  const progress = run.research
  const why = notice && <p class="callout waiting">{notice}</p>
  if (!progress || topics.length === 0)
    return why ?? <Empty title={run.open ? 'The scope is not settled yet.' : 'Nothing was researched.'} />
  const views = [
    { name: 'report', title: 'Report', show: () => <Report report={report} isOpen={run.open} /> },
    {
      name: 'coverage',
      title: 'Coverage',
      show: () => <Coverage run={run} progress={progress} research={research} />,
    },
    {
      name: 'findings',
      title: `Findings (${claims.filter(({ verdict }) => verdict !== 'refused').length})`,
      show: () => <Findings run={run} claims={claims} verdict={filter} />,
    },
    { name: 'gaps', title: `Source problems (${gaps.length})`, show: () => <Gaps gaps={gaps} /> },
  ]
  const shown = views.find(({ name }) => name === wanted) ?? views[report?.isFinal ? 0 : 1]
  return (
    <>
      <Summary progress={progress} />
      {why}
      <nav class="pills" aria-label="Research">
        {views.map(({ name, title }) => (
          <a href={linkTo('runs', run.runId, name)} aria-current={name === shown?.name || undefined}>
            {title}
          </a>
        ))}
      </nav>
      {shown?.show()}
      {/* Text that is sent to a run with an open question or review would answer that. */}
      {run.status !== 'needs_input' && !research.isReplaced && <Continue run={run} research={research} />}
    </>
  )
}

export function Research({ run, parts, version }: Props & { version: unknown }) {
  const refresh = run.status === 'running' ? { everyMs: POLL_MS } : { version }
  const resource = useResource<ResearchOverview>(runPath(run.runId, '/research'), refresh)
  return (
    <div class="stack">
      <Loaded resource={resource}>
        {(research) => <Views run={run} parts={parts} research={research} />}
      </Loaded>
    </div>
  )
}
