import { commands } from '../../commands.js'
import { count, oneLine } from '../../text.js'
import { slugOf } from '../files/folders.js'
import type { ProjectPlan } from '../plan/index.js'
import { awaitsReview } from '../planner/approval.js'

/** The session to recover, or the reason why there is none. */
export type RecoveryTarget = { key: string } | { nothing: string } | { refused: string }

const MAX_LISTED = 10

function whyUnrecoverable({ errors, missing, status }: ProjectPlan): string | undefined {
  const [first] = errors
  if (missing) return first?.message
  if (first) {
    const where = first.line === undefined ? '' : `, the first on line ${first.line}`
    return `The plan has ${count(errors.length, 'error')}${where}: ${oneLine(first.message, 300)} Run \`${commands.projectValidate}\`.`
  }
  return status === 'abandoned'
    ? `The plan is abandoned. Make another with \`${commands.projectPlan}\`.`
    : undefined
}

/** `state` is the contents of state.md. A completed session whose check is `failing` can be recovered too. */
export function pickBlocked(
  plan: ProjectPlan,
  state: { lastAction?: string },
  wanted?: string,
  failing: string[] = [],
): RecoveryTarget {
  const refused = awaitsReview(state)
    ? `The plan has not been approved. Approve it, or plan again with \`${commands.projectPlan}\`.`
    : whyUnrecoverable(plan)
  if (refused) return { refused }
  const blocked = [
    ...plan.sessions.filter(({ status }) => status === 'blocked').map(({ key }) => key),
    ...failing,
  ]
  if (wanted === undefined)
    return blocked[0]
      ? { key: blocked[0] }
      : { nothing: 'No session is blocked, so there is nothing to recover.' }

  const named = plan.sessions.filter(({ key, name }) =>
    [key, name].map(slugOf).includes(slugOf(wanted.trim())),
  )
  const [match, another] = named.filter(({ key }) => blocked.includes(key))
  if (match && another)
    return { refused: `Several blocked sessions are called ${wanted}. Add the phase, as in ${match.key}.` }
  if (match) return { key: match.key }
  const cause = named[0]
    ? `${named[0].key} is ${named[0].status}, not blocked.`
    : `The plan has no session "${wanted}".`
  const fix = blocked[0]
    ? `Name one that is blocked: ${blocked.slice(0, MAX_LISTED).join(', ')}.`
    : 'No session is blocked.'
  return { refused: `${cause} ${fix}` }
}
