// Takes one scenario to its end as a person would, through any kills, and keeps an account of all that happened.
import { appendFile, mkdir, writeFile } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { hashOf } from '../../src/adapters/hash.js'
import { stopEmbeddedServer } from '../../src/temporal/embedded.js'
import { serverFolder } from '../../src/temporal/home.js'
import { lastStart } from '../../src/temporal/record.js'
import { codeOf } from '../../src/domain/errors.js'
import { scriptedModel, type Seen } from '../support/scripted-model/index.js'
import { followsCheck, heardIn, type Turn } from './agent-script.js'
import { startCommand } from './command.js'
import { comparable, readStore, readWorkspace, type Stored } from './disk.js'
import { PROCESS_STARTED, type Kill, type Point } from './kills.js'
import { ANSWER, git, type Scenario } from './scenarios.js'

export interface Request extends Omit<Turn, 'reply'> {
  /** Sent as the reply's count of output tokens, by which the store's copy is known. */
  serial: number
  /** Which of the trial's processes asked. */
  process: number
  /** Undefined after a follow-up, which no undisturbed run has. */
  heard?: string[]
}

export interface Account {
  trace: Point[]
  requests: Request[]
  kills: Kill[]
  /** What the store held when each process had ended. */
  stored: Stored[][]
  /** From the start of each `resume` until its work went on. */
  resumeMs: number[]
  /** The questions and plans that the person was shown again, though a reply to them had been accepted. */
  askedAgain: string[]
  /** How often a command that was not killed stopped short: over its server's death, or as kills cut one call five times. */
  gaveUp: number
  /** How each run ended. */
  results: { modelCalls: number }[]
  files: { [path: string]: string }
  /** Why the scenario did not come to its end. */
  breakdown?: string
}

export interface Setup {
  /** For the workspace, WAGGLE_HOME and a log. */
  folder: string
  kills?: Kill[]
  /** False spares the trial a kill that is due. */
  mayKill?: () => boolean
  /** A server that is shared, and so is never killed. */
  address?: string
  /** Does harm after a kill, to show that the checks notice. */
  tamper?: (stored: Stored[], kill: Kill) => Promise<unknown>
}

const USERS_OWN = /^(WAGGLE_(?!TEMPORAL_BIN)|TEMPORAL_|GIT_)|_API_KEY$/
const MAX_PROCESSES = 60

function killIfThere(pid: number): void {
  try {
    process.kill(pid, 'SIGKILL')
  } catch (error) {
    if (codeOf(error) !== 'ESRCH') throw error
  }
}

const running = new Set<Trial>()

/** For a harness that is interrupted: its servers are detached, and would live on. */
export const endAllTrials = () => Promise.all([...running].map((trial) => trial.end()))

export const runTrial = (scenario: Scenario, setup: Setup): Promise<Account> =>
  new Trial(scenario, setup).run()

class Trial {
  private readonly account: Account = {
    ...{ trace: [], requests: [], kills: [], stored: [], resumeMs: [], askedAgain: [], results: [] },
    gaveUp: 0,
    files: {},
  }
  private readonly over = new AbortController()
  private readonly root: string
  private readonly home: string
  private readonly env: NodeJS.ProcessEnv
  private readonly due: Set<Kill>
  private killWorker?: () => unknown

  constructor(
    private readonly scenario: Scenario,
    private readonly setup: Setup,
  ) {
    this.root = join(setup.folder, 'workspace')
    this.home = join(setup.folder, 'home')
    this.due = new Set(setup.kills)
    const inherited = Object.entries(process.env).filter(([name]) => !USERS_OWN.test(name))
    this.env = { ...Object.fromEntries(inherited), WAGGLE_HOME: this.home, TEMPORAL_ADDRESS: setup.address }
  }

