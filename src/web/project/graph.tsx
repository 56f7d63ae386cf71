/** One phase's sessions. It is a list of links, which a wide screen places as a graph. */
import { useEffect, useMemo, useRef } from 'preact/hooks'
import type { SessionRow } from '../../client/index.js'
import { isFinished } from '../../domain/project/plan/statuses.js'
import { sessionState } from '../../domain/project/wording.js'
import { count } from '../../domain/text.js'
import { layOut, NODE } from './layout.js'
import { Mark, needLabel, sessionLink } from './links.js'

/** `unfinished` holds the keys of sessions and of phases. */
function stateText(session: SessionRow, unfinished: Set<string>): string {
  const { status, isReady, needs, remarks } = session
  const awaited = status === 'pending' ? needs.filter((key) => unfinished.has(key)) : []
  if (awaited.length > 3) return `needs ${count(awaited.length, 'other')}`
  if (awaited.length > 0) return `needs ${awaited.map((key) => needLabel(key, session)).join(', ')}`
  const state = isReady ? 'ready' : sessionState(session).short
  return remarks.length > 0 ? `${state} · ${count(remarks.length, 'remark')}` : state
}

interface Props {
  runId: string
  shown: SessionRow[]
  all: SessionRow[]
  /** False gives a plain list, as for a part of a phase. */
  isWhole: boolean
}

export function SessionGraph({ runId, shown, all, isWhole }: Props) {
  // Only a change of the dependencies moves a session.
  const shape = isWhole && JSON.stringify(shown.map(({ key, needs }) => [key, needs]))
  const layout = useMemo(() => (isWhole ? layOut(shown) : undefined), [shape])
  const unfinished = new Set(
    all.filter((session) => !isFinished(session)).flatMap(({ key, phase }) => [key, `phase-${phase}`]),
  )
  const frame = useRef<HTMLDivElement>(null)
  // A graph that is wider than the screen opens where its unfinished work begins.
  useEffect(() => {
    const lefts = [...(layout?.corners ?? [])].filter(([key]) => unfinished.has(key)).map(([, { x }]) => x)
    if (lefts.length > 0) frame.current?.scrollTo({ left: Math.min(...lefts) - 2 * NODE.width })
  }, [layout])
  function placeOf({ key }: SessionRow) {
    const corner = layout?.corners.get(key)
    return corner && { left: `${corner.x}px`, top: `${corner.y}px` }
  }
  return (
    <div
      ref={frame}
      class={layout ? 'sessions as-graph' : 'sessions'}
      style={{ '--node-width': `${NODE.width}px`, '--node-height': `${NODE.height}px` }}
    >
      {layout && (
        <svg width={layout.width} height={layout.height} aria-hidden="true">
          <marker
            id="arrow"
            viewBox="0 0 8 8"
            refX="8"
            refY="4"
            markerWidth="5"
            markerHeight="5"
            orient="auto"
          >
            <path d="M0,0 L8,4 L0,8 z" />
          </marker>
          {layout.edges.map((path) => (
            <path class="edge" d={path} marker-end="url(#arrow)" />
          ))}
        </svg>
      )}
      <ul class="plain-list" aria-label="Sessions">
        {shown.map((session) => {
          const state = stateText(session, unfinished)
          return (
            <li key={session.key} style={placeOf(session)}>
              <a
                class={sessionState(session).tone}
                href={sessionLink(runId, session.key)}
                title={`${session.name}: ${state}`}
              >
                <Mark session={session} />
                <strong>{session.name}</strong> <span class="muted">{state}</span>
              </a>
            </li>
          )
        })}
      </ul>
    </div>
  )
}
