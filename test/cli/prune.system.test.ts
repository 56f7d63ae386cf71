// On the real server, which other tests share, with a home for each story. The model is a scripted double.
import { randomBytes, randomUUID } from 'node:crypto'
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { openStore } from '../../src/adapters/store/store.js'
import { chooseRuns } from '../../src/client/prune/choose.js'
import { filesAt } from '../../src/client/prune/folders.js'
import { originEntry, recordOrigin } from '../../src/temporal/origins.js'
import { prune } from '../../src/client/prune/index.js'
import { connect } from '../../src/temporal/index.js'
import { cli } from '../support/cli.js'
import { ask, calls, delegate, harness, shell, until } from '../support/harness.js'

const { newHive, scenario, env: sharedEnv, client } = await harness()
const server = await connect(sharedEnv, () => undefined)
const folder = realpathSync(mkdtempSync(join(tmpdir(), 'waggle-prune-')))
afterAll(async () => {
  await server.close()
  rmSync(folder, { recursive: true, force: true })
})

function newHome() {
  const home = mkdtempSync(join(folder, 'home-'))
  const env = { ...sharedEnv, WAGGLE_HOME: home }
  const store = openStore(env)
  return {
    home,
    env,
    store,
    hive: newHive({ env }),
    prune: (options = {}) => prune(server, { store, env }, { runIds: [], ...options }),
    files: () =>
      readdirSync(home, { recursive: true })
        .filter((path) => /^(store|outputs|scratch|tmp)\/.+\/./.test(path))
        .sort(),
    put(path) {
      mkdirSync(dirname(join(home, path)), { recursive: true })
      writeFileSync(join(home, path), 'data')
    },
  }
}

const listed = async (id, status = 'Completed') =>
  (await client.workflow.count(`RootWorkflowId = '${id}' AND ExecutionStatus = '${status}'`)).count
const idsOf = ({ removed }) => removed.map(({ runId }) => runId)

test.concurrent(
  'a run goes with all its histories, and with the payloads that they kept in the store',
  async () => {
    const home = newHome()
    const { id, at } = scenario([calls(shell('ls')), calls(shell('ls')), 'Done.'])
    const hive = newHive({
      env: home.env,
      historyLimit: 20,
      systemPrompt: '蜂'.repeat(70_000),
      maxContextTokens: 1e6,
    })
    await hive.run('Go', at)
    await until(() => listed(id))
    expect(await home.store.blobs.list('payloads')).toHaveLength(1)
    const { removed } = await home.prune({ runIds: [id] })
    expect(removed[0].workflows).toBeGreaterThan(1)
    expect(await home.store.blobs.list('payloads')).toEqual([])
  },
)

describe('the choice', () => {
  const run = (uid, more = {}) => ({
    uid,
    runId: uid,
    state: 'finished',
    endedAt: new Date(1),
    isOurs: true,
    needs: [],
    ...more,
  })
  const removed = (runs, runIds = []) =>
    chooseRuns(runs, { runIds, endedBefore: new Date(5) }).toRemove.map(({ uid }) => uid)

  test('takes old finished runs of this home, and those of others only by name', () => {
    const young = { endedAt: new Date(9) }
    const runs = [
      run('old'),
      run('young', young),
      run('begun', { ...young, isPartlyRemoved: true }),
      run('theirs', { isOurs: false }),
      run('unproved', { state: 'unknown' }),
    ]
    expect(removed(runs)).toEqual(['old', 'begun'])
    expect(removed(runs, ['theirs'])).toEqual(['theirs'])
    expect(() => removed(runs, ['old', 'unproved'])).toThrow('There is no run "unproved"')
  })

  test('keeps all that a staying run needs, however far back', () => {
    const chain = [run('a'), run('b', { needs: ['a'] }), run('c', { needs: ['b'] })]
    expect(removed([...chain, run('d', { state: 'live', needs: ['b'] })])).toEqual(['c'])
  })
})

test.concurrent('a run goes with its child, outputs and temp folder, and the workspace stays', async () => {
  const { hive, home, files, prune } = newHome()
  const { id, at, workspace } = scenario([
    calls(shell('echo mine > made.txt; echo x > $TMPDIR/x; seq 20000'), delegate('explore', 'Look')),
    'Seen.',
    'Done.',
  ])
  await hive.run('Work', at)
  await until(async () => (await listed(id)) === 2)
  const before = files()
  expect(new Set(before.map((path) => path.split('/')[0]))).toEqual(new Set(['outputs', 'store', 'tmp']))

  const { waggle } = await cli([], { WAGGLE_HOME: home })
  const dryRun = await waggle('prune', '--older-than', '0d', '--dry-run')
  expect(dryRun.stdout).toMatch(
    new RegExp(`^Would remove ${id}: 2 workflows, ([\\d.]+ kB)\nWould free \\1 from 1 run.\n$`),
  )
  expect(files()).toEqual(before)
  expect(idsOf(await prune({ endedBefore: new Date(Date.now() - 3_600_000) }))).toEqual([])

  expect((await prune()).bytes).toBeGreaterThan(100_000)
  expect(files()).toEqual([])
  expect(workspace.read('made.txt')).toBe('mine\n')
  await until(async () => (await listed(id)) === 0)
})