  async run(): Promise<Account> {
    const { scenario, setup, account } = this
    await this.makeWorkspace()
    const script = scenario.script(this.root, this.over.signal)
    const model = await scriptedModel((request) => this.reply(request, script(request)))
    Object.assign(this.env, model.env)
    running.add(this)
    try {
      for (const [index, command] of scenario.commands.entries())
        await this.complete(command, `chaos-${hashOf(setup.folder, 12)}-${index}`)
    } catch (error) {
      account.breakdown = String(error)
    } finally {
      await Promise.all([this.end(), model.close()])
    }
    account.breakdown ??= model.rejected[0]
    account.files = await readWorkspace(setup.folder, this.root, scenario.git)
    const missing = scenario.makes.filter((path) => !(path in account.files))
    if (missing.length > 0) account.breakdown ??= `The work lacks ${missing.join(', ')}.`
    return account
  }

  async end(): Promise<void> {
    this.over.abort()
    this.killWorker?.()
    // A polite stop takes seconds.
    const server = await this.serverPid()
    if (server !== undefined) killIfThere(server)
    await stopEmbeddedServer(this.env)
    running.delete(this)
  }

  private async makeWorkspace(): Promise<void> {
    const { root, scenario } = this
    for (const [path, text] of Object.entries(scenario.files)) {
      await mkdir(dirname(join(root, path)), { recursive: true })
      await writeFile(join(root, path), text)
    }
    if (!scenario.git) return
    await git(root, 'init', '--quiet')
    await appendFile(
      join(root, '.git/config'),
      '[user]\nname = Test\nemail = test@example.com\n[commit]\ngpgSign = false\n',
    )
    await git(root, 'add', '.')
    await git(root, 'commit', '--quiet', '--no-verify', '--message', 'Start')
  }

  private async reply(request: Seen, { reply, ...turn }: Turn) {
    const { requests, stored } = this.account
    const serial = requests.length + 1
    const heard = heardIn(request).map((text) => comparable(text, this.setup.folder))
    requests.push({
      ...turn,
      serial,
      process: stored.length,
      heard: followsCheck(request) ? undefined : heard,
    })
    const given = await reply
    return {
      ...(typeof given === 'string' ? { text: given } : given),
      tokens: { input: 100, output: serial },
    }
  }

  private async complete(command: string[], id: string): Promise<void> {
    const { account, setup, scenario } = this
    const start = [...command, '--id', id]
    const settled = new Set<string>()
    const plans = new Set<string>()
    let matter = ''
    let hasStarted = false
    for (let args = start; account.stored.length < MAX_PROCESSES && !this.over.signal.aborted;) {
      const { stdout, stderr, mustResume, didWork } = await this.waggle(args)
      hasStarted ||= didWork
      if (/^(Answered \w+|Plan \w+ is (approved|sent back for revision))\.$/m.test(stderr))
        settled.add(matter)
      if (mustResume) {
        args = ['resume', id]
        continue
      }
      const result = JSON.parse(stdout)
      if (result.status === 'complete') {
        const { response, tasks, plan, usage } = result
        const said = comparable(JSON.stringify({ response, tasks, plan: plan?.text }), setup.folder)
        return void account.results.push({ ...JSON.parse(said), modelCalls: usage?.modelCalls })
      }
      if (result.status === 'needs_input') {
        const question = result.questions?.[0]?.id
        matter = question ?? result.planHash
        if (settled.has(matter)) account.askedAgain.push(matter)
        if (question) args = ['answer', id, ANSWER, '--question', question]
        else if (plans.add(matter).size > (scenario.revisions ?? 0)) args = ['approve', id, '--plan', matter]
        else args = ['revise', id, 'Go further', '--plan', matter]
        args.push('--resume')
      } else if (!hasStarted && stdout.includes('There is no run')) args = start
      else throw new Error(`waggle ${args.join(' ')} gave ${stdout.slice(0, 600)}`)
    }
    throw new Error(`The run ${id} did not end.`)
  }

