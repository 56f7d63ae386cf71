// Takes one scenario to its end as a person would, through any kills, and keeps an account of all that happened.
import { execFile } from 'node:child_process'
import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { hashOf } from '../../src/adapters/hash.js'
import { stopEmbeddedServer } from '../../src/temporal/embedded.js'
import { scriptedModel, type Seen } from '../support/scripted-model/index.js'
import { newAccount, type Account, type Fault } from './account.js'
import { followsCheck, heardIn, type Turn } from './agent-script.js'
import { MAIN } from './command.js'
import { comparable, makeWorkspace, readWorkspace, type Stored } from './disk.js'
import { inspect } from './inspect.js'
import { Killer, type Exit } from './killer.js'
import type { Kill, Point } from './kills.js'
import { byCommands, type Result } from './person.js'
import { killIfThere, processesIn, serverPid } from './processes.js'
import type { Run, Scenario, Script } from './scenario.js'
import { throughServe } from './served.js'
import { DIARY, stop } from './stop.js'

export interface Setup {
  /** For the workspace, WAGGLE_HOME and a log. */
  folder: string
  kills?: Kill[]
  /** Chooses the step to rewind to. */
  seed?: string
  /** False spares the trial a kill that is due. */
  mayKill?: () => boolean
  /** A server that is shared, and so is never killed. */
  address?: string
  /** Does harm after a command, to show that the checks notice. */
  tamper?: (after: { trial: Trial; command: string; stored: Stored[]; kill?: Kill }) => unknown
}

/** Low, so that kills meet continue-as-new too. */
const CONFIG = { historyLimit: 60 }
const USERS_OWN = /^(WAGGLE_(?!TEMPORAL_BIN)|TEMPORAL_|GIT_)|_API_KEY$|^(https?|no)_proxy$/i

const running = new Set<Trial>()

/** For a harness that is interrupted: its servers are detached, and would live on. */
export const endAllTrials = () => Promise.all([...running].map((trial) => trial.end()))

export const runTrial = (scenario: Scenario, setup: Setup): Promise<Account> =>
  new Trial(scenario, setup).run()

export class Trial {
  readonly account = newAccount()
  readonly root: string
  readonly home: string
  readonly env: NodeJS.ProcessEnv
  readonly killer: Killer
  script!: Script
  /** The area of the commands that run now, where they are not the scenario's. */
  area?: string
  /** Answers the model's requests in place of the script, once the scenario's runs are over. */
  laterTurn?: (request: Seen) => Turn
  isSendingNote = false
  private readonly over = new AbortController()
  private readonly notes = new Map<string, Promise<void>>()
  private readonly unread = new Set<string>()
  private runNumber = 0

  constructor(
    readonly scenario: Scenario,
    readonly setup: Setup,
  ) {
    this.root = join(setup.folder, 'workspace')
    this.home = join(setup.folder, 'home')
    const inherited = Object.entries(process.env).filter(([name]) => !USERS_OWN.test(name))
    this.env = { ...Object.fromEntries(inherited), WAGGLE_HOME: this.home, TEMPORAL_ADDRESS: setup.address }
    this.killer = new Killer(this)
  }

  get runId(): string {
    return `chaos-${hashOf(this.setup.folder, 12)}-${this.runNumber}`
  }

  async run(): Promise<Account> {
    const { scenario, account, root, home, complain } = this
    await makeWorkspace(root, { ...scenario, files: { ...scenario.files, [DIARY]: 'Monday\n' } })
    await mkdir(home, { mode: 0o700 })
    await writeFile(join(home, 'config.json'), JSON.stringify(CONFIG))
    const note = (text: string) => this.note(text)
    this.script = await scenario.script({ root, home, account, over: this.over.signal, note, complain })
    const model = await scriptedModel((request) => this.reply(request))
    Object.assign(this.env, model.env, this.script.env)
    running.add(this)
    try {
      await this.doRuns()
    } catch (error) {
      account.breakdown = String(error)
    } finally {
      await Promise.all([this.end(), model.close(), this.script.close?.()])
    }
    account.breakdown ??= model.rejected[0]
    await writeFile(join(this.setup.folder, 'account.json'), JSON.stringify(account, null, 1))
    return account
  }

