import type { Repair } from '../../activities/project/sessions/final.js'
import type { SessionRef } from '../../activities/project/sessions/records.js'
import type { Candidate } from '../../activities/shared/candidates.js'
import { REMARKS } from '../../domain/checks/remarks.js'
import {
  isOutOfRetries,
  type SessionOutcome,
  type SessionFailure,
} from '../../domain/project/session/outcome.js'
import { Baseline } from '../run/baseline.js'
import type { MergeQueue } from './merge-queue.js'
import { SessionAgent, type ProjectDeps } from './session-agent.js'

const MAX_LANDING_ATTEMPTS = 5
/** Keeps the step numbers of each round of repairs apart from those before it. */
const STEPS_PER_ROUND = 100_000

export interface SessionDeps extends ProjectDeps {
  queue: MergeQueue
  /** `projectGates` is false while the project's check has failed since the run began. */
  state: { projectGates?: boolean }
}

/** `setback`: a failure that sends the session back to work. `stop`: why it cannot go on. */
type Rejection = { setback: SessionFailure; changeId?: string } | { stop: string }

/** One session: work, check, land. A failed check or merge sends it back to work, a limited number of times. */
export class SessionRunner {
  private readonly ref: SessionRef
  private readonly agent: SessionAgent
  private readonly failedChanges = new Set<string | undefined>()
  private steps: number
  private checkMs = 0
  private hasSubmitted = false
  private baseline?: Baseline
  private outcome?: SessionOutcome

  /** With `repair`, the session is completed already, and mends checks that fail on the final tree. */
  constructor(
    private readonly deps: SessionDeps,
    private readonly key: string,
    private readonly repair?: Repair & { round: number },
  ) {
    this.ref = { root: deps.root, key }
    this.agent = new SessionAgent(deps, key)
    this.steps = (repair?.round ?? 0) * STEPS_PER_ROUND
  }

  async run(): Promise<void> {
    const { key, repair, deps } = this
    const { run, root, progress } = deps
    const { systemPrompt, disableAskUser } = deps.input
    progress.begin(key)
    const opening = { ...this.ref, systemPrompt, disableAskUser, head: repair?.head, mends: repair?.mends }
    const { folder, executor, setback, before, submitted } = await this.step('open').openSession({
      ...opening,
      adopts: true,
    })
    progress.update(key, { folder })
    // Sessions tend to start and land together, and those steps hold up the project.
    if (before)
      this.baseline = new Baseline(run, `check before ${key}`, { root, ...before }, () => this.hasSubmitted)
    this.agent.open({ head: submitted ?? repair?.head, executor })
    this.outcome = await this.workUntilLanded(setback ?? repair?.failure, submitted !== undefined)
    progress.end(this.outcome)
  }

  /** What need not hold up the sessions that wait for this one. */
  async cleanUp(): Promise<void> {
    const { baseline, outcome } = this
    if (outcome?.folder !== undefined) return baseline?.stop()
    await this.step('remove the folder of').removeSessionFolder(this.ref)
    const remark = REMARKS.passedBefore
    if ((await baseline?.result(this.checkMs))?.length && !outcome?.remarks?.includes(remark))
      this.deps.progress.end(await this.step('remark on').remarkOnSession({ ...this.ref, remark }))
  }

  private async workUntilLanded(
    failure: SessionFailure | undefined,
    isSubmitted: boolean,
  ): Promise<SessionOutcome> {
    const name = this.repair ? `${this.key}/final-${this.repair.round}` : this.key
    for (const failures: SessionFailure['kind'][] = []; ;) {
      const path = failures.length === 0 ? name : `${name}/repair-${failures.length}`
      const agentError = isSubmitted ? undefined : await this.agent.work(path, failure)
      if (agentError !== undefined) return this.block(agentError)
      const result = await this.submit()
      if ('ending' in result) return result.ending
      if ('stop' in result) return this.block(result.stop)

      this.failedChanges.add(result.changeId)
      const caughtUp = await this.step('catch up').catchUpSession(this.ref)
      failure = 'setback' in caughtUp ? caughtUp.setback : result.setback
      failures.push(failure.kind)
      if (isOutOfRetries(failures)) return this.block(failure)
      // The conflict was with something that is not in the workspace, so the agent has nothing to resolve.
      isSubmitted = failure.kind === 'conflict' && !('setback' in caughtUp)
    }
  }

  /** Only a tree that has passed its checks reaches the user's folder. */
  private submit(): Promise<Rejection | { ending: SessionOutcome }> {
    const { progress, queue, state, input } = this.deps
    let landings = 0
    let projectPasses: boolean | undefined
    this.hasSubmitted = true
    progress.update(this.key, { activity: 'checking' })
    return queue.submit<Candidate, Rejection, Rejection | { ending: SessionOutcome }>({
      stack: async (onto) => {
        const stacked = await this.step('merge').stackSession({ ...this.nextStep(), onto })
        return 'candidate' in stacked ? stacked : { rejection: stacked }
      },
      check: async (candidate) => {
        const [began, projectGates] = [Date.now(), state.projectGates ?? true]
        const checked = await this.step('check').checkCandidate({
          ...this.thisStep(),
          candidate,
          projectGates,
          excused: this.repair?.excused,
        })
        this.checkMs = Date.now() - began
        projectPasses = checked.projectPasses
        return checked.setback && { setback: checked.setback, changeId: candidate.changeId }
      },
      land: async (candidate) => {
        const remarks = [
          ...(this.failedChanges.has(candidate.changeId) ? [REMARKS.retried] : []),
          ...(this.baseline?.passing.length ? [REMARKS.passedBefore] : []),
        ]
        const request = {
          ...this.thisStep(),
          candidate,
          remarks,
          commit: input.commit,
          despiteEdits: ++landings > 1,
        }
        const landed = await this.step('land').landCandidate(request)
        if ('stop' in landed) return { landing: landed, voids: 'all' }
        if ('moved' in landed) {
          const stop = `${landed.moved} kept changing while it was merged`
          return { landing: landings < MAX_LANDING_ATTEMPTS ? undefined : { stop }, voids: 'all' }
        }
        const startsGating = projectPasses === true && state.projectGates === false
        if (startsGating) state.projectGates = true
        return { landing: landed, voids: startsGating ? 'all' : landed.shares ? 'failures' : undefined }
      },
    })
  }

  private block(cause: SessionFailure | string): Promise<SessionOutcome> {
    return this.step('block').blockSession({ ...this.nextStep(), cause })
  }

  private step(verb: string) {
    return this.deps.run.onHost(`${verb} ${this.key}`, { part: this.key })
  }

  /** The number keeps a step's stored result apart from that of the same step in a later attempt. */
  private nextStep() {
    this.steps++
    return this.thisStep()
  }

  private thisStep() {
    return { ...this.ref, number: this.steps, head: this.agent.head, mends: this.repair?.mends }
  }
}
