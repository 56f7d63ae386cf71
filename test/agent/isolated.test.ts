// Runs that work in a copy. Real Temporal, git and shell. The model is a scripted test double.
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { cli } from '../support/cli.js'
import { ask, call, calls, harness, PLAN_PATH, until, Workspace, writePlan } from '../support/harness.js'
import { sh, verify } from '../support/project.js'
import type { Reply, Seen } from '../support/scripted-model/index.js'

const { hive, newHive, scenario } = await harness()

type Turn = Reply | ((request: Seen) => Reply | Promise<Reply>)

/** A folder with replies for several runs, which are told apart by their task. After its last reply, each says "Done." */
function folderWith(scripts: Record<string, Turn[]>) {
  const seen: Record<string, Seen[]> = {}
  const made = scenario((request) => {
    const name = /task-(\w+)/.exec(request.body)?.[1] ?? ''
    const turn = scripts[name][(seen[name] ??= []).push(request) - 1] ?? 'Done.'
    return typeof turn === 'function' ? turn(request) : turn
  })
  const { id, workspace } = made
  const job = (name: string) => ({ id: `${id}-${name}`, workspace, isolated: true })
  const task = (name: string) => `task-${name} of ${id}`
  return {
    workspace,
    seen,
    run: (name: string, more = {}) => hive.run(task(name), { ...job(name), ...more }),
    plan: (name: string, more = {}) => hive.planAndExecute(task(name), { ...job(name), ...more }),
    handle: (name: string) => hive.get(job(name).id),
  }
}

const WAIT = calls(ask('Go on?'))
const goOn = async ({ runId }: { runId: string }) => {
  await hive.answer(runId, 'Yes')
  return hive.resume(runId)
}
const paths = ({ files }) => files.map(({ path }) => path)

test.concurrent(
  "two runs and their user work at once, and a rewind takes back only one run's change",
  async () => {
    const { workspace, run, handle } = folderWith({
      a: [sh('echo a > a; sed -i.bak s/one/ONE/ list; rm list.bak'), WAIT],
      b: [sh('cp draft b'), WAIT],
      plain: [sh('touch plain')],
    })
    workspace.write('list', 'one\n\n\n\n\ntwo\n')
    workspace.write('draft', 'uncommitted\n')
    const [a, b] = await Promise.all([
      run('a', { check: 'test -f a; touch litter' }),
      run('b', { check: 'test -s b' }),
    ])

    expect(a).toMatchObject({ status: 'needs_input', isolated: true, landed: false })
    expect(workspace.list()).toEqual(['draft', 'list'])
    const during = await handle('a').diff()
    expect([paths(during), during.notices]).toEqual([['a', 'list'], [expect.stringContaining(a.copy)]])

    workspace.write('list', 'one\n\n\n\n\nTWO\n')
    expect((await run('plain', { isolated: false })).status).toBe('complete')
    for (const result of await Promise.all([goOn(a), goOn(b)]))
      expect(result).toMatchObject({ status: 'complete', verified: true, landed: true, copy: undefined })
    expect(workspace.list()).toEqual(['a', 'b', 'draft', 'list', 'plain'])
    expect([workspace.read('list'), workspace.read('b')]).toEqual(['ONE\n\n\n\n\nTWO\n', 'uncommitted\n'])
    expect([existsSync(a.copy), existsSync(b.copy)]).toEqual([false, false])
    expect(paths(await handle('a').diff())).toEqual(['a', 'list'])

    await expect(handle('a').rewind({ to: 1 })).rejects.toThrow(/lands as one change/)
    expect((await handle('a').rewind({ to: 0 })).notices.join()).not.toMatch(/pending/)
    expect([workspace.list(), workspace.read('list')]).toEqual([
      ['b', 'draft', 'list', 'plain'],
      'one\n\n\n\n\nTWO\n',
    ])
    await handle('a').undoRewind()
    expect(workspace.read('list')).toBe('ONE\n\n\n\n\nTWO\n')
  },
)

