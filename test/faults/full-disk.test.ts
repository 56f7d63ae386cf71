// A real ENOSPC, on small file systems that only one process sees. The model is scripted.
import { spawn } from 'node:child_process'
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { MAIN } from '../support/cli.js'
import { calls, harness, shell, until } from '../support/harness.js'
import { needs } from '../support/programs.js'
import { kindOf } from '../support/research-model.js'
import {
  briefFor,
  expectDoneOnce,
  FACT,
  parked,
  projectFiles,
  repeated,
  worker,
  writeAll,
} from './support.js'

const { scenario, env } = await harness()
const base = realpathSync(mkdtempSync(join(tmpdir(), 'waggle-full-')))
const SMALL = ['a/store', 'b/shadows', 'c/shadows', 'd/server', 'work', 'research']
const [store, shadows, sessions, server, work, research] = SMALL.map((path) => join(base, path))
const roomy = join(base, 'roomy')

const mounts = SMALL.flatMap((path) => {
  mkdirSync(join(base, path), { recursive: true })
  return ['--size', String(2 ** 21), '--tmpfs', join(base, path)]
})
const bubblewrap = needs('bwrap')
const startInside = () =>
  spawn(
    'bwrap',
    [
      '--dev-bind',
      '/',
      '/',
      '--die-with-parent',
      ...mounts,
      process.execPath,
      join(import.meta.dirname, 'small-disks.js'),
    ],
    { env, stdio: ['ignore', 'inherit', 'inherit', 'ipc'] },
  )
const inside = bubblewrap.found ? startInside() : undefined
const heard = []
inside?.on('message', (message) => heard.push(message))
afterAll(() => {
  inside?.kill('SIGKILL')
  rmSync(base, { recursive: true, force: true })
})

let asked = 0
async function there(command: string, ...args: unknown[]) {
  const number = ++asked
  inside.send({ number, command, args })
  return (await until(() => heard.find((message) => message.number === number))).value
}
const fill = (folder: string) => `cat /dev/zero > ${folder}/filler`
const free = (folder: string) => there('sh', `rm ${folder}/filler`)
const full = (folder: string) => parked('disk_full', new RegExp(`${folder}.*Free some space`))

bubblewrap.concurrent(
  'a reply and a result that the store has no room for are held, and not paid for twice',
  async () => {
    const home = join(base, 'a')
    const { id, workspace, requests } = scenario([
      async () => (
        await there('sh', fill(store)),
        calls(shell(`echo ran >> log; ${fill(store)}; echo kept`))
      ),
      'Done.',
    ])
    const running = there('hive', home, 'run', 'Go', { id, root: workspace.root })
    const events = () => heard.filter((message) => message.home === home).map(({ event }) => event)
    const retry = await until(() => events().find(({ type }) => type === 'retry'))
    expect(retry.message).toMatch(`The disk that holds ${store} is full`)
    await free(store)

    // The second time it stays full until the run has parked.
    expect(await running).toMatchObject(full(store))
    await free(store)
    expect(await there('hive', home, 'resume', id, {})).toMatchObject({ status: 'complete' })
    expect(requests.map(({ last }) => last)).toEqual(['Go', expect.stringContaining('kept')])
    expectDoneOnce('agentRun', workspace.root)
  },
)

bubblewrap.concurrent('with no room for a checkpoint, the command waits', async () => {
  const home = join(base, 'b')
  const { id, workspace, requests } = scenario([
    calls(shell('true')),
    async () => (
      writeAll(workspace.root, { mine: 'new' }),
      await there('sh', fill(shadows)),
      calls(shell('echo ran >> log'))
    ),
    'Done.',
  ])
  expect(await there('hive', home, 'run', 'Go', { id, root: workspace.root })).toMatchObject(full(shadows))
  expect(workspace.has('log')).toBe(false)
  await free(shadows)
  expect(await there('hive', home, 'resume', id, {})).toMatchObject({ status: 'complete' })
  expectDoneOnce('agentRun', workspace.root)
  expect(requests).toHaveLength(3)
})

bubblewrap.concurrent('a check that runs out of space has not failed', async () => {
  const home = join(base, 'c')
  const { id, workspace, requests } = scenario((request) => worker(request))
  writeAll(workspace.root, projectFiles(id, `mkdir ${base}/once && ${fill(sessions)} || echo built > output`))
  expect(await there('hive', home, 'runProject', null, { id, root: workspace.root })).toMatchObject(
    full(sessions),
  )
  await free(sessions)
  expect(await there('hive', home, 'resume', id, {})).toMatchObject({ status: 'complete' })
  expectDoneOnce('project', workspace.root)
  expect(requests).toHaveLength(2)
})

bubblewrap.concurrent('no command starts in a full workspace', async () => {
  const { id, requests } = scenario([calls(shell('echo ran >> log')), 'Done.'])
  await there('sh', fill(work))
  expect(await there('hive', roomy, 'run', id, { id, root: work })).toMatchObject(full(work))
  await free(work)
  expect(await there('hive', roomy, 'resume', id, {})).toMatchObject({ status: 'complete' })
  expect(await there('sh', `cat ${work}/log`)).toBe('ran\n')
  expect(requests).toHaveLength(2)
})

bubblewrap.concurrent('research parks on a full folder, and keeps what it has found', async () => {
  const { id, workspace, requests } = scenario(async (request) => {
    if (kindOf(request) === 'task' && request.turn === 0) await there('sh', fill(research))
    return worker(request)
  })
  writeAll(workspace.root, { 'ferry.md': FACT })
  const options = { id, out: join(research, 'out'), sources: [workspace.root], depth: 'executive' }
  expect(await there('hive', roomy, 'research', { brief: briefFor(id) }, options)).toMatchObject(
    full(research),
  )
  await free(research)
  expect(await there('hive', roomy, 'resume', id, {})).toMatchObject({ status: 'complete' })
  expect(await there('sh', `cat ${research}/out/output/report.md`)).toContain('35 minutes')
  expect(repeated(requests)).toEqual([])
})

bubblewrap.concurrent('a command says so when the embedded server has no room', async () => {
  const list = `TEMPORAL_ADDRESS= WAGGLE_HOME=${base}/d ${process.execPath} ${MAIN} ui`
  const said = await there('sh', `${fill(server)}; ${list}`)
  expect(said).toContain(`The disk that holds ${server} is full`)
  expect(said).toMatch(/waggle: The disk is full .* Free some space/)
})
