/** What a plan waits for, and what takes it further. */
import { commands } from '../commands.js'
import {
  isFinished,
  labelOf,
  phaseKey,
  startableSessions,
  type ProjectPlan,
  type Session,
} from './plan/index.js'

/** Gives what a session still waits for, as its row names it: a whole phase stays one name. */
export function waitsIn(plan: ProjectPlan): (session: Session) => string[] {
  const open = plan.sessions.filter((session) => !isFinished(session))
  const keys = new Set(open.flatMap(({ key, phase }) => [key, phaseKey(phase)]))
  return (session) =>
    isFinished(session) ? [] : session.needs.filter((key) => keys.has(key)).map((key) => labelOf(plan, key))
}

/** The command that takes the plan further, where no run is open. `failing` lists completed sessions whose check fails. */
export function commandFor(plan: ProjectPlan, failing: string[]): string | undefined {
  if (startableSessions(plan, { running: [], passedOver: [] }).length > 0) return commands.projectNext
  const blocked = plan.status === 'active' && plan.sessions.find(({ status }) => status === 'blocked')
  const key = blocked ? blocked.key : failing[0]
  return key === undefined ? undefined : commands.projectRecover(labelOf(plan, key))
}
