// The project's check, the merge queue and the final checks. The model is a scripted test double.
import { existsSync, readFileSync } from 'node:fs'
import { projectStatus } from '../../src/client/project/status.js'
import { sessionState } from '../../src/domain/project/wording.js'
import { ask, calls, harness } from '../support/harness.js'
import {
  after,
  brief,
  commitAll,
  projectIn,
  sessionsOf,
  sh,
  verify,
  writes,
  type Row,
} from '../support/project.js'

const { hive, scenario } = await harness()
const project = (rows: Record<string, Row>, more?: string) => projectIn(scenario, rows, more)
const again = ({ workspace }, options = {}) => hive.runProject({ workspace, ...options })

/** `b` deletes the file that `a` is checked for. `c` and `d` land before and after it. */
const breaking = (...repair): Record<string, Row> => ({
  a: writes('a'),
  c: writes('c', { needs: 'a' }),
  b: writes('b', { needs: 'c', turns: [sh('rm a.txt; touch b.txt'), 'Done.', ...repair] }),
  d: writes('d', { needs: 'b' }),
})

test.concurrent("the session that broke an earlier one's check is sent back, and repairs it", async () => {
  const p = project(breaking(sh('touch a.txt'), 'Put it back.'))
  const result = await hive.runProject(p.at)

  expect(result.response).toContain('Verified: a, c, b, d.')
  expect(p.seenBy('b')[2].last).toMatch(/the check of phase-1\/a[^]*test -f a.txt/)
  expect([p.has('a.txt'), p.requests.length]).toEqual([true, 10])
  expect(p.report('b')).toMatch(/## Repair\s+Put it back/)

  await hive.rewind(p.id, { to: 8 })
  expect([p.has('a.txt'), p.statuses().b]).toEqual([false, 'completed'])
  await hive.rewind(p.id, { to: 0 })
  expect(p.workspace.list().filter((path) => !path.startsWith('.ctx'))).toEqual([])
})

test.concurrent('nothing calls a project done while a repair waits, or once it is cancelled', async () => {
  const p = project(breaking(calls(ask('Put it back?')), sh('touch a.txt'), 'Put it back.'))
  const status = () => projectStatus(p.workspace.root)
  const due = { status: 'completed', finalChecksDue: true, next: 'waggle project resume' }

  const waiting = await hive.runProject(p.at)
  const [a, c] = waiting.project.sessions.map(sessionState)
  expect([a.text, c.short]).toEqual(['completed, but its check fails', 'verified'])
  expect(await status()).toMatchObject(due)
  await hive.cancel(p.id)
  expect(await status()).toMatchObject(due)

  p.workspace.write('a.txt', '')
  expect((await again(p)).status).toBe('complete')
  expect(await status()).toMatchObject({ finalChecksDue: false, failing: [], next: undefined })
})

test.concurrent.each([
  [{ action: 'amend', verify: 'test -f b.txt' }, 'Verified: a.', []],
  [{ action: 'retire' }, 'Still passing: the checks of 3 earlier sessions.', ['a']],
])('an obsolete check fails every run until the user approves %j', async (remedy, summary, unverified) => {
  // A diagnosis comes from no session, so its name is empty.
  const rows = breaking('My brief rules that out.')
  const p = project(rows)
  rows[''] = { turns: [JSON.stringify({ diagnosis: 'b rightly removed the file.', ...remedy })] }
  const first = await hive.runProject(p.at)
  expect(first.error).toContain('Verified: c, b, d.\nFailing: a.')
  expect(first.error).toContain(
    'a: Its check fails (exit code 1) since phase-1/b landed. Run `waggle project recover a`.',
  )
  expect(sessionsOf(first).a).toMatchObject({ status: 'completed', verified: false })
  expect(await projectStatus(p.root)).toMatchObject({ failing: ['a'], next: 'waggle project recover a' })

  const asked = p.requests.length
  const recover = (decision) => hive.recoverProject({ workspace: p.workspace, onPlan: () => ({ decision }) })
  await recover('reject')
  expect(p.requests[asked].last).toMatch(/the-later-session[^]*Build b/)
  expect((await again(p)).error).toContain(
    'a: Its check fails (exit code 1) and already did when this run began.',
  )
  expect(p.requests).toHaveLength(asked + 1)

  expect((await recover('approve')).response).toContain(summary)
  expect(await projectStatus(p.root)).toMatchObject({ failing: [], unverified })
})

test.concurrent('a run that is cancelled before its final checks calls nothing verified', async () => {
  const p = project({ ...breaking(), d: { needs: 'b', turns: [calls(ask('Go on?'))] } })
  await hive.runProject(p.at)

  expect(sessionsOf(await hive.cancel(p.id)).a).toMatchObject({
    verified: false,
    remarks: ['The run ended before its final checks.'],
  })
})

test.concurrent('a completed session whose check fails can be run again', async () => {
  const rows = { a: writes('a') }
  const p = project(rows)
  rows[''] = { turns: [JSON.stringify({ diagnosis: 'The file is gone.', action: 'retry' })] }
  await hive.runProject(p.at)
  p.workspace.delete('a.txt')
  await again(p)

  expect((await hive.recoverProject({ workspace: p.workspace, yes: true })).response).toContain(
    'Verified: a.',
  )
  expect(p.read('a.txt')).toBe('a\n')
})

test.concurrent("a check that the user's own edit breaks is reported, and no session is blamed", async () => {
  const p = project({
    a: writes('a'),
    b: writes('b', { needs: 'a', turns: [() => (p.workspace.delete('a.txt'), sh('touch b.txt'))] }),
  })

  expect((await hive.runProject(p.at)).error).toContain(
    'a: Its check fails (exit code 1) since a change that no session made.',
  )
  expect(p.requests).toHaveLength(4)
})

test.concurrent("no landing gets past the project's check", async () => {
  const p = project(
    {
      a: writes('a', { turns: [sh('touch a.txt bad'), 'Done.', sh('rm bad')] }),
      b: { turns: [sh('touch bad')] },
    },
    verify('test ! -f bad'),
  )
  const result = await hive.runProject(p.at)

  expect(p.seenBy('a')[2].last).toMatch(/the project's check[^]*test ! -f bad/)
  expect(result.error).toMatch(
    /Verified: a\.\nThe project's check passes\.\nb is blocked: the project's check fails/,
  )
  expect(p.has('bad')).toBe(false)
})

test.concurrent(
  "a project's check that fails before any work is put to the user, and gates from its first pass",
  async () => {
    const p = project(
      {
        a: writes('a'),
        fixes: writes('fixes', { needs: 'a' }),
        undoes: { needs: 'fixes', turns: [sh('rm fixes.txt')] },
      },
      verify('cat fixes.txt'),
    )
    const stopped = await again(p, { onQuestion: () => 'Stop' })
    expect(stopped.interrupted?.message).toContain('no session was started')
    const asking = await hive.runProject(p.at)
    expect(asking.pendingQuestion?.questions[0].question).toMatch(/fails before any work[^]*No such file/)
    expect([p.requests, p.statuses().a]).toEqual([[], 'pending'])

    await hive.answer(p.id, 'Go on')
    expect((await hive.resume(p.id)).error).toContain("The project's check passes.")
    expect(p.statuses()).toEqual({ a: 'completed', fixes: 'completed', undoes: 'blocked' })
  },
)

test.concurrent(
  "`yes` goes on, and a project's check that never passes fails the run with no repair",
  async () => {
    const p = project({ a: writes('a') }, verify('echo 3 failed; exit 4'))
    const { error } = await hive.runProject({ ...p.at, yes: true })

    expect(error).toMatch(
      /The project's check fails \(exit code 4\) and already did when this run began:.*\n.*\n {2}3 failed/,
    )
    expect(p.requests).toHaveLength(2)
  },
)

test.concurrent(
  'queued sessions are checked at once, each on those ahead, and go on without one that fails',
  async () => {
    const p = project({
      first: { turns: [sh('touch first.txt')] },
      bad: { turns: [after(() => seen('first'), sh('touch bad.txt'))] },
      last: { turns: [after(() => seen('bad'), sh('touch last.txt'))] },
    })
    const log = `${p.root}.log`
    const lines = () => (existsSync(log) ? readFileSync(log, 'utf8').split('\n') : [])
    const seen = (name) => lines().find((line) => line.startsWith(`${name}:`))
    // No check ends before that of `last` has begun.
    const check = (name) =>
      `test -f ${name}.txt; echo ${name}: *.txt >> ${log}; until grep -q ^last: ${log}; do sleep 0.1; done; test ! -f bad.txt`
    for (const name of ['first', 'bad', 'last'])
      p.write(`.ctx/sessions/phase-1/${name}/brief.md`, brief(name, { check: check(name) }))
    await hive.runProject({ ...p.at, sandbox: 'off' })

    expect(lines().slice(0, 3)).toEqual([
      'first: first.txt',
      'bad: bad.txt first.txt',
      'last: bad.txt first.txt last.txt',
    ])
    expect(p.statuses()).toEqual({ first: 'completed', bad: 'blocked', last: 'completed' })
    expect([p.seenBy('last').length, p.has('bad.txt')]).toEqual([2, false])
  },
)

test.concurrent(
  'a landing that leaves a build behind makes no session that passes wait for another check',
  async () => {
    const builds = (name) =>
      writes(name, { turns: [sh(`touch ${name}.txt; mkdir dist; touch dist/${name}`)] })
    const p = project({ a: builds('a'), b: builds('b') })
    p.write('.gitignore', 'dist\n')
    const log = `${p.root}.log`
    // Neither lands before both are being checked.
    const check = (name) =>
      `test -f ${name}.txt; echo ${name} >> ${log}; until grep -q a ${log} && grep -q b ${log}; do sleep 0.1; done`
    for (const name of ['a', 'b'])
      p.write(`.ctx/sessions/phase-1/${name}/brief.md`, brief(name, { check: check(name) }))
    await hive.runProject({ ...p.at, sandbox: 'off' })

    expect(readFileSync(log, 'utf8').split('\n').sort().join('')).toBe('aabb')
  },
)

test.concurrent('the final checks see what a commit has made git track', async () => {
  const p = project({ a: writes('a', { check: 'test -f a.txt; ! git ls-files | grep a.txt' }) })
  commitAll(p)
  expect((await hive.runProject({ ...p.at, commit: true })).error).toContain('Failing: a.')
})

test.concurrent("a repair need not pass its session's own check, if another session broke that", async () => {
  const breaks = (name, victim) =>
    writes(name, {
      needs: victim,
      turns: [sh(`touch ${name}.txt; rm ${victim}.txt`), 'Done.', sh(`touch ${victim}.txt`)],
    })
  const p = project({ a: writes('a'), b: breaks('b', 'a'), c: breaks('c', 'b') })

  expect((await hive.runProject(p.at)).response).toContain('Verified: a, b, c.')
  expect(p.requests).toHaveLength(10)
})

test.concurrent(
  "in the user's folder, a check's own writes are taken back and the user's are not",
  async () => {
    const p = project({ a: writes('a') })
    const check = `echo litter | tee -a one two > new; test -f a.txt; if [ "$PWD" = ${p.root} ]; then echo user >> two; fi`
    p.write('.ctx/sessions/phase-1/a/brief.md', brief('a', { check }))
    for (const name of ['one', 'two']) p.write(name, '')
    await hive.runProject({ ...p.at, sandbox: 'off' })

    expect([p.has('new'), p.read('one'), p.read('two')]).toEqual([false, '', 'litter\nuser\n'])
  },
)
