// Damaged data and deleted folders, on real files. The model is scripted.
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { hashOf } from '../../src/adapters/hash.js'
import { openStore } from '../../src/adapters/store/store.js'
import { runData } from '../../src/adapters/store/run-data.js'
import { ask, calls, harness, shell, until } from '../support/harness.js'
import { expectDoneOnce, KINDS, parked, read, repeated, startJob, worker, writeAll } from './support.js'

const { hive, scenario, env } = await harness()
const store = openStore(env)
const approve = { onPlan: () => ({ decision: 'approve' as const }) }
const yes = { onQuestion: () => 'Yes' }

const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
const shadowOf = (root: string) => join(env.WAGGLE_HOME, 'shadows', hashOf(root, 12))

/** A job that parks on a refused request, once it has had a reply. */
async function halfDone(kind) {
  let isRefusing = true
  const made = scenario((request) =>
    isRefusing && made.requests.length > 1 ? { status: 401 } : worker(request),
  )
  expect(await startJob(hive, kind, made)).toMatchObject(parked('auth', /401/))
  isRefusing = false
  made.requests.splice(1)
  return { ...made, root: made.workspace.root, stored: store.blobs.locate(`runs/${(await made.memo()).uid}`) }
}

describe('a stored value', () => {
  const schema = z.object({ text: z.string() })
  async function stored(key: string) {
    const entry = store.entry(key, schema)
    await entry.write({ text: 'rm -rf build' })
    return { entry, file: store.blobs.locate(key), text: read(store.blobs.locate(key)) }
  }

  test('is never read wrong, whichever byte is flipped and wherever it is cut', async () => {
    const { entry, file, text } = await stored('runs/flipped/value')
    for (let at = 0; at < text.length; at++) {
      const flipped = text.slice(0, at) + String.fromCharCode(text.charCodeAt(at) ^ 1) + text.slice(at + 1)
      for (const damaged of [flipped, text.slice(0, at)]) {
        writeFileSync(file, damaged)
        await expect(entry.read()).rejects.toThrow(
          /flipped\/value is corrupt .* Restore it, or cancel the run/,
        )
      }
    }
  })

  test('can be mended by hand, by removing its checksum', async () => {
    const { entry, file, text } = await stored('runs/mended/value')
    writeFileSync(file, text.replace(/"sum":"\w+",/, '').replace('build', 'dist'))
    expect(await entry.read()).toEqual({ text: 'rm -rf dist' })
  })

  test.each(['steps', 'started'])('that marks a call as started may be lost from %s/', async (folder) => {
    const data = runData(store, `marked-${folder}`)
    expect(await data.markStarted('head', 0)).toBe(true)
    await store.blobs.remove(`runs/${data.uid}/${folder}`)
    expect(await data.markStarted('head', 0)).toBe(false)
  })
})

test.concurrent.each(KINDS)(
  '%s parks on corrupt data, then on a deleted folder, and goes on',
  async (kind) => {
    const { id, root, stored, requests } = await halfDone(kind)
    const saved = filesIn(stored).map((file) => [file, read(file)])
    for (const [file, text] of saved) writeFileSync(file, text.slice(0, -5))
    expect(await hive.resume(id, approve)).toMatchObject(parked('store', `${stored}.* is corrupt`))
    for (const [file, text] of saved) writeFileSync(file, text)

    renameSync(root, `${root}.away`)
    expect(await hive.resume(id, approve)).toMatchObject(parked('folder_gone', `${root}.* is gone`))
    expect(existsSync(root)).toBe(false)
    renameSync(`${root}.away`, root)

    expect(await hive.resume(id, approve)).toMatchObject({ status: 'complete' })
    expectDoneOnce(kind, root)
    expect(repeated(requests)).toEqual([])
  },
)

test.concurrent(
  'with no backup, a run whose data is lost is cancelled, and another takes its folder',
  async () => {
    const { id, root, stored, workspace } = await halfDone('agentRun')
    rmSync(join(stored, 'specs'), { recursive: true })
    for (const file of filesIn(stored)) writeFileSync(file, '')
    expect(await hive.resume(id)).toMatchObject(
      parked('store', /is missing.*cancel the run and start another/),
    )
    expect(await hive.cancel(id)).toMatchObject({
      ...parked('cancelled', /cancelled/),
      notices: expect.arrayContaining([expect.stringContaining('it is empty')]),
    })
    expect(read(root, 'log')).toBe('ran\n')
    expect(await hive.run('Again', { id, workspace })).toMatchObject({ status: 'complete' })
  },
)

