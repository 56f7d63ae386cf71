/** A conversation that a front end holds open. It keeps a worker warm between turns, and knows the latest. */
import pLimit from 'p-limit'
import { requireModel } from '../../adapters/models/choose.js'
import {
  holdProcesses,
  listProcesses,
  openPort,
  type ProcessInfo,
} from '../../adapters/shell/background/index.js'
import { turnRecords } from '../../adapters/store/turns.js'
import { findWorkspace } from '../../adapters/workspace/folders.js'
import { outsideExecutor } from '../../domain/agent/executor.js'
import { WaggleError } from '../../domain/errors.js'
import type { Settings } from '../../domain/run/settings.js'
import type { Server } from '../../temporal/index.js'
import type { ClientContext } from '../context.js'
import type { RewindResult, UndoRewindOptions } from '../rewind/options.js'
import { RunHandle } from '../run-handle.js'
import { readResult, type RunResult } from '../runs/result.js'
import { readSteps } from '../runs/steps.js'
import { readRun, type RunView } from '../runs/view.js'
import { RunAttachment } from '../workers/attachment.js'
import { prepareAgent } from '../start/launch.js'
import { settingsToStart } from '../start/settings.js'
import { startRun } from '../start/start-run.js'
import type { SendOptions } from './options.js'
import { send } from './send.js'
import { isTakenBack, lastKeptTurn, latestTurn, turnsBefore } from './turns.js'

type TurnOptions = Omit<SendOptions, 'id' | 'isInteractive'>

/** Its settings and checks hold for each turn that starts here. */
export interface ConversationOptions extends Omit<TurnOptions, 'plan' | 'images'> {
  workspace: string
  /** Any turn of the conversation to go on with. */
  runId?: string
}

export class Conversation {
  /** Messages are sent one at a time, so that they arrive in order. */
  private readonly inOrder = pLimit(1)

  private constructor(
    private readonly context: ClientContext,
    private readonly root: string,
    private readonly options: TurnOptions,
    private runId: string | undefined,
    private readonly release: () => Promise<void>,
  ) {}

  static async open(context: ClientContext, { workspace, runId, ...options }: ConversationOptions) {
    const { env, queue, workers, cluster } = context
    const { root } = findWorkspace(workspace, env)
    if (!cluster) workers.preload()
    const connection = await context.connect()
    try {
      const server = connection.resource
      if (runId !== undefined) await readRun(server, runId)
      const worker = cluster ? undefined : await workers.acquire({ server, env, queue, model: options.model })
      const endProcesses = holdProcesses(root)
      return new Conversation(context, root, options, runId, async () => {
        await worker?.release({ interrupt: true })
        await endProcesses()
        await connection.release()
      })
    } catch (error) {
      await connection.release()
      throw error
    }
  }

  /** Starts a turn. To an open turn, the text is a note, the answer to its question, or a revision of its plan. */
  send(text: string, given: TurnOptions = {}): Promise<RunHandle> {
    return this.inOrder(async () => {
      const { context, runId } = this
      const options = { ...this.options, ...given }
      this.runId = await (runId === undefined
        ? this.start(text, options)
        : send(context, runId, text, { ...options, isInteractive: true }))
      return new RunHandle(context, this.runId)
    })
  }

  latest(): Promise<RunHandle | undefined> {
    return this.withLatest((_, { runId }) => Promise.resolve(new RunHandle(this.context, runId)))
  }

  /** Oldest first. Those that were taken back are left out, unless `withTakenBack` is set. */
  async turns({ withTakenBack = false } = {}): Promise<RunResult[]> {
    const turns: RunResult[] = []
    await this.withLatest(async (server, latest) => {
      for await (const view of turnsBefore(server, latest))
        if (withTakenBack || !(await isTakenBack(server.store, view)))
          turns.unshift(await readResult(this.context, server, view))
    })
    return turns
  }

  /** Takes back the last turn: its changes to the files, and the model's memory of it. */
  async rewindTurn({ onClash }: UndoRewindOptions = {}): Promise<RewindResult & { task: string }> {
    const view = await this.withLatest(lastKeptTurn)
    if (view?.uid === undefined) throw new WaggleError('There is no turn to rewind.', { code: 'not_found' })
    const { store } = this.context
    // Written first, since it takes effect only once the files are back.
    if (!view.open) await turnRecords(store, view.uid).takenBack.write((await readSteps(store, view)).length)
    const rewound = await new RunHandle(this.context, view.runId).rewind({ to: 0, onClash })
    return { ...rewound, task: view.task }
  }

  /** The model that a first turn would use with these settings. Throws if it cannot be called. A cluster's is its workers' choice. */
  async model(given: Settings): Promise<string | undefined> {
    const { context } = this
    const { model } = await settingsToStart(context, { ...this.options, ...given }, this.root)
    return context.cluster ? model : requireModel(model, context.env, context.toolbox.models)
  }

  /** The outside agent that would do a first turn's work. */
  async executor(given: Settings): Promise<string | undefined> {
    return outsideExecutor(await settingsToStart(this.context, { ...this.options, ...given }, this.root))
  }

  /** The background processes that its turns have started here. They outlive each turn. */
  processes(): Promise<ProcessInfo[]> {
    return listProcesses(this.root)
  }

  /** Gives an address on this machine that reaches a background process's port, until `close`. */
  async openPort(port: number): Promise<string> {
    if (await this.withLatest((_, { isolated }) => Promise.resolve(isolated)))
      throw new WaggleError(
        'An isolated turn keeps its processes to itself, and ends them before it lands. Open ports in a conversation that is not isolated.',
      )
    return (await openPort(this.root, port)).url
  }

  /** Pauses a turn that is open, and ends the background processes. */
  async close(): Promise<void> {
    await this.inOrder(() => RunAttachment.pauseAll(this.context)).finally(this.release)
  }

  private async start(task: string, { plan, ...options }: TurnOptions): Promise<string> {
    const turn = { planOptional: true, checkIfChanged: true }
    const job = { ...options, task, workspace: this.root, turn }
    return startRun(this.context, await prepareAgent(this.context, plan ? 'planAndExecute' : 'agentRun', job))
  }

  private async withLatest<Result>(work: (server: Server, latest: RunView) => Promise<Result>) {
    const { runId } = this
    if (runId === undefined) return undefined
    return this.context.connected(async (server) =>
      work(server, await latestTurn(server, await readRun(server, runId))),
    )
  }
}
