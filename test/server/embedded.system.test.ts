import { execFile, execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { mkdir, readdir, readFile, readlink, stat, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { promisify } from 'node:util'
import { builtFile } from '../../src/adapters/fs/paths.js'
import {
  connect,
  hasSearchAttributes,
  inspectServer,
  runUrl,
  stopEmbeddedServer,
} from '../../src/temporal/index.js'
import { built } from '../support/harness.js'
import { startTimeOf, isAlive } from '../../src/temporal/process.js'
import { claim, hasCrashed, lastStart } from '../../src/temporal/record.js'
import { uiAnswers } from '../../src/temporal/ui.js'
import { atEnd, listen, quiet, realCli, refusal, script, tempFolder } from './support.js'

const onLinux = process.platform === 'linux' ? test : test.skip

async function freshHome() {
  const root = await tempFolder()
  const folder = join(root, 'home', 'server')
  const launches = join(root, 'launches')
  const env = {
    PATH: process.env.PATH,
    WAGGLE_HOME: join(root, 'home'),
    // The real CLI, with a note of each server that it is asked to be.
    WAGGLE_TEMPORAL_BIN: await script(
      join(root, 'temporal'),
      `[ "$1" = server ] && echo $$ >> '${launches}'\nexec '${realCli}' "$@"`,
    ),
  }
  const record = async () => (await lastStart(folder)).record!
  const kill = async () => {
    const { record, running } = await lastStart(folder).catch(() => ({ record: undefined, running: false }))
    if (running) process.kill(record!.process.pid, 'SIGKILL')
    while (running && (await isAlive(record!.process))) await sleep(10)
  }
  atEnd(kill)
  const launched = async () => (await readFile(launches, 'utf8').catch(() => '')).split('\n').filter(Boolean)
  return { root, folder, env, record, kill, launched }
}

async function open(env, say: (line: string) => void = quiet) {
  const server = await connect(env, say)
  atEnd(() => server.close())
  return server
}

/** Arguments for a separate process that connects, prints what it is told, and must exit by itself. */
const command = (prelude = '') => [
  '--input-type=module',
  '--eval',
  `${prelude}
   const { connect } = await import('${pathToFileURL(builtFile('temporal/index.js'))}')
   const server = await connect(process.env, console.error)
   console.log(server.address)
   await server.close()`,
]

describe('one home, through its life', () => {
  let home: Awaited<ReturnType<typeof freshHome>>
  let outputs: { stdout: string; stderr: string }[]
  const status = async (server) => (await server.client.workflow.getHandle('kept').describe()).status.name

  beforeAll(async () => {
    home = await freshHome()
    const env = { ...home.env, ANTHROPIC_API_KEY: 'not-a-real-key' }
    outputs = await Promise.all(
      [1, 2, 3].map(() => promisify(execFile)(process.execPath, command(), { env })),
    )
    const { client } = await open(home.env)
    await client.workflow.start('waits', {
      workflowId: 'kept',
      taskQueue: 'unserved',
      searchAttributes: { WaggleKind: ['plan'], WaggleStatus: ['running'], WaggleWorkspace: ['/a'] },
    })
  })

  test('three commands at once share one server, and one of them says so', async () => {
    expect(await home.launched()).toHaveLength(1)
    expect(new Set(outputs.map(({ stdout }) => stdout)).size).toBe(1)
    expect(outputs.filter(({ stderr }) => stderr.includes('Started Temporal'))).toHaveLength(1)
  })

  test('it has the attributes, a year of retention, links to its UI and a private home', async () => {
    const said: string[] = []
    const server = await open(home.env, (line) => said.push(line))
    const { config } = await server.client.workflowService.describeNamespace({ namespace: 'default' })
    expect(said).toEqual([])
    expect(server.embedded).toBe(true)
    expect(await hasSearchAttributes(server)).toBe(true)
    expect(Number(config!.workflowExecutionRetentionTtl!.seconds)).toBe(365 * 86_400)
    expect(runUrl(server, 'a/b c')).toBe(`${server.url}/namespaces/default/workflows/a%2Fb%20c`)
    expect((await stat(home.env.WAGGLE_HOME)).mode & 0o777).toBe(0o700)
    expect(existsSync(join(home.folder, 'temporal.db-wal'))).toBe(true)
    expect(await inspectServer(home.env)).toEqual({
      ok: true,
      detail: expect.stringContaining(server.address),
    })
  })

  onLinux('it holds no secret, and listens on loopback alone', async () => {
    const proc = `/proc/${(await home.record()).process.pid}`
    expect(await readFile(`${proc}/environ`, 'utf8')).not.toContain('not-a-real-key')
    const fds = await readdir(`${proc}/fd`)
    const files = await Promise.all(fds.map((fd) => readlink(`${proc}/fd/${fd}`).catch(() => '')))
    const tables = await Promise.all(
      ['tcp', 'tcp6'].map((t) => readFile(`${proc}/net/${t}`, 'utf8').catch(() => '')),
    )
    const hosts = tables
      .flatMap((table) => table.split('\n'))
      .map((line) => line.trim().split(/\s+/))
      .filter((row) => row[3] === '0A' && files.includes(`socket:[${row[9]}]`))
      .map((row) => row[1].split(':')[0])
    expect(new Set(hosts)).toEqual(new Set(['0100007F']))
  })

  test('after SIGKILL it comes back once, on the same ports, with its runs', async () => {
    const before = await home.record()
    await home.kill()
    expect(await hasCrashed(home.folder)).toBe(true)
    const [server] = await Promise.all([open(home.env), open(home.env)])
    expect((await home.record()).ports).toEqual(before.ports)
    expect(await home.launched()).toHaveLength(2)
    expect(await status(server)).toBe('RUNNING')
  })

  test('after a reboot, strangers that have its pid and its port are left alone', async () => {
    const before = await home.record()
    await home.kill()
    const stranger = spawn('sleep', ['60'], { detached: true, stdio: 'ignore' })
    atEnd(() => stranger.kill())
    const stale = { ...before, process: { ...before.process, pid: stranger.pid } }
    await writeFile(join(home.folder, `start-${before.generation}.json`), JSON.stringify(stale))
    const squatter = await listen(before.ports.grpc)

    expect(await stopEmbeddedServer(home.env)).toBe(false)
    const server = await open(home.env)
    expect(await status(server)).toBe('RUNNING')
    expect(server.address).not.toBe(squatter.address)
    expect((await home.record()).ports.ui).toBe(before.ports.ui)
    expect(await startTimeOf(stranger.pid!)).toBeDefined()
  })

  test('down stops it, once', async () => {
    const { process: server } = await home.record()
    expect(await stopEmbeddedServer(home.env)).toBe(true)
    expect(await isAlive(server)).toBe(false)
    expect(await hasCrashed(home.folder)).toBe(false)
    expect(await stopEmbeddedServer(home.env)).toBe(false)
    expect(await inspectServer(home.env)).toEqual({ ok: true, detail: expect.stringContaining('stopped') })
  })

  test('`waggle ui` starts it, and gives a link that shows its runs at once', async () => {
    const { stdout } = await promisify(execFile)(process.execPath, [builtFile('cli/main.js'), 'ui'], {
      env: home.env,
    })
    expect((await fetch(`${stdout.trim()}/api/v1/namespaces/default/workflows/kept`)).status).toBe(200)
  })
})

test.each([
  ['says nothing', () => {}],
  ['answers 503', (socket) => socket.end('HTTP/1.1 503 Unavailable\r\nContent-Length: 0\r\n\r\n')],
])('the wait for a UI that %s comes to an end', async (_, serve) => {
  const { address } = await listen(0, serve)
  expect(await uiAnswers({ url: `http://${address}`, namespace: 'default' }, 200)).toBe(false)
})

test('a server that dies under a command is started again, and its worker waits for that', async () => {
  const home = await freshHome()
  const said: string[] = []
  const server = await connect(home.env, (line) => said.push(line), { revive: true })
  try {
    const { createWorker } = await built('worker/create.js')
    const logger = (await built('adapters/log.js')).stderrLogger(home.env)
    await home.kill()
    const observer = { emit() {}, changed() {} }
    const worker = await createWorker({ server, queue: 'own', env: home.env, logger, observer })
    await worker.drain()
    expect((await home.record()).generation).toBe(2)
    expect(said.at(-1)).toContain('has died. Starting it again')
  } finally {
    await server.close()
  }
})

describe('a starter that is killed', () => {
  /** Makes the process kill itself just before, or just after, a call of node:fs. */
  const dieAt = (call: string, wait: number) => `
    import fs from 'node:fs'
    import { syncBuiltinESMExports } from 'node:module'
    const real = fs.${call}
    const die = () => process.kill(process.pid, 'SIGKILL')
    fs.${call} = (...args) => {
      if (${wait} === 0) die()
      return real(...args).finally(() => setTimeout(die, ${wait}))
    }
    syncBuiltinESMExports()`

  test.each([
    ['before its server is on record', dieAt('linkSync', 0)],
    ['while its server starts', dieAt('promises.rename', 10)],
  ])('%s leaves one server to be started and set up', async (_, prelude) => {
    const home = await freshHome()
    const starter = spawn(process.execPath, command(prelude), { env: home.env, stdio: 'ignore' })
    expect(await once(starter, 'exit')).toEqual([null, 'SIGKILL'])

    const { client } = await open(home.env)
    const { config } = await client.workflowService.describeNamespace({ namespace: 'default' })
    expect(Number(config!.workflowExecutionRetentionTtl!.seconds)).toBe(365 * 86_400)
    expect(await home.launched()).toEqual([String((await home.record()).process.pid)])
    await home.kill()
  })
})

describe('a start that goes wrong', () => {
  const deadStart = (generation: number, state: 'creating' | 'ready') => ({
    format: 1 as const,
    generation,
    process: { pid: Number(execFileSync('sh', ['-c', 'echo $$'])), birth: 'another boot' },
    ports: { grpc: 40_001, ui: 40_002 },
    state,
  })

  test('a database left half made is made again', async () => {
    const home = await freshHome()
    const dying = await script(
      join(home.root, 'dying'),
      `[ "$1" = server ] || exec '${realCli}' "$@"\necho half > temporal.db\necho 'Error: disk full' >&2`,
    )
    const message = await refusal(connect({ ...home.env, WAGGLE_TEMPORAL_BIN: dying }, quiet))
    expect(message).toMatch(/disk full.*server\.log/)
    expect(await hasSearchAttributes(await open(home.env))).toBe(true)
    await home.kill()
  })

  test('a damaged database that may hold runs is reported and kept', async () => {
    const home = await freshHome()
    const database = join(home.folder, 'temporal.db')
    await mkdir(home.folder, { recursive: true })
    await writeFile(database, 'not a database '.repeat(100))
    expect(await refusal(connect(home.env, quiet))).toContain('not a database')
    expect(await readFile(database, 'utf8')).toBe('not a database '.repeat(100))
  })

  test('a starter that wakes after later starts cannot claim its old number', async () => {
    const folder = await tempFolder()
    expect(await claim(folder, deadStart(1, 'ready'))).toBe(true)
    expect(await claim(folder, deadStart(2, 'ready'))).toBe(true)
    expect(await claim(folder, deadStart(1, 'creating'))).toBe(false)
    expect(await readdir(folder)).toEqual(['start-2.json'])
  })

  test('a record in a later format starts nothing', async () => {
    const home = await freshHome()
    await mkdir(home.folder, { recursive: true })
    await writeFile(
      join(home.folder, 'start-1.json'),
      JSON.stringify({ ...deadStart(1, 'ready'), format: 2 }),
    )
    expect(await refusal(connect(home.env, quiet))).toContain('newer Waggle')
    expect(await home.launched()).toEqual([])
  })

  test('a home that is a file is named', async () => {
    const home = await freshHome()
    await writeFile(home.env.WAGGLE_HOME, '')
    expect(await refusal(connect(home.env, quiet))).toContain('Set WAGGLE_HOME')
  })
})
