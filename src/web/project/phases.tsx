/** The plan's phases, of which one is shown at a time. */
import { useState } from 'preact/hooks'
import type { ProjectOverview, RunResult, SessionRow } from '../../client/index.js'
import { isFinished } from '../../domain/project/plan/statuses.js'
import { isActive, markedStatus, sessionState } from '../../domain/project/wording.js'
import { post, runPath } from '../lib/api.js'
import { useAction } from '../lib/use-action.js'
import { ErrorMessage } from '../parts/states.js'
import { SessionGraph } from './graph.js'
import { Mark, phaseLink, phaseTitle } from './links.js'

/** A phase with more sessions than this gets a search box. */
const MANY_SESSIONS = 20

/** The session that most needs a look. */
const mostPressing = (sessions: SessionRow[]): SessionRow | undefined =>
  sessions.find(isActive) ?? sessions.find((session) => markedStatus(session) === 'blocked')

const progressText = (sessions: SessionRow[]) => `${sessions.filter(isFinished).length} of ${sessions.length}`

const matches = (session: SessionRow, words: string): boolean =>
  `${session.name} ${session.isReady ? 'ready' : sessionState(session).short}`
    .toLowerCase()
    .includes(words.trim().toLowerCase())

function Archive({ runId, phase }: { runId: string; phase: string }) {
  const action = useAction()
  const archive = () => action.run(() => post(runPath(runId, '/archive'), { phase }))
  return (
    <>
      <button type="button" class="quiet" disabled={action.isBusy} onClick={archive}>
        Archive this phase
      </button>
      <ErrorMessage error={action.error} />
    </>
  )
}

interface Props {
  run: RunResult
  project: ProjectOverview
  /** The phase in the address. With none, the view follows the work. */
  chosen?: string
}

export function Phases({ run: { runId }, project: { phases, sessions, isIdle, table }, chosen }: Props) {
  const [search, setSearch] = useState('')
  const sessionsOf = (id: string) => sessions.filter(({ phase }) => phase === id)
  const current = mostPressing(sessions) ?? sessions.find((session) => !isFinished(session))
  const phase =
    [chosen, current?.phase].flatMap((id) => phases.filter((each) => each.id === id))[0] ?? phases[0]
  if (!phase) return null
  const own = sessionsOf(phase.id)
  const isLarge = own.length > MANY_SESSIONS
  const shown = isLarge ? own.filter((session) => matches(session, search)) : own
  return (
    <section class="card stack">
      {phases.length > 1 && (
        <nav class="pills" aria-label="Phases">
          {phases.map(({ id, name }) => {
            const within = sessionsOf(id)
            const pressing = mostPressing(within)
            return (
              <a
                key={id}
                href={phaseLink(runId, id)}
                title={name}
                aria-current={id === phase.id || undefined}
              >
                {pressing && <Mark session={pressing} />}
                {phaseTitle({ id })} <span class="muted">{progressText(within)}</span>
                {pressing && <span class="visually-hidden">, one is {sessionState(pressing).short}</span>}
              </a>
            )
          })}
        </nav>
      )}
      <div class="row spread">
        <h2 class="phase-title">
          {phaseTitle(phase)}{' '}
          <span class="muted">
            {table ? 'the sessions that this run touched' : phase.isArchived && 'archived'}
          </span>
        </h2>
        {isIdle && !phase.isArchived && own.every(isFinished) && <Archive runId={runId} phase={phase.id} />}
        {isLarge && (
          <input
            type="search"
            class="session-search"
            aria-label="Find a session by its name or state"
            placeholder="Find by name or state"
            value={search}
            onInput={(event) => setSearch(event.currentTarget.value)}
          />
        )}
      </div>
      {shown.length > 0 ? (
        <SessionGraph runId={runId} shown={shown} all={sessions} isWhole={shown.length === own.length} />
      ) : (
        <p class="muted">{isLarge ? 'No session of this phase matches.' : 'This phase has no session.'}</p>
      )}
    </section>
  )
}