test.concurrent(
  'a workspace that goes during a command parks the run, and its checkpoint brings it back',
  async () => {
    const { id, at, workspace, requests } = scenario([
      calls(shell('echo ran >> log')),
      calls(shell('touch .git; until [ ! -e log ]; do sleep 0.1; done')),
      'Done.',
    ])
    const { root } = workspace
    const running = hive.run('Go', at)
    await until(() => existsSync(join(root, '.git')))
    rmSync(root, { recursive: true })
    expect(await running).toMatchObject(parked('folder_gone', root))
    expect(requests).toHaveLength(2)

    const [, recipe] = /```sh\n(cd "[^]*?)```/.exec(
      read(import.meta.dirname, '../../docs/operations/troubleshooting.md'),
    )
    execFileSync('sh', ['-ec', recipe], { env: { ...env, WORKSPACE: root } })
    expect(await hive.resume(id)).toMatchObject({ status: 'complete' })
    expect(read(root, 'log')).toBe('ran\n')
    expect(JSON.stringify(await hive.diff(id))).not.toMatch(/deleted/)
  },
)

test.concurrent('an empty folder in the place of a project is not merged as a deletion', async () => {
  const { id, root } = await halfDone('project')
  renameSync(root, `${root}.away`)
  mkdirSync(root)
  expect(await hive.resume(id)).toMatchObject({ status: 'interrupted' })
  const [session] = readdirSync(join(shadowOf(root), 'sessions'))
  expect(readdirSync(join(shadowOf(root), 'sessions', session))).toEqual(['.git', 'log', 'notes'])
  rmSync(root, { recursive: true })
  renameSync(`${root}.away`, root)
  expect(await hive.resume(id)).toMatchObject({ status: 'complete' })
  expectDoneOnce('project', root)
})

test.concurrent('research writes its folder anew, once a person has made it again', async () => {
  const { id, root } = await halfDone('research')
  rmSync(join(root, 'out'), { recursive: true })
  mkdirSync(join(root, 'out'))
  expect(await hive.resume(id)).toMatchObject({ status: 'complete' })
  expectDoneOnce('research', root)
})

test.concurrent('stale git locks stop nothing, and damaged checkpoints stop no agent', async () => {
  const log = calls(shell('echo ran >> log'))
  const { id, at, workspace } = scenario([log, calls(ask('On?')), log, calls(ask('On?')), log, 'Done.'])
  const shadow = shadowOf(workspace.root)
  const notices = []
  const onEvent = (event) => event.type === 'notice' && notices.push(event.message)
  await hive.run('Go', at)

  const [records] = readdirSync(join(shadow, 'folders'))
  writeAll(shadow, { 'git/index.lock': '', [`folders/${records}/index.lock`]: '' })
  await hive.answer(id, 'Yes')
  await hive.resume(id, { onEvent })
  expect(notices.join()).not.toContain('checkpoint')

  rmSync(join(shadow, 'git/HEAD'))
  expect(await hive.resume(id, { ...yes, onEvent })).toMatchObject({ status: 'complete' })
  expect(notices.join()).toContain(`The checkpoints in ${shadow} are damaged`)
  expect(workspace.read('log')).toBe('ran\n'.repeat(3))
})

test.concurrent('damaged checkpoints park a project, which can start again without them', async () => {
  const { id, root, workspace } = await halfDone('project')
  const shadow = shadowOf(root)
  for (const file of filesIn(join(shadow, 'git/objects'))) {
    rmSync(file)
    writeFileSync(file, '')
  }
  expect(await hive.resume(id)).toMatchObject(parked('setup', `The checkpoints in ${shadow} are damaged`))
  expect(existsSync(join(root, 'log'))).toBe(false)

  await hive.cancel(id)
  renameSync(shadow, `${shadow}.damaged`)
  expect(await hive.runProject({ id, workspace })).toMatchObject({ status: 'complete' })
  expectDoneOnce('project', root)
})

test('a result that one run cannot store holds up that run alone, and is stored once it can be', async () => {
  const entry = (run: string) => store.entry(`runs/${run}/steps/reply`, z.string())
  const obstacle = store.blobs.locate('runs/blocked/steps')
  await store.blobs.put('runs/blocked/steps', 'A file, where a folder should be')

  await expect(entry('blocked').once(async () => 'Paid for')).rejects.toThrow()
  expect(await entry('free').once(async () => 'Its own')).toBe('Its own')
  rmSync(obstacle)
  expect(await entry('blocked').once(async () => 'Paid for again')).toBe('Paid for')
})
