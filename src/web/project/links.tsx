/** How a project's sessions and phases are named and addressed. */
import type { SessionRow } from '../../client/index.js'
import { markedStatus, SESSION_SYMBOL, sessionState } from '../../domain/project/wording.js'
import { linkTo } from '../lib/router.js'

export const sessionLink = (runId: string, key: string): string => linkTo('runs', runId, 'session', key)

export const phaseLink = (runId: string, id: string): string => linkTo('runs', runId, 'phase', id)

export const phaseTitle = ({ id, name }: { id: string; name?: string }): string =>
  `Phase ${id}${name ? `: ${name}` : ''}`

/** What a session needs, as seen from its own phase: `name`, `phase-1/name` or a whole `phase-1`. */
export const needLabel = (key: string, from: SessionRow): string =>
  key.startsWith(`phase-${from.phase}/`) ? key.slice(key.indexOf('/') + 1) : key

export const Mark = ({ session }: { session: SessionRow }) => (
  <span class={`session-mark ${sessionState(session).tone}`} aria-hidden="true">
    {SESSION_SYMBOL[markedStatus(session)]}
  </span>
)
