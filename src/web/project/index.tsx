/** A project run: its plan a phase at a time, or one of its sessions. */
import './project.css'
import type { ProjectOverview, RunResult } from '../../client/index.js'
import { countsText } from '../../domain/project/wording.js'
import { runPath } from '../lib/api.js'
import { linkTo } from '../lib/router.js'
import { useResource } from '../lib/use-resource.js'
import { Markdown } from '../parts/markdown.js'
import { Empty, Loaded } from '../parts/states.js'
import { agentLink } from '../run/links.js'
import { Check } from './check.js'
import { NextSteps } from './next-steps.js'
import { Phases } from './phases.js'
import { Queue } from './queue.js'
import { Session } from './session.js'

/** A run at work is polled: a change moves through the queue with no event, and its agents send too many. */
const POLL_MS = 1000

interface Props {
  run: RunResult
  project: ProjectOverview
}

function Progress({ project: { counts, sessions, isAbandoned } }: Pick<Props, 'project'>) {
  if (!counts) return null
  const [verified, unverified] = [true, false].map(
    (verdict) => sessions.filter((session) => session.verified === verdict).length,
  )
  const facts = [
    countsText(counts),
    verified && `${verified} verified`,
    unverified && `${unverified} not verified`,
    isAbandoned && 'the plan is abandoned',
  ]
  return (
    <div class="project-progress">
      <progress aria-label="Finished sessions" max={counts.total} value={counts.completed + counts.skipped} />
      <p role="status">{facts.filter(Boolean).join(' · ')}</p>
    </div>
  )
}

function Notices({ project: { notice, laterRun, errors } }: Pick<Props, 'project'>) {
  return (
    <>
      {(notice ?? laterRun?.open) && (
        <p class="callout">
          {notice && `${notice} Only this run’s own records are shown. `}
          {laterRun && (
            <a href={linkTo('runs', laterRun.runId)}>
              {laterRun.open ? 'Open the run that has the folder now' : 'Open the folder’s latest run'}
            </a>
          )}
        </p>
      )}
      {errors.length > 0 && (
        <div class="callout bad">
          <p>The plan has errors. Mend them in .ctx/plan.md.</p>
          <ul>
            {errors.map((error) => (
              <li>{error}</li>
            ))}
          </ul>
        </div>
      )}
    </>
  )
}

function Overview({ run, project, phase }: Props & { phase?: string }) {
  const { sessions, table, queue, check, counts, notice, goal } = project
  const planner = 'planner' in run.usageByAgent && (
    <a href={agentLink(run.runId, 'planner')}>The planner’s conversation</a>
  )
  if (!counts && sessions.length === 0 && !notice)
    return <Empty title={run.open ? 'There is no plan yet.' : 'This run made no plan.'}>{planner}</Empty>
  return (
    <>
      {goal && goal !== run.task && <p class="project-goal">{goal}</p>}
      <div class="row spread">
        <Progress project={project} />
        {planner}
      </div>
      <Notices project={project} />
      {project.isIdle && <NextSteps run={run} project={project} />}
      {sessions.length > 0 && <Phases run={run} project={project} chosen={phase} />}
      {run.open && run.project && <Queue run={run} queue={queue} />}
      {table && (
        <section class="card stack">
          <h2>The plan as this run last saw it</h2>
          <Markdown text={table} level={3} />
        </section>
      )}
      {sessions.length > 0 && (
        <section class="card stack tight" aria-labelledby="project-check">
          <Check id="project-check" title="The project’s check" level={2} check={check} />
          {check.remark && <p class="callout waiting">{check.remark}</p>}
        </section>
      )}
    </>
  )
}

export function Project({ run, parts, version }: { run: RunResult; parts: string[]; version: unknown }) {
  const isAtWork = run.status === 'running' || run.questions.length > 0
  const refresh = isAtWork ? { everyMs: POLL_MS } : { version }
  const resource = useResource<ProjectOverview>(runPath(run.runId, '/project'), refresh)
  const [view, name = ''] = parts
  return (
    <div class="stack">
      <Loaded resource={resource}>
        {(project) =>
          view === 'session' ? (
            <Session key={name} run={run} project={project} sessionKey={name} />
          ) : (
            <Overview run={run} project={project} phase={view === 'phase' ? name : undefined} />
          )
        }
      </Loaded>
    </div>
  )
}