test.concurrent(
  'a live conversation keeps its earlier run, and a scratch workspace goes with its last',
  async () => {
    const { hive, files, prune } = newHome()
    const first = scenario([
      calls(shell('echo kept > note.txt')),
      'Noted.',
      calls(ask('More?')),
      calls(shell('cat note.txt')),
      ({ last }) => last,
    ])
    const second = `${first.id}-2`
    await hive.run(`Note ${first.id}`, { id: first.id, conversationId: 'chat' })
    await hive.run('Go on', { id: second, conversationId: 'chat' })
    await until(() => listed(first.id))

    expect(await prune()).toMatchObject({
      removed: [],
      kept: [{ runId: first.id, reason: `${second} continues or forks it` }],
    })
    await expect(prune({ runIds: [first.id, second] })).rejects.toThrow(`Run ${second} is still live`)
    expect((await hive.run('Yes', { conversationId: 'chat' })).response).toBe('kept')
    await until(() => listed(second))

    expect((await prune({ runIds: [first.id] })).removed).toMatchObject([{ scratch: [] }])
    expect((await prune({ runIds: [second] })).removed).toMatchObject([{ scratch: [{ files: 1 }] }])
    expect(files()).toEqual([])
  },
)

test.concurrent('checkpoints go with the last run that made any, and later runs start anew', async () => {
  const { hive, env, home, prune } = newHome()
  const writes = (name) => [calls(shell(`echo ${name} > ${name}`)), 'Done.']
  const { id, workspace } = scenario(['a', 'b', 'c'].flatMap(writes))
  workspace.write('large', randomBytes(200_000).toString('hex'))
  const run = async (name, by = hive) => {
    await by.run('Go', { id: `${id}-${name}`, workspace })
    await until(() => listed(`${id}-${name}`))
  }
  const held = async () => (await filesAt(join(home, 'shadows'))).reduce((sum, { bytes }) => sum + bytes, 0)
  // With a store of its own, so that only the checkpoints tell of its run.
  const otherEnv = { ...env, WAGGLE_STORE: mkdtempSync(join(folder, 'store-')) }
  const other = newHive({ env: otherEnv })
  await run('a')
  await run('b', other)

  const both = await prune({ runIds: [`${id}-a`, `${id}-b`], dryRun: true })
  expect(both.removed.map(({ bytes }) => bytes > 200_000)).toEqual([false, true])
  expect((await prune({ runIds: [`${id}-a`] })).bytes).toBeLessThan(200_000)
  expect((await other.diff(`${id}-b`)).patch).toContain('+b\n')
  expect((await prune({ runIds: [`${id}-b`] })).bytes).toBeGreaterThan(200_000)
  expect(await held()).toBeLessThan(1000)

  await run('c')
  await hive.rewind(`${id}-c`, { to: 0 })
  expect(workspace.list().sort()).toEqual(['a', 'b', 'large'])
})

test.concurrent('an id that was used again loses only its finished run', async () => {
  const { hive, prune } = newHome()
  const { id, at } = scenario(['First.', calls(ask('Sure?')), 'Second.'])
  await hive.run('One', at)
  await hive.run('Two', at)
  await until(() => listed(id))
  expect(idsOf(await prune())).toEqual([id])
  await hive.answer(id, 'Yes')
  expect((await hive.resume(id)).response).toBe('Second.')
})

test.concurrent('the data of a run that the server has deleted, as retention does, is removed', async () => {
  const { hive, files, prune } = newHome()
  const { id, handle } = scenario([calls(shell('echo kept > note.txt')), 'Done.'])
  await hive.run(`Note ${id}`, { id })
  await until(() => listed(id))
  await client.workflowService.deleteWorkflowExecution({
    namespace: server.namespace,
    workflowExecution: { workflowId: id },
  })
  await until(
    async () =>
      (await listed(id)) === 0 &&
      handle.describe().then(
        () => false,
        () => true,
      ),
  )
  expect(files()).not.toEqual([])

  expect(await prune()).toMatchObject({
    removed: [{ runId: id, workflows: 0, scratch: [{ files: 1 }] }],
    unproved: 0,
  })
  expect(files()).toEqual([])
})

test.concurrent(
  'data with no workflow goes only if it came from this server, and a cut prune is finished',
  async () => {
    const { home, store, put, prune } = newHome()
    const [lapsed, cut, research, elsewhere, unknown] = Array.from({ length: 5 }, () => randomUUID())
    for (const uid of [lapsed, cut, research, elsewhere, unknown]) put(`store/runs/${uid}/steps/a`)
    const scratch = (uid) => join(home, 'scratch', uid)
    put(`scratch/${research}/out/state/session.json`)
    put(`scratch/${lapsed}/note.txt`)
    put('precious/file')
    symlinkSync(join(home, 'precious'), join(scratch(lapsed), 'link'))
    for (const uid of [lapsed, cut, research])
      await recordOrigin(server, store, { uid, runId: uid, workspace: scratch(uid) })
    const origin = await originEntry(store, cut).require()
    await originEntry(store, cut).write({ ...origin, isCondemned: true })
    await originEntry(store, elsewhere).write({
      ...origin,
      uid: elsewhere,
      workspace: undefined,
      namespaceId: randomUUID(),
    })

    expect(idsOf(await prune({ endedBefore: new Date(0) }))).toEqual([cut])
    expect(await prune()).toMatchObject({ unproved: 2, keptFolders: [scratch(research)] })
    expect((await store.blobs.list('runs')).sort()).toEqual([elsewhere, unknown].sort())
    expect(readdirSync(join(home, 'scratch'))).toEqual([research])
    expect(existsSync(join(home, 'precious/file'))).toBe(true)
  },
)
