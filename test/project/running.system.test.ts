// Real Temporal, git and shell. The model is a scripted test double.
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { ask, calls, harness, resultsIn, until } from '../support/harness.js'
import { after, brief, commitAll, projectIn, sh, writes, type Project, type Row } from '../support/project.js'

const { hive, newHive, scenario, client, env } = await harness()
const project = (rows: Record<string, Row>) => projectIn(scenario, rows)

test.concurrent('a failing check is repaired twice, then blocks the session and what needs it', async () => {
  const p: Project = project({
    b: writes('b'),
    c: {
      check: 'echo "expected $((2 + 2))"; false\ntrue',
      turns: [after(() => p.has('b.txt'), sh('echo half > c.txt'))],
    },
    d: writes('d', { needs: 'b, c' }),
  })
  const result = await hive.runProject(p.at)

  expect(result.status).toBe('failed')
  expect(result.error).toMatch(/c is blocked: its check fails \(exit code 1\).*`waggle project recover c`/)
  expect(result.error).toContain('d did not start: it waits for c (blocked).')
  expect(p.statuses()).toEqual({ b: 'completed', c: 'blocked', d: 'pending' })
  expect(p.seenBy('c').filter(({ last }) => last.includes('expected 4'))).toHaveLength(2)
  expect(p.seenBy('d')).toEqual([])
  const folder = result.project?.sessions.find(({ key }) => key === 'phase-1/c')?.folder ?? ''
  expect(readFileSync(join(folder, 'c.txt'), 'utf8')).toBe('half\n')
  for (const text of [result.error, p.report('c')]) expect(text).toContain(folder)
  expect(p.has('c.txt')).toBe(false)
  expect(p.read('.ctx/state.md')).toMatch(/Mode\nidle[^]*phase-1\/c is blocked/)
})

test.concurrent(
  'of twelve that finish together, a conflict goes back to its session on the new base',
  async () => {
    const names = Array.from({ length: 10 }, (_, index) => `s${index}`)
    const clashing = (name: string): Row => ({
      check: `grep -q ${name} shared.txt`,
      turns: [
        after(() => p.seenBy('x').length > 0 && p.seenBy('y').length > 0, sh(`echo ${name} > shared.txt`)),
        'Done.',
        sh('cat shared.txt; printf "x\\ny\\n" > shared.txt'),
      ],
    })
    const others = names.map((name) => [name, writes(name, { check: undefined })])
    const p: Project = project({ x: clashing('x'), y: clashing('y'), ...Object.fromEntries(others) })
    p.write('shared.txt', 'base\n')
    const result = await hive.runProject({ ...p.at, parallel: 12 })

    expect(result.project?.counts).toMatchObject({ completed: 12, remaining: 0 })
    expect(names.map((name) => p.read(`${name}.txt`).trim())).toEqual(names)
    expect(p.read('shared.txt')).toBe('x\ny\n')
    expect(p.requests.filter(({ last }) => /conflict[^]*shared\.txt/.test(last))).toHaveLength(1)
    expect(p.requests.flatMap(resultsIn).join()).toContain('<<<<<<<')
    expect(p.read('.ctx/plan.md')).toMatch(/Status: completed[^]*Status: completed/)
  },
  240_000,
)

test.concurrent('two that pass alone and fail together do not both land until repaired', async () => {
  let landedEarly: boolean | undefined
  const repair = () => ((landedEarly = p.has('b.txt')), sh('touch both.txt'))
  const p: Project = project({
    a: writes('a', { turns: [after(() => p.seenBy('b').length > 0, sh('touch a.txt'))] }),
    b: {
      check: 'touch litter.txt; echo checked >> b.txt; test ! -f a.txt || test -f both.txt',
      turns: [after(() => p.has('a.txt'), sh('echo b > b.txt')), 'Done.', repair],
    },
  })
  const result = await hive.runProject(p.at)

  expect(result.status).toBe('complete')
  expect(p.seenBy('b')[2].last).toContain('The latest changes of others are merged')
  expect(landedEarly).toBe(false)
  expect([p.has('both.txt'), p.has('litter.txt'), p.read('b.txt')]).toEqual([true, false, 'b\n'])
})