test.concurrent('a conflict goes back to the agent, and its resolution lands', async () => {
  const { workspace, run, seen } = folderWith({
    a: [sh('echo agent > f'), WAIT, 'Done.', sh('cat f; echo both > f')],
  })
  workspace.write('f', 'first\n')
  const waiting = await run('a', { historyLimit: 20 })
  workspace.write('f', 'user\n')

  expect(await goOn(waiting)).toMatchObject({ status: 'complete', landed: true, verified: undefined })
  expect(seen.a[3].last).toMatch(/conflict with yours[^]*\nf$/)
  expect(seen.a[4].last).toMatch(/<<<<<<<[^]*agent[^]*user/)
  expect(workspace.read('f')).toBe('both\n')
})

test.concurrent('a conflict that stays does not land, and prune keeps the work', async () => {
  const { root, has, json, waggle, write, read, id } = await cli(({ turn }) =>
    turn === 0 ? sh('echo agent > f; touch new') : turn === 1 ? WAIT : 'Done.',
  )
  await write('f', 'first\n')
  await waggle('run', 'Work', '--no-plan', '--isolated', '--id', id)
  await write('f', 'user\n')
  const result = await json('answer', id, 'Yes', '--resume')

  expect(result).toMatchObject({ code: 1, status: 'interrupted', landed: false, workspace: root })
  expect(result.interrupted).toEqual({
    reason: 'not_landed',
    message: expect.stringMatching(/conflict.* f\.$/),
  })
  expect([await read('f'), has('new')]).toEqual(['user\n', false])
  const { stdout } = await waggle('show', id)
  expect(stdout).toContain(result.copy)
  expect(stdout).toMatch(/not landed[^]*waggle continue/)

  expect(await json('prune', id)).toMatchObject({
    code: 1,
    kept: [{ reason: expect.stringContaining(result.copy) }],
  })
  expect(existsSync(join(result.copy, 'new'))).toBe(true)
  rmSync(result.copy, { recursive: true })
  expect(await json('prune', id)).toMatchObject({ code: 0, removed: [{ runId: id }] })
})

describe('runs that pass alone and break each other', () => {
  const FIRST = 'test -f a && test ! -f b'

  test.concurrent("the second's own check runs on the merged files", async () => {
    const { workspace, run, seen } = folderWith({ a: [sh('touch a'), WAIT], b: [sh('touch b')] })
    const waiting = await run('a', { check: FIRST })
    expect((await run('b', { check: 'test -f b' })).verified).toBe(true)

    expect(await goOn(waiting)).toMatchObject({ status: 'interrupted', verified: false, landed: false })
    expect([workspace.list(), seen.a.length]).toEqual([['b'], 5])
  })

  test.concurrent.each([true, false])("so does the first's, with isolated: %s", async (isolated) => {
    const { workspace, run, seen } = folderWith({ a: [sh('touch a')], b: [sh('touch b'), WAIT] })
    const waiting = await run('b', { check: 'test -f b' })
    expect((await run('a', { check: FIRST, isolated })).verified).toBe(true)
    const second = await goOn(waiting)

    expect(second).toMatchObject({ verified: false, landed: false, response: 'Done.' })
    expect(second.interrupted.message).toContain(FIRST)
    expect(seen.b[3].last).toContain(FIRST)
    expect(workspace.list()).toEqual(['a'])
  })

  test.concurrent('but not once the user has broken that check', async () => {
    const { workspace, run } = folderWith({ a: [sh('touch a')], b: [sh('touch b'), WAIT] })
    const waiting = await run('b', { check: 'test -f b' })
    await run('a', { check: FIRST })
    workspace.delete('a')

    expect(await goOn(waiting)).toMatchObject({ verified: true, landed: true })
  })

  test.concurrent('when they finish at the same moment', async () => {
    const { workspace, run } = folderWith({ a: [sh('touch a'), WAIT], b: [sh('touch b'), WAIT] })
    const waiting = await Promise.all([
      run('a', { check: `sleep 1; ${FIRST}` }),
      run('b', { check: 'sleep 1; test -f b' }),
    ])
    const results = await Promise.all(waiting.map(goOn))

    expect(results.map(({ verified }) => verified).sort()).toEqual([false, true])
    expect(workspace.list()).toEqual([results[0].verified ? 'a' : 'b'])
  })
})

