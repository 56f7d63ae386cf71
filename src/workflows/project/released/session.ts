/** Only to replay and finish runs that release 0.1.0 started. Its sessions were checked and merged one at a time. */
import type { SessionRef } from '../../../activities/project/sessions/records.js'
import {
  isOutOfRetries,
  type SessionOutcome,
  type SessionFailure,
} from '../../../domain/project/session/outcome.js'
import type { Sessions } from '../schedule.js'
import { SessionAgent, type ProjectDeps } from '../session-agent.js'

const MAX_LANDING_ATTEMPTS = 5

interface SessionDeps extends ProjectDeps {
  withMergeLock: <Result>(merge: () => Promise<Result>) => Promise<Result>
}

export function releasedSessions(deps: ProjectDeps): Sessions {
  let last: Promise<unknown> = Promise.resolve()
  const withMergeLock: SessionDeps['withMergeLock'] = (work) => {
    const result = last.then(work)
    last = result.catch(() => undefined)
    return result
  }
  return { create: (key) => new SessionRunner({ ...deps, withMergeLock }, key), drainsWhileWaiting: true }
}

/**
 * `setback`: a failure that sends the session back to work. `ending`: the session is over. Both names are
 * in histories.
 */
type MergeResult = { setback: SessionFailure } | { ending: SessionOutcome }

/** One session: work, check, merge. A failed check or merge sends it back to work, a limited number of times. */
class SessionRunner {
  private readonly ref: SessionRef
  private readonly agent: SessionAgent
  private steps = 0
  private outcome?: SessionOutcome

  constructor(
    private readonly deps: SessionDeps,
    private readonly key: string,
  ) {
    this.ref = { root: deps.root, key }
    this.agent = new SessionAgent(deps, key)
  }

  async run(): Promise<void> {
    const { progress, input } = this.deps
    const { systemPrompt, disableAskUser } = input
    progress.begin(this.key)
    const opened = await this.step('open').openSession({ ...this.ref, systemPrompt, disableAskUser })
    progress.update(this.key, { folder: opened.folder })
    this.outcome = await this.workUntilMerged(opened.setback)
    progress.end(this.outcome)
  }

  async cleanUp(): Promise<void> {
    if (this.outcome?.folder === undefined)
      await this.step('remove the folder of').removeSessionFolder(this.ref)
  }

  private async workUntilMerged(failure: SessionFailure | undefined): Promise<SessionOutcome> {
    for (const failures: SessionFailure['kind'][] = []; ;) {
      const path = failures.length === 0 ? this.key : `${this.key}/repair-${failures.length}`
      const agentError = await this.agent.work(path, failure)
      if (agentError !== undefined) return this.block(agentError)
      const result = await this.checkAndMerge()
      if ('ending' in result) return result.ending
      failure = result.setback
      failures.push(failure.kind)
      if (isOutOfRetries(failures)) return this.block(failure)
    }
  }

  private async checkAndMerge(): Promise<MergeResult> {
    const { progress, withMergeLock } = this.deps
    progress.update(this.key, { activity: 'checking' })
    const checked = await this.step('check').checkSession(this.nextStep())
    if (!('tree' in checked)) return checked
    progress.update(this.key, { activity: 'merging' })
    return withMergeLock(() => this.merge(checked.tree))
  }

  /** Only a tree that has passed the check reaches the user's folder. */
  private async merge(checked: string): Promise<MergeResult> {
    const { commit } = this.deps.input
    for (let attempt = 1; ; attempt++) {
      const caughtUp = await this.step('catch up').catchUpSession(this.ref)
      if ('setback' in caughtUp) return caughtUp
      const { tree } = caughtUp
      if (tree !== checked) {
        const rechecked = await this.step('check the merge of').checkSession({
          ...this.nextStep(),
          merged: tree,
        })
        if (!('tree' in rechecked)) return rechecked
        checked = tree
      }
      const landed = await this.step('merge').landSession({ ...this.nextStep(), tree, commit })
      if ('ending' in landed) return landed
      if (attempt === MAX_LANDING_ATTEMPTS)
        return { ending: await this.block(`${landed.clashes} kept changing while it was merged`) }
    }
  }

  private block(cause: SessionFailure | string): Promise<SessionOutcome> {
    return this.step('block').blockSession({ ...this.nextStep(), cause })
  }

  private step(verb: string) {
    return this.deps.run.onHost(`${verb} ${this.key}`, { part: this.key })
  }

  /** The number keeps a step's stored result apart from that of the same step in a later attempt. */
  private nextStep() {
    return { ...this.ref, number: ++this.steps, head: this.agent.head }
  }
}