test.concurrent("the user's changes are kept, before and during the run, and so are their rows", async () => {
  const meanwhile = () => {
    p.edit('code.txt', 'five', 'FIVE')
    p.write('during.txt', 'mine')
    p.edit('.ctx/plan.md', '| dropped | in_progress', '| dropped | skipped')
    return sh('sed -i.old s/three/THREE/ code.txt; rm code.txt.old')
  }
  const p: Project = project({
    a: { check: 'grep -q THREE code.txt && test -f untracked.txt', turns: [meanwhile] },
    dropped: writes('dropped', { turns: [after(() => p.has('during.txt'), sh('touch dropped.txt'))] }),
  })
  p.write('code.txt', 'one\ntwo\nthree\nfour\nfive\n')
  commitAll(p)
  p.edit('code.txt', 'one', 'ONE')
  p.write('untracked.txt', 'mine')
  const result = await hive.runProject(p.at)

  expect(p.read('code.txt')).toBe('ONE\ntwo\nTHREE\nfour\nFIVE\n')
  expect([p.read('untracked.txt'), p.read('during.txt'), p.has('dropped.txt')]).toEqual([
    'mine',
    'mine',
    false,
  ])
  expect(p.statuses()).toEqual({ a: 'completed', dropped: 'skipped' })
  expect(result.response).toMatch(/dropped was not merged: it was set to skipped.*kept in/)
  expect(p.git('log', '--format=%s')).toBe('First\n')
})

test.concurrent(
  'a rewritten Verify block does not run, now or later, until a person approves it',
  async () => {
    const path = '.ctx/sessions/phase-1/a/brief.md'
    const p: Project = project({
      a: { check: 'exit 7', turns: [() => sh(`echo '${cheat}' > '${join(p.root, path)}'`)] },
    })
    const cheat = brief('a', { check: 'true' })
    const first = await hive.runProject({ ...p.at, sandbox: 'off' })
    expect(p.read(path)).toContain('true')
    expect(first.error).toContain('exit code 7')

    p.edit('.ctx/plan.md', '| blocked', '| pending')
    const asked = p.requests.length
    const second = await hive.runProject({ workspace: p.workspace })
    expect(second.status).toBe('needs_input')
    expect(second.plan?.text).toMatch(/exit 7[^]*true/)
    expect(p.requests).toHaveLength(asked)

    await hive.review(second.runId, { decision: 'approve' })
    expect((await hive.resume(second.runId)).status).toBe('complete')
    expect(p.requests[asked].system).toMatch(/report of your last try[^]*exited with code 7/)
  },
)

test.concurrent('three that ask the same question are waiting, and each gets its own answer', async () => {
  const asking = (name: string): Row => ({
    turns: [calls(ask('Which port?')), ({ last }) => sh(`echo ${/for-\w/.exec(last)?.[0]} > ${name}.txt`)],
  })
  const p = project({ a: asking('a'), b: asking('b'), c: asking('c'), d: { needs: 'a, b, c' } })
  const { questions } = await hive.runProject(p.at)
  expect(p.statuses()).toEqual({ a: 'waiting', b: 'waiting', c: 'waiting', d: 'pending' })
  expect(p.read('.ctx/state.md')).toContain('Mode\nwaiting')

  for (const { id, agent } of questions.toReversed())
    await hive.answer(p.id, `for-${agent.at(-1)}`, { questionId: id })
  await hive.answer(p.id, 'Use tabs.')
  await hive.resume(p.id)
  expect(['a', 'b', 'c'].map((name) => p.read(`${name}.txt`))).toEqual(['for-a\n', 'for-b\n', 'for-c\n'])
  expect(p.seenBy('d')[0].last).toContain('Use tabs.')
})

