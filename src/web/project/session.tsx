/** One session: where it stands, its check, brief, report and changes. */
import { useEffect, useRef } from 'preact/hooks'
import type {
  ProjectOverview,
  RunResult,
  SessionDetail,
  SessionDiff,
  SessionRow,
} from '../../client/index.js'
import { queueText } from '../../domain/project/session/queue-order.js'
import { markedStatus, sessionState } from '../../domain/project/wording.js'
import { DiffView } from '../diff/index.js'
import { runPath } from '../lib/api.js'
import { linkTo } from '../lib/router.js'
import { useResource } from '../lib/use-resource.js'
import { Badge } from '../parts/badge.js'
import { Markdown } from '../parts/markdown.js'
import { Empty, Loaded } from '../parts/states.js'
import { agentLink } from '../run/links.js'
import { Check } from './check.js'
import { needLabel, phaseLink, phaseTitle, sessionLink } from './links.js'
import { Recover } from './next-steps.js'

const CHANGE_TITLES = {
  landed: 'Landed in your folder',
  repair: 'A repair that landed',
  unlanded: 'Not landed: only in its working copy',
}

interface Props {
  run: RunResult
  project: ProjectOverview
  session: SessionRow
}

const Notices = ({ notices }: { notices: string[] }) => (
  <>
    {notices.map((notice) => (
      <p class="callout">{notice}</p>
    ))}
  </>
)

function Related({ title, keys, run, session }: Omit<Props, 'project'> & { title: string; keys: string[] }) {
  if (keys.length === 0) return null
  const linkOf = (key: string) =>
    key.includes('/') ? sessionLink(run.runId, key) : phaseLink(run.runId, key.replace('phase-', ''))
  return (
    <p class="row">
      <span class="muted">{title}</span>
      {keys.map((key) => (
        <a href={linkOf(key)}>{needLabel(key, session)}</a>
      ))}
    </p>
  )
}

function Summary({ run, project: { sessions, queue, isIdle }, session }: Props) {
  const { key, name, needs, remarks, status, activity, folder } = session
  const { text, short, tone } = sessionState(session)
  const place = queue.findIndex((entry) => entry.key === key)
  const entry = queue[place]
  const dependants = sessions.filter((other) => other.needs.includes(key)).map((other) => other.key)
  const hasAgent = Object.keys(run.usageByAgent).some((path) => `${path}/`.startsWith(`${key}/`))
  const heading = useRef<HTMLHeadingElement>(null)
  // The link that led here is gone, so a keyboard would start again from the top of the page.
  useEffect(() => heading.current?.focus(), [])
  return (
    <div class="card stack tight">
      <div class="row spread">
        <div class="row">
          <h2 ref={heading} tabIndex={-1} class="session-name">
            {name}
          </h2>
          <Badge tone={tone}>{short}</Badge>
        </div>
        {hasAgent && <a href={agentLink(run.runId, key)}>Its agent’s conversation</a>}
      </div>
      {text !== short && <p class="session-state">{text}.</p>}
      {status === 'completed' && activity && <p class="callout waiting">{activity}</p>}
      {entry && (
        <p>
          Number {place + 1} in the merge queue. It {queueText(entry, queue.slice(0, place))}.
        </p>
      )}
      {remarks.length > 0 && (
        <ul class="callout waiting plain-list" aria-label="Remarks">
          {remarks.map((remark) => (
            <li>{remark}</li>
          ))}
        </ul>
      )}
      <Related title="Needs" keys={needs} run={run} session={session} />
      <Related title="Needed by" keys={dependants} run={run} session={session} />
      {folder && (
        <p class="muted">
          Its working copy: <code>{folder}</code>
        </p>
      )}
      {isIdle && markedStatus(session) === 'blocked' && <Recover run={run} session={session} />}
    </div>
  )
}

function Details({ run, session }: Omit<Props, 'project'>) {
  const query = `?key=${encodeURIComponent(session.key)}`
  // A diff takes a snapshot of the working copy, so it is read only when the session has moved on.
  const version = JSON.stringify([session, run.open])
  const detail = useResource<SessionDetail>(runPath(run.runId, `/session${query}`), { version })
  const diff = useResource<SessionDiff>(runPath(run.runId, `/session-diff${query}`), { version })
  return (
    <>
      <Loaded resource={detail}>
        {({ brief, report, check, executor, notices }) => (
          <>
            {executor && (
              <p>
                <span class="muted">Executor</span> {executor}
              </p>
            )}
            <section class="card stack tight" aria-labelledby="session-check">
              <Check id="session-check" title="Check" level={3} check={check} />
            </section>
            <Notices notices={notices} />
            {Object.entries({ Brief: brief, Report: report }).map(
              ([title, text]) =>
                text && (
                  <details key={title} class="card session-file" open={title === 'Brief'}>
                    <summary>{title}</summary>
                    <Markdown text={text} level={3} />
                  </details>
                ),
            )}
          </>
        )}
      </Loaded>
      <section class="stack tight" aria-labelledby="session-changes">
        <div class="row spread">
          <h3 id="session-changes">Changes</h3>
          {session.status === 'in_progress' && (
            <button type="button" class="quiet" onClick={diff.reload}>
              Refresh
            </button>
          )}
        </div>
        <Loaded resource={diff}>
          {({ changes, notices }) => (
            <>
              <Notices notices={notices} />
              {changes.length + notices.length === 0 && <p class="muted">No change is recorded.</p>}
              {changes.map(({ kind, patch }) => (
                <>
                  <p class="muted">{CHANGE_TITLES[kind]}</p>
                  <DiffView patch={patch} />
                </>
              ))}
            </>
          )}
        </Loaded>
      </section>
    </>
  )
}

export function Session({ run, project, sessionKey }: Omit<Props, 'session'> & { sessionKey: string }) {
  const session = project.sessions.find(({ key }) => key === sessionKey)
  const phase = project.phases.find(({ id }) => id === session?.phase)
  if (!session || !phase)
    return (
      <Empty title={`This run has no session ${sessionKey}.`}>
        <a href={linkTo('runs', run.runId)}>Show the plan</a>
      </Empty>
    )
  return (
    <>
      <p>
        <a href={phaseLink(run.runId, phase.id)}>← {phaseTitle(phase)}</a>
      </p>
      <Summary run={run} project={project} session={session} />
      <Details run={run} session={session} />
    </>
  )
}
