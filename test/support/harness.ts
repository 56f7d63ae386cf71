// Runs agents on the real Temporal server, against one scripted model that many tests share.
import { randomBytes } from 'node:crypto'
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { constants, runInThisContext } from 'node:vm'
import { builtFile } from '../../src/adapters/fs/paths.js'
import type { HiveConfig } from '../../src/index.js'
import { kindOf, verdictsFor } from './research-model.js'
import { scriptedModel, type Reply, type Seen } from './scripted-model/index.js'
import type { Call } from './scripted-model/wire.js'

// Jest refuses a lazy import once any concurrent test has ended, so Node itself loads the built library.
export const nodeImport = runInThisContext('(url) => import(url)', {
  importModuleDynamically: constants.USE_MAIN_CONTEXT_DEFAULT_LOADER,
})
export const built = (path: string) => nodeImport(pathToFileURL(builtFile(path)).href)
const { connect }: typeof import('../../src/temporal/index.js') = await built('temporal/index.js')
export const { Hive, Workspace, PLAN_PATH, PLAN_FS_PATH }: typeof import('../../src/index.js') =
  await built('index.js')

export const SILENT = { debug() {}, info() {}, warn() {}, error() {} }

/** Serves a queue in this process. Gives the function that stops the worker. */
export async function serveQueue(queue: string, env: NodeJS.ProcessEnv) {
  const serve: typeof import('../../src/worker/serve.js') = await built('worker/serve.js')
  const worker = await serve.serveQueue({ taskQueue: queue, env, grace: 0, logger: SILENT })
  return () => worker.stop()
}

export const call = (name: string, input: Call['input'] = {}): Call => ({ name, input })
export const shell = (command: string) => call('__shell__', { command })
export const ask = (...questions: string[]) =>
  call('__ask_user__', { questions: questions.map((question) => ({ question })) })
export const delegate = (agent: string, prompt: string) => call('__sub_agent__', { agent, prompt })
export const writePlan = (text: string) => shell(`cat << 'EOF' > ${PLAN_FS_PATH}\n${text}\nEOF`)
export const calls = (...made: Call[]): Reply => ({ calls: made })

/** The results that a request ends with. */
export function resultsIn({ messages }: Seen): string[] {
  const since = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1)
  return since.filter(({ role }) => role === 'tool').map(({ text }) => text)
}

export async function until<Value>(look: () => Value | Promise<Value>) {
  for (const deadline = Date.now() + 150_000; Date.now() < deadline; await sleep(50)) {
    const value = await look()
    if (value) return value
  }
  throw new Error(`Gave up waiting for ${look}`)
}

type Turn = Reply | ((request: Seen) => Reply | Promise<Reply>)

/** Call it at the top of a test file. Its tests share a worker, so they are best run concurrently. */
export async function harness(shared: HiveConfig = {}, extraEnv: NodeJS.ProcessEnv = {}) {
  const scripts = new Map<string, (request: Seen) => Reply | Promise<Reply>>()
  const model = await scriptedModel((request) => {
    const script = scripts.get(/case-[0-9a-f]{8}/.exec(request.body)?.[0] ?? '')
    // A judge sees no path or goal. A test that scripts it puts its id in a source's name.
    if (!script && kindOf(request) === 'judge') return verdictsFor(request)
    return script ? script(request) : { status: 400, errorMessage: 'The request names no scenario' }
  })
  const env = { ...process.env, ...model.env, ...extraEnv }
  const server = await connect(env, () => undefined)
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'waggle-agent-')))
  const hives: InstanceType<typeof Hive>[] = []
  function newHive(config: HiveConfig = {}) {
    const made = new Hive({ env, ...shared, ...config })
    hives.push(made)
    return made
  }
  const hive = newHive()

  afterAll(async () => {
    await Promise.all(hives.map((each) => each.close()))
    await Promise.all([model.close(), server.close()])
    rmSync(folder, { recursive: true, force: true })
    expect(model.rejected).toEqual([])
  })

  /**
   * A run id, a workspace and the replies for it: a list is given out in order, to whichever agent asks.
   * Requests are told apart by the id in the workspace's path, so a run in a scratch folder names it in its task.
   */
  function scenario(script: Turn[] | Exclude<Turn, Reply>) {
    const id = `case-${randomBytes(4).toString('hex')}`
    mkdirSync(join(folder, id))
    const workspace = new Workspace({ root: join(folder, id) })
    const requests: Seen[] = []
    scripts.set(id, (request) => {
      const turn = Array.isArray(script) ? script[requests.length] : script
      requests.push(request)
      if (turn === undefined)
        return { status: 400, errorMessage: `The script has no reply ${requests.length}` }
      return typeof turn === 'function' ? turn(request) : turn
    })
    const handle = server.client.workflow.getHandle(id)
    const memo = async () => (await handle.describe()).memo ?? {}
    return { id, workspace, at: { id, workspace }, requests, handle, memo }
  }

  return { hive, newHive, scenario, env, client: server.client }
}