test.concurrent('`next` takes a partial session first, and one with no check is unverified', async () => {
  const p = project({
    long: writes('long'),
    longer: writes('longer', { needs: 'long' }),
    begun: writes('begun', {
      status: 'partial',
      check: undefined,
      files: ['notes.md', '../outside.md', 'gone.md'],
    }),
  })
  p.write('notes.md', 'Inside the workspace.')
  p.write('../outside.md', 'Beyond the workspace.')
  p.write('.ctx/memory/project.md', 'We use bees.')
  const result = await hive.runProject({ ...p.at, next: true })

  expect(p.statuses()).toEqual({ long: 'pending', longer: 'pending', begun: 'completed' })
  expect(result.response).toContain('Unverified (no check): begun.')
  expect(result.project?.sessions).toEqual([
    { key: 'phase-1/begun', status: 'completed', verified: false, remarks: [] },
  ])
  expect(p.report('begun')).toMatch(/completed \(unverified\)[^]*Finished begun/)
  expect(p.requests[0].system).toMatch(/Build begun[^]*We use bees[^]*Inside the workspace/)
  expect(p.requests[0].system).not.toContain('Beyond')
})

test.concurrent('`commit` makes one commit for each session, across continue-as-new', async () => {
  const p = project({ a: writes('a'), b: writes('b', { needs: 'a', check: 'test -f a.txt' }) })
  commitAll(p)
  const result = await hive.runProject({ ...p.at, commit: true, historyLimit: 20 })

  expect(result.response).toContain('Verified: a, b.')
  expect(result.project?.sessions.map(({ verified }) => verified)).toEqual([true, true])
  expect(p.git('log', '--format=%s', '--name-only').split(/\n+/).slice(0, 5)).toEqual([
    'Complete phase-1/b',
    'b.txt',
    'Complete phase-1/a',
    'a.txt',
    'First',
  ])
  expect(p.seenBy('b')[0].system).toContain('Finished a.')
  const [started] = (await p.handle.fetchHistory()).events ?? []
  expect(started.workflowExecutionStartedEventAttributes?.continuedExecutionRunId).toBeTruthy()
})

test.concurrent('a parked session is partial, and in progress again once resumed', async () => {
  let during: unknown
  const look = async () => ((during = await until(() => p.statuses().a === 'in_progress')), 'Done.')
  const p: Project = project({ a: writes('a', { turns: [sh('touch a.txt'), look] }) })
  expect((await hive.runProject({ ...p.at, maxTurns: 1 })).interrupted?.reason).toBe('max_turns')
  expect(p.statuses()).toEqual({ a: 'partial' })
  expect(p.report('a')).toMatch(/Status\s+partial/)

  await hive.resume(p.id, { maxTurns: 5 })
  expect([during, p.statuses()]).toEqual([true, { a: 'completed' }])
})

test.concurrent('a check that a pause cuts short runs again, and is no failure', async () => {
  const p: Project = project({ a: writes('a') })
  const [started, go] = [`${p.root}.started`, `${p.root}.go`]
  const check = `test ! -f litter; touch litter '${started}'; until test -f '${go}'; do sleep 0.1; done`
  p.write('.ctx/sessions/phase-1/a/brief.md', brief('a', { check }))
  const pause = new AbortController()
  const running = newHive().runProject({ ...p.at, sandbox: 'off', pause: pause.signal })
  await until(() => existsSync(started))
  pause.abort()
  await running
  expect(p.statuses()).toEqual({ a: 'partial' })

  const resumed = newHive().resume(p.id)
  await until(() => p.statuses().a === 'in_progress')
  writeFileSync(go, '')
  expect((await resumed).response).toContain('Verified: a.')
  expect([p.requests.length, p.has('litter')]).toEqual([2, false])
})

test.concurrent(
  'after a cancel, the next run resumes a session that was waiting, with its work',
  async () => {
    let hasAsked = false
    const first = () => (hasAsked ? 'Done.' : sh('touch a.txt'))
    const p = project({ a: writes('a', { turns: [first, () => ((hasAsked = true), calls(ask('Go on?')))] }) })
    await hive.runProject(p.at)
    await hive.cancel(p.id)

    expect((await hive.runProject({ workspace: p.workspace })).response).toContain('Verified: a.')
    expect(p.has('a.txt')).toBe(true)
  },
)

