/** The engine's side of the terminal: sends messages to the conversation, and follows its turns. */
import type { Conversation, Hive, RunHandle, RunResult } from '../../client/index.js'
import { outsideExecutor } from '../../domain/agent/executor.js'
import { WaggleError } from '../../domain/errors.js'
import { settingsOf, type Settings } from '../../domain/run/settings.js'
import { shellWord } from '../../domain/text.js'
import type { ConversationFlags } from '../flags/conversation.js'
import { withNoSandboxPrompt } from '../foreground/no-sandbox.js'
import { envOf, hiveFor } from '../open-hive.js'
import { screen, wrapped } from '../terminal/screen.js'
import { clean } from '../views/clean.js'
import { runCommand } from './actions.js'
import type { CommandName } from './commands.js'
import type { Composer } from './composer.js'
import { dialogsIn } from './dialogs.js'
import { askAboutOpenTurn, turnInTheWay } from './open-turn.js'
import type { Mode, Status } from './status.js'
import { Turn, type TurnDeps } from './turn.js'
import { problemView, recap, turnEnd, userMessage } from './views.js'

type Message = Status['waiting'][number]

/** Its methods are called one at a time, in the order of the user's input. */
export class Session {
  /** The flags' settings, with what the user has changed since. */
  readonly settings: Settings
  /** Addresses, by the port that they reach. */
  readonly openedPorts = new Map<number, string>()
  private turn?: Turn

  private constructor(
    readonly hive: Hive,
    readonly flags: ConversationFlags,
    readonly deps: TurnDeps,
    public conversation: Conversation,
  ) {
    this.settings = settingsOf(flags)
  }

  static async open(flags: ConversationFlags, composer: Composer, status: Status, leaving: AbortSignal) {
    const hive = await hiveFor(flags)
    const deps = {
      composer,
      status,
      leaving,
      withDialog: dialogsIn(composer, leaving),
      env: envOf(hive),
      processes: () => session.conversation.processes(),
    }
    const session: Session = new Session(hive, flags, deps, await openConversation(hive, flags))
    await session.findModel()
    return session
  }

  /** The turn that has not ended, if there is one. */
  get openTurn(): Turn | undefined {
    return this.turn?.hasEnded ? undefined : this.turn
  }

  /** A message that cannot be sent goes back on the line. */
  async send(message: Message, mode: Mode): Promise<void> {
    const { hive, flags, deps } = this
    const giveBack = () => {
      if (this.stopWaiting(message)) deps.composer.giveBack(message.text)
    }
    try {
      await this.deliver(message, mode).catch(async (error: unknown) => {
        const turn = this.openTurn ? undefined : await turnInTheWay(error, hive, flags.workspace ?? '.')
        const choice = turn && (await askAboutOpenTurn(turn, deps.withDialog))
        if (!turn || !choice) throw error
        if (choice === 'stop') return hive.cancel(turn.runId).then(() => this.deliver(message, mode))
        giveBack()
        return this.goOn(turn.runId)
      })
    } catch (error) {
      giveBack()
      screen.print(problemView(error))
    }
  }

  async command(name: CommandName, argument: string): Promise<void> {
    await this.reporting(() => runCommand(this, name, argument))
  }

  /** Says at once if no model can be called, and not only after the user has written a task. */
  async findModel(): Promise<void> {
    const { status } = this.deps
    status.model = undefined
    await this.reporting(async () => {
      status.executor = await this.conversation.executor(this.settings)
      if (status.executor === undefined || status.mode === 'plan')
        status.model = await this.conversation.model(this.settings)
    })
  }

  async stop(): Promise<void> {
    await this.reporting(async () => this.openTurn?.stop())
  }

  /** Changes to the conversation that a run is part of, or to a new one. */
  async switchTo(runId?: string): Promise<void> {
    const earlier = this.conversation
    // Opened first, so that the worker stays warm and a failure changes nothing.
    this.conversation = await openConversation(this.hive, this.flags, runId)
    this.turn = undefined
    await earlier.close()
  }

  /** Shows where a conversation stands, and goes on with a turn that is still open. */
  async goOn(runId: string): Promise<void> {
    await this.switchTo(runId)
    this.deps.status.offered = undefined
    const turns = await this.conversation.turns()
    const ended = turns.filter(({ open }) => !open)
    const last = turns.at(-1)
    if (ended.length > 0) screen.print(`\n${recap(ended)}`)
    if (!last) throw new WaggleError('Every turn of that conversation was rewound. Type a new task.')
    const run = this.hive.get(last.runId)
    this.deps.status.model = this.settings.model ?? last.model
    this.deps.status.executor = outsideExecutor({ executor: this.settings.executor ?? last.executor })
    if (last.open) await this.rejoin(run, last)
    else screen.print(`\n${wrapped(turnEnd(last, await run.changedFiles()))}`)
  }

  private async rejoin(run: RunHandle, last: RunResult): Promise<void> {
    if (last.phase === 'executing') this.deps.status.mode = 'execute'
    this.follow(run, last.kind === 'planAndExecute' || last.phase === 'planning' ? 'plan' : 'execute')
    // A turn that parked for a cause would only park again, so it waits for /resume.
    const reason = last.wakeAt === undefined ? last.interrupted?.reason : undefined
    if (reason === undefined || reason === 'paused') await run.resume(this.settings)
  }

  /** Gives the words to leave with. */
  async close(): Promise<string | undefined> {
    await this.conversation.close()
    await this.hive.close()
    const last = await this.openTurn?.run.status().catch(() => undefined)
    if (!last?.open) return undefined
    const state = last.status === 'running' ? 'goes on in another process' : 'is paused'
    return `The turn ${state}. To go on, open \`waggle\` here again, or: waggle resume ${shellWord(clean(last.runId))}`
  }

  private async deliver(message: Message, mode: Mode): Promise<void> {
    const { status, withDialog } = this.deps
    // Only a new turn takes images, so a note leaves them attached.
    const images = this.openTurn || status.images.length === 0 ? undefined : status.images
    const run = await withNoSandboxPrompt((chosen) => {
      const settings = Object.assign(this.settings, chosen)
      return this.conversation.send(message.text, {
        ...settings,
        images,
        plan: mode === 'plan',
        asNote: true,
      })
    }, withDialog)
    status.offered = undefined
    if (images) status.images = []
    // The turn's events may have been cut off, and the send shows that the server is back.
    this.turn?.follow()
    if (run.id === this.turn?.run.id) {
      message.isSent = true
      if (this.turn.hasEnded) this.turn.returnUnread()
      return
    }
    await this.turn?.followed
    this.stopWaiting(message)
    screen.print(`\n${userMessage(message.text)}\n`)
    this.follow(run, mode, message.text)
  }

  /** False if the agent has read the message already. */
  private stopWaiting(message: Message): boolean {
    const { waiting } = this.deps.status
    return waiting.includes(message) && waiting.splice(waiting.indexOf(message), 1).length > 0
  }

  private follow(run: RunHandle, mode: Mode, shownTask?: string): void {
    this.turn = new Turn(run, this.deps, mode, shownTask)
    this.turn.follow()
  }

  private reporting(work: () => Promise<void>): Promise<void> {
    return work().catch((error: unknown) => screen.print(problemView(error)))
  }
}

const openConversation = (hive: Hive, flags: ConversationFlags, runId?: string): Promise<Conversation> =>
  hive.openConversation({
    ...settingsOf(flags),
    workspace: flags.workspace ?? '.',
    check: flags.check,
    isolated: flags.isolated,
    runId,
  })
