/**
 * Opens a conversation at the terminal. What this file imports is loaded before the prompt shows, so the engine
 * is imported later, and input waits for it in order.
 */
import { closeSync } from 'node:fs'
import { homedir } from 'node:os'
import { resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { isatty } from 'node:tty'
import { lastConversation, preloadEngine } from '../../client/index.js'
import { oneLine } from '../../domain/text.js'
import { EXIT, exitWith, type CommandResult } from '../exit.js'
import type { ConversationFlags } from '../flags/conversation.js'
import { fit, screen } from '../terminal/screen.js'
import { clean } from '../views/clean.js'
import { bold, dim } from '../views/style.js'
import { helpText, type CommandName } from './commands.js'
import { Composer, type Listeners } from './composer.js'
import type { Session } from './session.js'
import type { Status } from './status.js'

/** No key for this long is a pause in the typing. */
const PAUSE_MS = 250

function ago(time: string): string {
  const minutes = Math.max(Math.floor((Date.now() - Date.parse(time)) / 60_000), 0)
  if (minutes < 120) return minutes === 0 ? 'just now' : `${minutes} min ago`
  return minutes < 48 * 60
    ? `${Math.floor(minutes / 60)} hours ago`
    : `${Math.floor(minutes / 1440)} days ago`
}

class ConversationScreen implements Listeners {
  private readonly leaving = new AbortController()
  private readonly composer: Composer
  private queue: Promise<Session>
  readonly ended: Promise<CommandResult>

  constructor(
    flags: ConversationFlags,
    private readonly status: Status,
  ) {
    const composer = (this.composer = new Composer(status, this))
    this.restoreOnExit()
    composer.start()
    const { signal } = this.leaving
    this.queue = preloadEngine(() => this.pauseInTyping())
      .then(() => import('./session.js'))
      .then(({ Session }) => Session.open(flags, composer, status, signal))
    const left = new Promise((resolve) => signal.addEventListener('abort', resolve))
    this.ended = this.queue
      .then(async (session) => {
        composer.refresh()
        await left
        // What was typed before leaving is still sent.
        await this.queue
        return { json: {}, text: await session.close() }
      })
      .finally(() => composer.stop())
  }

  onLine(line: Parameters<Listeners['onLine']>[0]): void {
    if (this.leaving.signal.aborted) return
    if ('command' in line) this.onCommand(line.command, line.argument)
    else if (line.message !== '') this.onMessage(line.message)
    else if (this.status.offered !== undefined && this.status.queued === 0) this.onCommand('resume', '')
  }

  private onCommand(command: CommandName, argument: string): void {
    if (command === 'exit') this.onLeave()
    else if (command === 'help') screen.print(`\n${helpText()}`)
    else if (command === 'plan' || command === 'execute') {
      this.status.mode = command
      if (argument !== '') this.onMessage(argument)
    } else this.enqueue((session) => session.command(command, argument))
  }

  onStop(): void {
    this.enqueue((session) => session.stop())
  }

  /** The first time pauses an open turn, and the second exits at once. */
  onLeave(): void {
    if (this.leaving.signal.aborted) {
      this.composer.stop()
      void exitWith({
        json: {},
        problem: 'Left at once. `waggle` goes on with an open turn.',
        code: EXIT.failed,
      })
    }
    this.status.isLeaving = true
    this.leaving.abort()
    this.composer.refresh()
  }

  private onMessage(text: string): void {
    const { status } = this
    const message = { text, isSent: false }
    const { mode } = status
    status.waiting.push(message)
    this.enqueue((session) => session.send(message, mode))
  }

  private enqueue(work: (session: Session) => Promise<void>): void {
    this.status.queued++
    this.queue = this.queue.then(async (session) => {
      await work(session)
      this.status.queued--
      this.composer.refresh()
      return session
    })
    // `ended` reports an engine that failed to load.
    this.queue.catch(() => undefined)
  }

  /** Loading would hold up the echo of keys, so it waits while the user types, unless some input needs the engine. */
  private async pauseInTyping(): Promise<void> {
    const isNeeded = () => this.status.queued > 0 || this.leaving.signal.aborted
    do await sleep(10)
    while (!isNeeded() && performance.now() - this.composer.lastKeyAt < PAUSE_MS)
  }

  private restoreOnExit(): void {
    const restore = () => this.composer.stop()
    process.prependListener('uncaughtException', restore).on('exit', restore)
    // Node aborts as it exits if it cannot reset a terminal that has closed, unless the descriptor is closed too.
    const terminals = [0, 1, 2].filter(isatty)
    process.on('exit', () => terminals.filter((fd) => !isatty(fd)).forEach((fd) => closeSync(fd)))
    // A terminal that closes sends SIGHUP and ends stdin too, which must not count as asking twice.
    const leaveOnce = () => {
      if (!this.leaving.signal.aborted) this.onLeave()
    }
    process.on('SIGHUP', leaveOnce).on('SIGTERM', () => this.onLeave())
    process.stdin.on('end', leaveOnce).on('error', leaveOnce)
    // While an editor has the terminal, its Ctrl-C reaches this process too.
    process.on('SIGINT', () => {
      if (!this.composer.isHandedOver) this.onLeave()
    })
  }
}

export default async function open(flags: ConversationFlags): Promise<CommandResult> {
  const workspace = resolve(flags.workspace ?? '.')
  const last = await lastConversation(workspace, process.env)
  const folder = workspace.startsWith(`${homedir()}/`) ? `~${workspace.slice(homedir().length)}` : workspace

  screen.useStdout()
  screen.print(fit(`${bold('Waggle')} ${dim(`in ${oneLine(clean(folder))}`)}`))
  if (last)
    screen.print(fit(`${dim(`Last conversation, ${ago(last.startedAt)}:`)} ${oneLine(clean(last.task))}`))
  const mode = flags.plan ? 'plan' : 'execute'
  return new ConversationScreen(flags, {
    mode,
    offered: last?.runId,
    queued: 0,
    waiting: [],
    images: flags.image ?? [],
  }).ended
}