test.concurrent('a plan that awaits review starts nothing before it is approved', async () => {
  const p = project({ a: writes('a') })
  p.write('.ctx/state.md', 'Mode: idle\nLast Action: plan awaits review: bees\n')
  const result = await hive.runProject({ ...p.at, onPlan: () => ({ decision: 'reject' }) })

  expect(result.plan?.text).toContain('test -f a.txt')
  expect([result.interrupted?.reason, p.requests, p.statuses()]).toEqual(['rejected', [], { a: 'pending' }])
})

test.concurrent('a session whose agent is terminated is blocked, and the others go on', async () => {
  const p = project({ a: { turns: [calls(ask('Go on?'))] }, b: writes('b') })
  await hive.runProject(p.at)
  await client.workflow.getHandle(`${p.id}/phase-1/a`).terminate()
  const resumed = await hive.resume(p.id)

  expect(resumed.error).toContain('a is blocked: its agent did not finish')
  expect(p.statuses()).toEqual({ a: 'blocked', b: 'completed' })
})

/** Starts the workflow as any Temporal client can, on the queue of a run that is under way. */
async function startBare({ id, root }: { id: string; root: string }, input: object) {
  let isOver = false
  const host = project({ a: { turns: [after(() => isOver, 'Done.')] } })
  const serving = hive.runProject(host.at)
  await until(() => host.requests.length)
  const { taskQueue } = await host.handle.describe()
  const args = [{ workspace: root, model: env.WAGGLE_MODEL, ...input }]
  return client.workflow.execute('project', { taskQueue, workflowId: id, args }).finally(() => {
    isOver = true
    return serving
  })
}

test.concurrent.each([
  ['invalid', '| a | pending | none', '| a | pending | b', 'Circular'],
  ['abandoned', 'active', 'abandoned', 'abandoned'],
])('the workflow itself refuses an %s plan, and changes no file', async (_, from, to, cause) => {
  const p = project({ a: {}, b: { needs: 'a' } })
  p.edit('.ctx/plan.md', from, to)
  const before = p.read('.ctx/plan.md')

  await expect(startBare(p, { action: 'run' })).rejects.toThrow()
  expect((await p.memo()).error).toContain(cause)
  expect([p.read('.ctx/plan.md'), p.has('.ctx/state.md')]).toEqual([before, false])
})

const sessions = [{ name: 'a', objective: 'Build a', verify: 'test -f a.txt' }]
const PLAN_THEN_WORK = [JSON.stringify({ phases: [{ name: 'All', sessions }] }), sh('touch a.txt'), 'Done.']

test.concurrent('with no action, a goal is planned and then run', async () => {
  const { id, workspace } = scenario(PLAN_THEN_WORK)
  const { response } = await startBare({ id, root: workspace.root }, { goal: id, yes: true })

  expect(response).toContain('Verified: a.')
  expect(workspace.has('a.txt')).toBe(true)
})

test.concurrent('a plan that awaits review can be revised, and the revision is run', async () => {
  const { id, at, workspace, requests } = scenario(PLAN_THEN_WORK)
  workspace.write(
    '.ctx/plan.md',
    project({ old: {} })
      .read('.ctx/plan.md')
      .replace(/case-\w+/, id),
  )
  workspace.write('.ctx/state.md', 'Last Action: plan awaits review: bees\n')
  const decisions = [{ decision: 'revise', notes: 'Call it a.' }, { decision: 'approve' }] as const
  let asked = 0
  const { response } = await hive.runProject({ ...at, onPlan: () => decisions[asked++] })

  expect(requests[0].body).toContain('Call it a.')
  expect([asked, response]).toEqual([2, expect.stringContaining('Verified: a.')])
})

test.concurrent(
  'a session that waits for an answer holds up no other, however long the history',
  async () => {
    const names = Array.from({ length: 6 }, (_, index) => `s${index}`)
    const others = names.map((name) => [name, writes(name, { check: undefined })])
    const p = project({ asks: { turns: [calls(ask('Which?'))] }, ...Object.fromEntries(others) })
    const waiting = await hive.runProject({ ...p.at, parallel: 2, historyLimit: 20 })
    expect([waiting.status, waiting.project?.counts.completed]).toEqual(['needs_input', 6])

    await hive.answer(p.id, 'That one.')
    expect((await hive.resume(p.id)).project?.counts.completed).toBe(7)
  },
)
