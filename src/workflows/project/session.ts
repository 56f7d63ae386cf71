import { CancellationScope, ChildWorkflowFailure, rootCause } from '@temporalio/workflow'
import type { SessionAt } from '../../activities/project/sessions/records.js'
import type { ProjectInput } from '../../domain/project/input.js'
import { isSpent, type Ending, type SessionFailure } from '../../domain/project/session/endings.js'
import { sessionRequest } from '../../domain/project/session/prompts.js'
import { runChildAgent } from '../agent/child-agent.js'
import { newAgent, type Agent } from '../agent/state.js'
import type { RootRun } from '../run/root-run.js'
import type { ProjectProgressWriter } from './progress.js'

const MAX_CLASHES = 5

/** What the sessions of a run share. */
export interface SessionDeps {
  run: RootRun
  root: string
  input: ProjectInput
  board: ProjectProgressWriter
  /** The user's notes that are not among those given. */
  notesBeyond: (read: string[]) => string[]
  oneAtATime: <Result>(merge: () => Promise<Result>) => Promise<Result>
}

type Verdict = { setback: SessionFailure } | { ending: Ending }

/** One session: work, check, merge; and back to work, a bounded number of times, where either fails. */
export class Session {
  private readonly at: SessionAt
  private readonly notesRead: string[] = []
  private agent: Agent
  private steps = 0
  private ending?: Ending

  constructor(
    private readonly crew: SessionDeps,
    private readonly key: string,
  ) {
    this.at = { root: crew.root, key }
    this.agent = newAgent(key, '')
  }

  async carryOut(): Promise<void> {
    const { board, input } = this.crew
    const { systemPrompt, disableAskUser } = input
    board.begin(this.key)
    const opened = await this.step('open').openSession({ ...this.at, systemPrompt, disableAskUser })
    board.update(this.key, { folder: opened.folder })
    this.ending = await this.workUntilMerged(opened.setback)
    board.end(this.ending)
  }

  async tidy(): Promise<void> {
    if (this.ending?.folder === undefined)
      await this.step('remove the folder of').removeSessionFolder(this.at)
  }

  private async workUntilMerged(setback: SessionFailure | undefined): Promise<Ending> {
    for (const setbacks: SessionFailure['kind'][] = []; ;) {
      const broken = await this.work(setback, setbacks.length)
      if (broken !== undefined) return this.block(broken)
      const verdict = await this.checkAndMerge()
      if ('ending' in verdict) return verdict.ending
      setback = verdict.setback
      setbacks.push(setback.kind)
      if (isSpent(setbacks)) return this.block(setback)
    }
  }

  /** Gives the reason, where the agent did not finish. */
  private async work(setback: SessionFailure | undefined, repair: number): Promise<string | undefined> {
    const { key, crew } = this
    const notes = crew.notesBeyond(this.notesRead)
    this.notesRead.push(...notes)
    const activity = setback?.kind === 'conflict' ? 'resolving a conflict' : setback ? 'repairing' : 'working'
    crew.board.update(key, { activity })
    try {
      const agent = {
        ...this.agent,
        turns: 0,
        inbox: [{ say: sessionRequest(repair === 0 ? key : undefined, setback, notes) }],
      }
      const path = repair === 0 ? key : `${key}/repair-${repair}`
      this.agent = await runChildAgent(crew.run, path, `${key}: ${activity}`, agent)
      return undefined
    } catch (error) {
      if (CancellationScope.current().consideredCancelled || !(error instanceof ChildWorkflowFailure))
        throw error
      return `its agent did not finish (${rootCause(error) ?? 'no reason given'})`
    }
  }

  private async checkAndMerge(): Promise<Verdict> {
    const { board, oneAtATime } = this.crew
    board.update(this.key, { activity: 'checking' })
    const checked = await this.step('check').checkSession(this.next())
    if (!('tree' in checked)) return checked
    board.update(this.key, { activity: 'merging' })
    return oneAtATime(() => this.merge(checked.tree))
  }

  /** Only a tree that has passed the check reaches the user's folder. */
  private async merge(checked: string): Promise<Verdict> {
    const { commit } = this.crew.input
    for (let clashes = 1; ; clashes++) {
      const caughtUp = await this.step('catch up').catchUpSession(this.at)
      if ('setback' in caughtUp) return caughtUp
      const { tree } = caughtUp
      if (tree !== checked) {
        const again = await this.step('check the merge of').checkSession({ ...this.next(), merged: tree })
        if (!('tree' in again)) return again
        checked = tree
      }
      const landed = await this.step('merge').landSession({ ...this.next(), tree, commit })
      if ('ending' in landed) return landed
      if (clashes === MAX_CLASHES)
        return { ending: await this.block(`${landed.clashes} kept changing while it was merged`) }
    }
  }

  private block(cause: SessionFailure | string): Promise<Ending> {
    return this.step('block').blockSession({ ...this.next(), cause })
  }

  private step(verb: string) {
    return this.crew.run.onHost(`${verb} ${this.key}`, { part: this.key })
  }

  /** The number tells a step's stored result from that of the same step in a later try. */
  private next() {
    return { ...this.at, number: ++this.steps, head: this.agent.head }
  }
}
