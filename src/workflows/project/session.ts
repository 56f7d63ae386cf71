import { CancellationScope, ChildWorkflowFailure, rootCause } from '@temporalio/workflow'
import type { SessionRef } from '../../activities/project/sessions/records.js'
import type { ProjectInput } from '../../domain/project/input.js'
import {
  isOutOfRetries,
  type SessionOutcome,
  type SessionFailure,
} from '../../domain/project/session/outcome.js'
import { sessionRequest } from '../../domain/project/session/prompts.js'
import { runChildAgent } from '../agent/child-agent.js'
import { newAgent, type Agent } from '../agent/state.js'
import type { RootRun } from '../run/root-run.js'
import type { ProjectProgressWriter } from './progress.js'

const MAX_LANDING_ATTEMPTS = 5

/** The dependencies that all sessions of a run share. */
export interface SessionDeps {
  run: RootRun
  root: string
  input: ProjectInput
  progress: ProjectProgressWriter
  /** The user's notes, other than those in `read`. */
  unreadNotes: (read: string[]) => string[]
  withMergeLock: <Result>(merge: () => Promise<Result>) => Promise<Result>
}

/**
 * `setback`: a failure that sends the session back to work. `ending`: the session is over. Both names are
 * in histories.
 */
type MergeResult = { setback: SessionFailure } | { ending: SessionOutcome }

/** One session: work, check, merge. A failed check or merge sends it back to work, a limited number of times. */
export class SessionRunner {
  private readonly ref: SessionRef
  private readonly notesRead: string[] = []
  private agent: Agent
  private steps = 0
  private outcome?: SessionOutcome

  constructor(
    private readonly deps: SessionDeps,
    private readonly key: string,
  ) {
    this.ref = { root: deps.root, key }
    this.agent = newAgent(key, '')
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
      const agentError = await this.work(failure, failures.length)
      if (agentError !== undefined) return this.block(agentError)
      const result = await this.checkAndMerge()
      if ('ending' in result) return result.ending
      failure = result.setback
      failures.push(failure.kind)
      if (isOutOfRetries(failures)) return this.block(failure)
    }
  }

  /** Runs the session's agent. Returns the reason if the agent did not finish. */
  private async work(failure: SessionFailure | undefined, repair: number): Promise<string | undefined> {
    const { key, deps } = this
    const notes = deps.unreadNotes(this.notesRead)
    this.notesRead.push(...notes)
    const activity = failure?.kind === 'conflict' ? 'resolving a conflict' : failure ? 'repairing' : 'working'
    deps.progress.update(key, { activity })
    try {
      const agent = {
        ...this.agent,
        turns: 0,
        inbox: [{ say: sessionRequest(repair === 0 ? key : undefined, failure, notes) }],
      }
      const path = repair === 0 ? key : `${key}/repair-${repair}`
      this.agent = await runChildAgent(deps.run, path, `${key}: ${activity}`, agent)
      return undefined
    } catch (error) {
      if (CancellationScope.current().consideredCancelled || !(error instanceof ChildWorkflowFailure))
        throw error
      return `its agent did not finish (${rootCause(error) ?? 'no reason given'})`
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
