import type { CheckedCopy, TimedCandidate } from '../../activities/isolated/queue.js'
import type { LandingFailure } from '../../domain/agent/isolation.js'
import type { CheckResult } from '../../domain/checks/result.js'
import type { Agent } from '../agent/state.js'
import { MergeQueue } from '../project/merge-queue.js'
import type { RootRun } from '../run/root-run.js'

/** How often the user's edits send a change back to its checks, and how often files may be in its way. */
const MAX_RECHECKS = 2
const MAX_LANDING_ATTEMPTS = 5

type Checked = Pick<CheckedCopy, 'checks' | 'remarks' | 'needsOverlays'> & { candidate: TimedCandidate }
type Rejection = { setback: LandingFailure; checked?: Checked }

/** `after` is the user's folder with the change in it. */
export interface Landed {
  after: string
  checked: Checked
}

/** `stop`: why the work cannot land. */
export type Ending = Landed | { stop: string; checks?: CheckResult[] }

type Submitted = Rejection | Ending | { hasNote: true }

/**
 * Puts the agent's work through the merge queue. Other runs, in any process, have queues of their own: whichever
 * lands second finds that the folder has moved, and is checked again.
 */
export function submit(run: RootRun, agent: Agent, root: string): Promise<Submitted> {
  const submission = { root, path: agent.path, head: agent.head ?? '' }
  let checked: Checked
  let moves = 0

  return new MergeQueue().submit<TimedCandidate, Rejection, Submitted>({
    async stack() {
      const stacked = await run.onHost('merge with the workspace').stackCopy({ root })
      return 'candidate' in stacked ? stacked : { rejection: stacked }
    },
    async check(candidate) {
      const isSkipped = agent.checks?.ifChanged && candidate.tree === candidate.from
      const commands = isSkipped ? [] : (agent.checks?.commands ?? [])
      const { setback, ...result } = await run
        .onHost('run the checks')
        .checkCopy({ ...submission, candidate, commands })
      checked = { ...result, candidate }
      const failed = result.checks.filter(({ passed }) => !passed)
      return setback && { setback: { ...setback, detail: '', failed }, checked }
    },
    async land(candidate) {
      if (run.hasNotes) return { landing: { hasNote: true } }
      const landed = await run.onHost('land the change').landCopy({
        ...submission,
        candidate,
        passing: checked.checks.filter(({ passed }) => passed).map(({ command }) => command),
        needsOverlays: checked.needsOverlays,
        despiteEdits: moves >= MAX_RECHECKS,
      })
      if ('after' in landed) {
        checked.remarks.unshift(...landed.remarks)
        return { landing: { after: landed.after, checked } }
      }
      if ('overtaken' in landed || ++moves < MAX_LANDING_ATTEMPTS) return {}
      return { landing: { stop: `${landed.moved} kept changing, or is an ignored file in its way` } }
    },
  })
}