  /** One process, from its start to its end or its death. */
  private async waggle(args: string[]) {
    const { account, setup } = this
    const startedAt = performance.now()
    const log = [`\n$ waggle ${args.join(' ')}`]
    const note = (line: string) => log.push(`${Math.round(performance.now() - startedAt)} ms: ${line}`)
    const exited = new AbortController()
    const strikes: Promise<void>[] = []
    const struck: Kill[] = []
    const isKilled = () => struck.some(({ victim }) => victim !== 'server')
    let goesOnAt: number | undefined
    let didWork = false

    const strike = async (kill: Kill) => {
      if (kill.afterMs) await sleep(kill.afterMs, undefined, exited).catch(() => undefined)
      const server = kill.victim === 'worker' ? undefined : await this.serverPid()
      if (isKilled() || exited.signal.aborted || setup.mayKill?.() === false) return void this.due.add(kill)
      // Where no server runs, the one who is about to start it is killed.
      const victim = server === undefined ? 'worker' : kill.victim
      if (victim !== 'server') command.kill()
      if (server !== undefined) killIfThere(server)
      struck.push({ ...kill, victim })
      note(`KILL ${JSON.stringify(struck.at(-1))}`)
    }
    const reach = async (point: Point) => {
      account.trace.push(point)
      if (!point.name.startsWith('file.')) note(`${point.name} ${point.subject}`)
      // The last of the steps that were cut short counts, or else the first new one.
      const goesOn = point.name === 'step.retried' || (point.name === 'step.started' && !didWork)
      if (goesOn && struck.length === 0) goesOnAt = performance.now()
      didWork ||= goesOn
      const kill = isKilled() ? undefined : this.takeKillAt(point)
      if (kill) strikes.push(strike(kill))
      if (kill && kill.afterMs === undefined) await strikes.at(-1)
    }
    const holdAt = [...this.due].map(({ name }) => name)
    const command = startCommand(args, { cwd: this.root, env: this.env, holdAt }, (point) =>
      reach(this.general(point)),
    )
    this.killWorker = command.kill
    void reach({ name: PROCESS_STARTED, subject: '' })

    const { stdout, stderr, isStuck } = await command.ended
    if (struck.length === 0) goesOnAt ??= performance.now()
    if (args[0] === 'resume' && goesOnAt !== undefined) account.resumeMs.push(goesOnAt - startedAt)
    exited.abort()
    await Promise.all(strikes)
    account.kills.push(...struck)
    note(`ended\n${stderr}${stdout.slice(0, 2000)}`)
    await appendFile(join(setup.folder, 'trial.log'), log.join('\n'))
    if (isStuck) throw new Error(`waggle ${args.join(' ')} was stuck.`)
    const stored = await readStore(this.home)
    account.stored.push(stored)
    for (const kill of struck) await setup.tamper?.(stored, kill)

    const hasCause = struck.length > 0 || stdout.includes('"reason":"repeated_failure"')
    const gaveUp = hasCause && !isKilled() && !/"status":"(complete|needs_input)"/.test(stdout)
    if (gaveUp) account.gaveUp++
    return { stdout, stderr, didWork, mustResume: isKilled() || gaveUp }
  }

  private takeKillAt(point: Point): Kill | undefined {
    const fits = (kill: Kill, { name, subject }: Point) =>
      kill.name === name && (kill.subject ?? subject) === subject
    const kill = [...this.due].find(
      (each) => fits(each, point) && this.account.trace.filter((past) => fits(each, past)).length >= each.nth,
    )
    if (kill) this.due.delete(kill)
    return kill
  }

  /** A path becomes a subject that every trial shares. */
  private general({ name, subject }: Point): Point {
    if (!subject.startsWith('/')) return { name, subject }
    if (!subject.startsWith(this.root)) return { name, subject: 'home' }
    return { name, subject: name.startsWith('file.') ? 'workspace' : basename(subject) }
  }

  private async serverPid(): Promise<number | undefined> {
    const { record, running } = await lastStart(serverFolder(this.env))
    return running ? record?.process.pid : undefined
  }
}