  async end(): Promise<void> {
    this.over.abort()
    this.killer.command?.kill()
    // A polite stop takes seconds.
    const server = await serverPid(this.env)
    if (server !== undefined) killIfThere(server)
    await stopEmbeddedServer(this.env)
    for (const { pid } of await processesIn(this.setup.folder)) killIfThere(pid)
    running.delete(this)
  }

  readonly complain = (fault: Fault, text: string): void => void this.account.faults.push([fault, text])

  waggle(args: string[]): Promise<Exit> {
    return this.killer.run([MAIN, ...args, '--json'])
  }

  readFiles = (hasGit = false) => readWorkspace(this.setup.folder, this.root, hasGit)

  areasAt(point: Point, steps: string[]): string[] {
    if (this.area) return [this.area]
    const { requests, stored } = this.account
    const moment = {
      ...{ point, steps, run: this.runNumber, hasUnreadNote: this.unread.size > 0 },
      requests: requests.filter(({ process }) => process === stored.length),
    }
    return Object.entries(this.scenario.areas ?? {}).flatMap(([area, isIn]) => (isIn(moment) ? area : []))
  }

  private async doRuns(): Promise<void> {
    const { scenario, account } = this
    for (const [number, run] of scenario.runs.entries()) {
      this.runNumber = number
      this.killer.cut = []
      const before = { files: await this.readFiles(), stored: account.stored.at(-1) ?? [] }
      const result = await this.carryOut(run)
      await Promise.all(this.notes.values())
      if (!result) {
        this.over.abort()
        return stop(this, run, before)
      }
      await inspect(this, run, result, before.stored)
      account.results.push(this.outcomeOf(result))
    }
    account.files = await this.readFiles(scenario.git)
    const missing = scenario.makes.filter((path) => !(path in account.files))
    if (missing.length > 0) throw new Error(`The work lacks ${missing.join(', ')}.`)
  }

  private carryOut(run: Run): Promise<Result | undefined> {
    const { start } = run
    if (!Array.isArray(start)) return throughServe(this, run)
    return byCommands(this, { ...run, start: [...start, ...(this.script.flags ?? [])] }, this.runId)
  }

  private outcomeOf({ status, response, tasks, plan, verified, landed, project, usage }: Result) {
    const sessions = project?.sessions.map(({ key, status, verified }) => `${key} ${status} ${verified}`)
    const said = { status, response, tasks, plan: plan?.text, verified, landed, sessions: sessions?.sort() }
    return {
      ...JSON.parse(comparable(JSON.stringify(said), this.setup.folder)),
      modelCalls: usage?.modelCalls,
    }
  }

  private note(text: string): Promise<void> {
    const send = async () => {
      this.isSendingNote = true
      const argv = [MAIN, 'answer', this.runId, text]
      await promisify(execFile)(process.execPath, argv, { cwd: this.root, env: this.env }).catch((error) =>
        this.complain('lost', `A note was not taken: ${error}`),
      )
      this.isSendingNote = false
      this.unread.add(text)
    }
    if (!this.notes.has(text)) this.notes.set(text, send())
    return this.notes.get(text)!
  }

  private async reply(request: Seen) {
    if (this.laterTurn) return this.laterTurn(request).reply
    const { account, setup, scenario } = this
    const { reply, ...turn } = this.script.turn(request)
    const serial = account.requests.length + 1
    const heard = heardIn(request)
      .map((text) => comparable(scenario.varies ? text.replace(scenario.varies, '') : text, setup.folder))
      .filter(Boolean)
    for (const note of this.unread) if (request.last.includes(note)) this.unread.delete(note)
    const process = account.stored.length
    account.requests.push({ ...turn, serial, process, heard: followsCheck(request) ? undefined : heard })
    if (setup.kills?.some(({ then }) => then === 'rewind'))
      account.requests[serial - 1].files = await this.readFiles()
    const given = await reply
    const full = typeof given === 'string' ? { text: given } : given
    return { ...full, tokens: { input: full.tokens?.input ?? 100, output: serial } }
  }
}
