// Runs a trial's commands one at a time, and kills them, their server or both where a kill is due.
import { appendFile } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { startCommand } from './command.js'
import { readStore } from './disk.js'
import { fits, PROCESS_STARTED, type Kill, type Passed, type Point } from './kills.js'
import { killIfThere, serverPid } from './processes.js'
import type { Trial } from './trial.js'

export interface Exit {
  stdout: string
  stderr: string
  /** Whether it started a step. */
  didWork: boolean
  wasKilled: boolean
  /** Whether it or its server was killed. */
  wasStruck: boolean
}

type Command = ReturnType<typeof startCommand>

function removeOne(items: string[], item: string): void {
  if (items.includes(item)) items.splice(items.indexOf(item), 1)
}

export class Killer {
  /** The activities that a kill has cut short, and that have not been tried again. */
  cut: string[] = []
  command?: Command
  private readonly due: Set<Kill>
  private followsKill = false

  constructor(private readonly trial: Trial) {
    this.due = new Set(trial.setup.kills)
  }

  /** Calls off the kills that are due, but for those in these areas. */
  keepOnly(areas: string[]): void {
    for (const kill of this.due) if (!areas.includes(kill.area ?? '')) this.due.delete(kill)
  }

  /** One process, from its start to its end or its death. */
  async run(argv: string[]): Promise<Exit> {
    const { trial } = this
    const { account, setup, root, env } = trial
    const startedAt = performance.now()
    const log = [`\n$ ${argv.join(' ')}`]
    const note = (line: string) => log.push(`${Math.round(performance.now() - startedAt)} ms: ${line}`)
    const exited = new AbortController()
    const strikes: Promise<void>[] = []
    const struck: typeof account.kills = []
    const steps: string[] = []
    const isKilled = () => struck.some(({ victim }) => victim !== 'server')
    let last: Point
    let goesOnAt: number | undefined
    let didWork = false

    const strike = async (kill: Kill) => {
      if (kill.afterMs) await sleep(kill.afterMs, undefined, exited).catch(() => undefined)
      // With its server gone, the sender of a note could not tell whether to send it again.
      const server = kill.victim === 'worker' || trial.isSendingNote ? undefined : await serverPid(env)
      if (isKilled() || exited.signal.aborted || setup.mayKill?.() === false) return void this.due.add(kill)
      // Where no server runs, the one who is about to start it is killed.
      const victim = server === undefined ? 'worker' : kill.victim
      if (victim !== 'server') command.kill()
      if (server !== undefined) killIfThere(server)
      struck.push({ ...kill, victim, areas: trial.areasAt(last, steps) })
      account.stopped ??= kill.then
      note(`KILL ${JSON.stringify(struck.at(-1))}`)
    }
    const reach = async (point: Point) => {
      const { name, subject } = (last = point)
      if (name === 'step.retried') removeOne(this.cut, subject)
      if (name === 'step.retried' || name === 'step.started') steps.push(subject)
      const passed = { ...point, areas: trial.areasAt(point, steps) }
      account.trace.push(passed)
      if (!name.startsWith('file.')) note(`${name} ${subject}`)
      // The last of the steps that were cut short counts, or else the first new one.
      const goesOn = name === 'step.retried' || (name === 'step.started' && !didWork)
      if (goesOn && struck.length === 0) goesOnAt = performance.now()
      didWork ||= goesOn
      const kill = isKilled() ? undefined : this.takeKillAt(passed)
      if (kill) strikes.push(strike(kill))
      if (kill && kill.afterMs === undefined) await strikes.at(-1)
      if (name === 'step.finished') removeOne(steps, subject)
    }
    const holdAt = [...this.due].map(({ name }) => name)
    const command = startCommand(argv, { cwd: root, env, holdAt }, (point) => reach(this.general(point)))
    this.command = command
    void reach({ name: PROCESS_STARTED, subject: '' })

    const { stdout, stderr, isStuck } = await command.ended
    if (this.followsKill && goesOnAt !== undefined) account.resumeMs.push(goesOnAt - startedAt)
    exited.abort()
    await Promise.all(strikes)
    this.followsKill = isKilled() && !account.stopped
    if (isKilled()) this.cut.push(...steps)
    account.kills.push(...struck)
    note(`ended\n${stderr}${stdout.slice(0, 2000)}`)
    await appendFile(join(setup.folder, 'trial.log'), log.join('\n'))
    if (isStuck) throw new Error(`${argv.slice(1).join(' ')} was stuck.`)
    const stored = await readStore(trial.home)
    account.stored.push(stored)
    await setup.tamper?.({ trial, command: argv[1], stored, kill: struck[0] })
    return { stdout, stderr, didWork, wasKilled: isKilled(), wasStruck: struck.length > 0 }
  }

  private takeKillAt(point: Passed): Kill | undefined {
    const { trace } = this.trial.account
    const kill = [...this.due].find(
      (each) => fits(each, point) && trace.filter((past) => fits(each, past)).length >= each.nth,
    )
    if (kill) this.due.delete(kill)
    return kill
  }

  /** A path becomes a subject that every trial shares. */
  private general({ name, subject }: Point): Point {
    if (!subject.startsWith('/')) return { name, subject }
    if (!subject.startsWith(this.trial.root)) return { name, subject: 'home' }
    return { name, subject: name.startsWith('file.') ? 'workspace' : basename(subject) }
  }
}