test.concurrent(
  'a user who edits during every check gets a verdict on the folder that they have',
  async () => {
    const { workspace, run } = folderWith({ a: [sh('touch a')] })
    // With no sandbox, the check itself can play the user.
    const check = `test -f a; echo edit >> ${workspace.root}/notes; test "$(cat notes | wc -l)" -lt 4`
    workspace.write('notes', 'edit\n')
    const result = await run('a', { check, sandbox: 'off' })

    expect(result).toMatchObject({ status: 'complete', landed: true, verified: false })
    expect(result.remarks[0]).toMatch(/kept changing/)
  },
)

test.concurrent('each run has its own plan, which the user can edit at the review', async () => {
  const { workspace, plan, seen } = folderWith({
    a: [calls(writePlan('Plan A')), 'Planned.', sh('cp later a')],
    b: [calls(writePlan('Plan B')), 'Planned.'],
  })
  workspace.write(PLAN_PATH, 'Mine')
  const [a, b] = await Promise.all([plan('a'), plan('b')])
  expect([a, b].map(({ copy }) => readFileSync(join(copy, PLAN_PATH), 'utf8'))).toEqual([
    'Plan A\n',
    'Plan B\n',
  ])

  writeFileSync(join(a.copy, PLAN_PATH), `Edited\n\n${verify('test -s a')}`)
  workspace.write('later', 'written during the review')
  await hive.review(a.runId, { decision: 'approve' })
  await hive.review(b.runId, { decision: 'reject' })

  expect(await hive.resume(a.runId)).toMatchObject({ verified: true, landed: true, remarks: [] })
  expect(seen.a[2].system).toMatch(/Edited[^]*do not commit|do not commit[^]*Edited/)
  expect(await hive.resume(b.runId)).toMatchObject({ landed: false, copy: undefined, next: undefined })
  expect([existsSync(b.copy), workspace.read(PLAN_PATH)]).toEqual([false, 'Mine'])
})

test.concurrent("execute takes the user's plan", async () => {
  const { workspace, run, seen } = folderWith({ a: [sh('touch a')] })
  workspace.write(PLAN_PATH, `Touch a.\n\n${verify('test -f a')}`)

  expect(await run('a', { mode: 'execute' })).toMatchObject({ verified: true, landed: true })
  expect([seen.a[0].system.includes('Touch a.'), workspace.list()]).toEqual([true, ['a']])
})

test.concurrent('installed packages do not land, and a check that needs them does not verify', async () => {
  const install = (name: string) =>
    sh(`mkdir -p node_modules/${name}; touch node_modules/${name}/index.js ${name}.js`)
  const { workspace, run } = folderWith({ a: [install('left')], b: [install('right')] })

  expect(await run('a')).toMatchObject({
    landed: true,
    remarks: expect.arrayContaining([expect.stringMatching(/install left/)]),
  })
  expect(await run('b', { check: 'test -d node_modules/right' })).toMatchObject({
    landed: true,
    verified: false,
    remarks: [expect.stringMatching(/needs what does not land: install .*right/)],
  })
  expect(workspace.list()).toEqual(['left.js', 'right.js'])
})

test.concurrent('a note that arrives during the checks is read before anything lands', async () => {
  const { workspace, run, handle, seen } = folderWith({ a: [sh('touch a'), 'Done.', sh('mv a b')] })
  const gate = `${workspace.root}.gate`
  const check = `if test -f a; then touch ${gate}; while test -f ${gate}; do sleep 0.05; done; fi`
  const running = run('a', { check, sandbox: 'off' })
  await until(() => existsSync(gate))
  await handle('a').answer('Call it b')
  rmSync(gate)

  expect((await running).landed).toBe(true)
  expect([seen.a[2].last, workspace.list()]).toEqual([expect.stringContaining('Call it b'), ['b']])
})

