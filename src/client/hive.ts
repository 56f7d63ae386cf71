import type { Mode } from '../domain/agent/spec.js'
import type { Answer } from '../domain/run/questions.js'
import type { Settings } from '../domain/run/settings.js'
import type { Decision } from '../domain/run/signals.js'
import type { HiveConfig } from '../worker/config.js'
import { conversationEntry, endOfConversation } from './start/conversations.js'
import { Engine } from './engine.js'
import type { Follower } from './follow/follow.js'
import type { ProjectOptions, RecoverProjectOptions, RunProjectOptions } from './project/index.js'
import type { ContinueOptions, ResearchOptions, Subject } from './research/index.js'
import type { RunResult } from './runs/result.js'
import type { RunDiff } from './rewind/history.js'
import type { RewindOptions, RewindResult, UndoRewindOptions } from './rewind/index.js'
import type { Workspace } from '../adapters/workspace/workspace.js'

export interface PlanAndExecuteOptions extends Follower {
  /** With none, the run gets a scratch folder. `{ root }` names one that only a cluster's host has. */
  workspace?: Pick<Workspace, 'root'>
  /** The workflow id. */
  id?: string
}

export interface RunOptions extends Omit<PlanAndExecuteOptions, 'onPlan'> {
  mode?: Mode
  /** Runs with the same id are one conversation. If the last one waits on a question, the task is its answer. */
  conversationId?: string
}

export type ResumeOptions = Follower & Settings

// A shared symbol, since an `--agent` module may import another copy of the library than the command's.
const CONFIG = Symbol.for('waggle.config')

/** For `--agent MODULE`, whose default export is a Hive or its config. */
export const configOf = (exported: object): HiveConfig =>
  (exported as { [CONFIG]?: HiveConfig })[CONFIG] ?? exported

/** An agent. Its runs are Temporal workflows, served by a worker in this process for as long as a call lasts. */
export class Hive {
  readonly #engine: Engine

  constructor(config: HiveConfig = {}) {
    const say = (line: string) =>
      config.logger ? config.logger.info({}, line) : void process.stderr.write(`${line}\n`)
    this.#engine = new Engine({ env: config.env ?? process.env, config, say })
    Object.defineProperty(this, CONFIG, { value: config })
  }

  /** One run, in plan, execute or default mode. Resolves when it ends, or waits for a person who is not here. */
  async run(
    task: string,
    { workspace, mode, conversationId, ...options }: RunOptions = {},
  ): Promise<RunResult> {
    const engine = this.#engine
    const input = { task, mode, workspace: workspace?.root }
    if (conversationId === undefined) return engine.start('agentRun', input, options)

    const entry = conversationEntry(engine.store, conversationId)
    const conversation = await entry.read()
    const found = conversation && (await engine.find(conversation.runId))
    const last = found?.uid === conversation?.uid ? found : undefined
    if (last?.open) {
      await engine.requireResumable(last.runId)
      await engine.answer(last.runId, { answer: task, questionId: last.questions?.[0]?.id })
      return engine.resume(last.runId, {}, options)
    }
    const continues = conversation && (await endOfConversation(engine.store, conversation, last))
    return engine.start(
      'agentRun',
      { ...input, workspace: input.workspace ?? last?.workspace, continues },
      { ...options, onStarted: (run) => entry.write({ ...run, continues }) },
    )
  }

  /** Plans read-only, waits for a decision on the plan, and executes exactly what was approved. */
  async planAndExecute(
    task: string,
    { workspace, ...options }: PlanAndExecuteOptions = {},
  ): Promise<RunResult> {
    return this.#engine.start('planAndExecute', { task, workspace: workspace?.root }, options)
  }

  /** Plans a goal as a DAG of sessions in `.ctx/`, or revises the plan there, and waits for a decision on it. */
  async planProject(goal: string, options: ProjectOptions = {}): Promise<RunResult> {
    const { startProject } = await import('./project/index.js')
    return startProject(this.#engine, { action: 'plan', goal }, options)
  }

  /** Runs every session that can be run or, with `next`, only one. A run that leaves one blocked has failed. */
  async runProject({ next, ...options }: RunProjectOptions = {}): Promise<RunResult> {
    const { startProject } = await import('./project/index.js')
    return startProject(this.#engine, { action: next ? 'next' : 'run' }, options)
  }

  /** Diagnoses a blocked session and, once you approve, retries, amends, splits or skips it. */
  async recoverProject({ session, ...options }: RecoverProjectOptions = {}): Promise<RunResult> {
    const { startProject } = await import('./project/index.js')
    return startProject(this.#engine, { action: 'recover', session }, options)
  }

  /** Gives the plan up, and keeps its files. Throws while a run is live in the workspace. */
  async abandonProject({ workspace }: Pick<ProjectOptions, 'workspace'> = {}): Promise<void> {
    const { abandonProject } = await import('./project/index.js')
    await abandonProject(this.#engine, workspace)
  }

  /** Marks a finished phase as archived. Throws while a run is live in the workspace. */
  async archivePhase(
    phase: string | number,
    { workspace }: Pick<ProjectOptions, 'workspace'> = {},
  ): Promise<void> {
    const { archiveProjectPhase } = await import('./project/index.js')
    await archiveProjectPhase(this.#engine, String(phase), workspace)
  }

  /** Researches in rounds until the coverage target is met, and writes a report. With no model it is extractive. */
  async research(subject: string | Subject, options: ResearchOptions = {}): Promise<RunResult> {
    const { startResearch } = await import('./research/index.js')
    return startResearch(
      this.#engine,
      typeof subject === 'string' ? { question: subject } : { ...subject },
      options,
    )
  }

  /** Adds to the research in a folder. With no `context`, carries on with what was left undone there. */
  async continueResearch(dir: string, context?: string, options: ContinueOptions = {}): Promise<RunResult> {
    const { continueResearch } = await import('./research/index.js')
    return continueResearch(this.#engine, dir, context, options)
  }

  /** Goes on with a run that is paused, parked or answered, from any process. */
  async resume(runId: string, options: ResumeOptions = {}): Promise<RunResult> {
    return this.#engine.resume(runId, options, options)
  }

  /** Sends `askUser`, and throws if the run refuses it. `resume` then goes on. */
  async answer(runId: string, answer: Answer, { questionId }: { questionId?: string } = {}): Promise<void> {
    await this.#engine.answer(runId, { answer, questionId })
  }

  /** Sends `reviewPlan`, and throws if the run refuses it. `resume` then goes on. */
  async review(runId: string, decision: Decision & { planHash?: string }): Promise<void> {
    await this.#engine.review(runId, decision)
  }

  cancel(runId: string): Promise<RunResult> {
    return this.#engine.cancel(runId)
  }

  /** What the run itself changed in its folder. */
  async diff(runId: string): Promise<RunDiff> {
    const { diffRun } = await import('./rewind/history.js')
    return diffRun(this.#engine, runId)
  }

  /** Takes back the run's changes after a step, and keeps yours. With an `instruction`, forks the run there. */
  async rewind(runId: string, options: RewindOptions): Promise<RewindResult> {
    const { rewindRun } = await import('./rewind/index.js')
    return rewindRun(this.#engine, runId, options)
  }

  /** Undoes the run's last rewind that still stands. */
  async undoRewind(runId: string, options: UndoRewindOptions = {}): Promise<RewindResult> {
    const { undoRewind } = await import('./rewind/index.js')
    return undoRewind(this.#engine, runId, options)
  }

  /** Where a run stands now. Changes nothing. */
  inspect(runId: string): Promise<RunResult> {
    return this.#engine.inspect(runId)
  }
}