test.concurrent("a landing during a plain run's command is not taken for that run's change", async () => {
  const { workspace, run, handle } = folderWith({
    plain: [sh('touch plain; until test -f a; do sleep 0.05; done')],
    a: [sh('touch a')],
  })
  const plain = run('plain', { isolated: false })
  await until(() => workspace.has('plain'))
  await Promise.all([run('a'), plain])

  expect((await handle('plain').rewind({ to: 0 })).clashes).toEqual(['a'])
})

test.concurrent(
  'a background process has ended before the work is read, and each call has its diff',
  async () => {
    const command = 'while :; do echo tick >> state; sleep 0.01; done'
    const { workspace, run, handle } = folderWith({
      a: [
        calls(call('__shell__', { command, background: true })),
        sh('until test -s state; do sleep 0.05; done'),
        sh('echo new > a'),
      ],
    })
    const ends: string[] = []
    const result = await run('a', { onEvent: ({ type, callId }) => type === 'tool_end' && ends.push(callId) })

    // A copy that changed after it was read would be kept.
    expect([result.landed, result.copy, workspace.list()]).toEqual([true, undefined, ['a', 'state']])
    expect(await handle('a').callDiff(ends[2])).toContain('+new')
  },
)

test.concurrent('a run goes on after its folder is renamed', async () => {
  const { workspace, plan } = folderWith({ a: [calls(writePlan('Plan')), 'Planned.', sh('touch a')] })
  const { runId } = await plan('a', { check: 'test -f a' })
  const root = `${workspace.root}-renamed`
  renameSync(workspace.root, root)
  const result = await newHive().resume(runId, {
    workspace: { root },
    onPlan: () => ({ decision: 'approve' }),
  })

  expect(result).toMatchObject({ verified: true, landed: true })
  expect(new Workspace({ root }).list()).toEqual(['a'])
})

test.concurrent('a fork is isolated too', async () => {
  const { workspace, run, handle } = folderWith({ a: [sh('touch a'), 'Done.', sh('touch b')] })
  await run('a')
  const { fork } = await handle('a').rewind({ to: 0, instruction: 'Call it b' })

  expect([fork.landed, workspace.list()]).toEqual([true, ['b']])
})

test.concurrent('with no folder, or in plan mode, it is refused', async () => {
  const { run } = folderWith({})
  await expect(run('a', { workspace: undefined })).rejects.toThrow(/copy of a folder/)
  await expect(run('a', { mode: 'plan' })).rejects.toThrow(/isolated.*plan mode/)
})

describe('a follow-up', () => {
  const followUp = async (handle, text = 'Go on') => (await handle.send(text)).wait()

  test.concurrent(
    'takes up the work of a cancelled run, and then of one that failed its checks',
    async () => {
      const { workspace, run, handle } = folderWith({
        a: [sh('touch a'), WAIT, sh('touch b'), 'Done.', 'Done.', 'Done.', sh('touch c')],
      })
      await run('a', { check: 'test -f c' })
      expect(await handle('a').cancel()).toMatchObject({ landed: false, copy: expect.any(String) })
      await expect(handle('a').send('Go on', { isolated: false })).rejects.toThrow(/has not landed/)
      const second = await followUp(handle('a'))
      expect([second.landed, workspace.list()]).toEqual([false, []])
      const third = await followUp(hive.get(second.runId))

      expect(third).toMatchObject({ isolated: true, verified: true, landed: true, copy: undefined })
      expect(workspace.list()).toEqual(['a', 'b', 'c'])
      expect(await handle('a').status()).toMatchObject({
        copy: undefined,
        notices: [expect.stringContaining(second.runId)],
      })
      expect(paths(await handle('a').diff())).toEqual(['a'])
    },
  )

  test.concurrent('starts without the work of a turn that was rewound', async () => {
    const { workspace, run, handle } = folderWith({
      a: [sh('touch a'), WAIT, sh('touch b'), WAIT, sh('touch c')],
    })
    await run('a')
    await handle('a').cancel()
    const second = hive.get((await followUp(handle('a'))).runId)
    await second.cancel()
    await second.rewind({ to: 0 })

    expect((await followUp(second)).landed).toBe(true)
    expect(workspace.list()).toEqual(['a', 'c'])
  })
})
