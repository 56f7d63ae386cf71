// Landings that are cut short, and a user's git around them. The model is a scripted test double.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { MAIN } from '../support/cli.js'
import { ask, calls, harness, Workspace } from '../support/harness.js'
import { commitAll, projectIn, sh, writes, type Row } from '../support/project.js'

const { hive, newHive, scenario, env } = await harness()
const project = (rows: Record<string, Row>) => projectIn(scenario, rows)

async function killedIn(command: string[], point: string, root: string) {
  const hook = new URL('../support/kill-at.js', import.meta.url).href
  const args = ['--import', hook, MAIN, ...command]
  const [, signal] = await once(
    spawn(process.execPath, args, { cwd: root, env: { ...env, KILL_AT: point }, stdio: 'ignore' }),
    'exit',
  )
  expect(signal).toBe('SIGKILL')
}

const killedAt = (point: string, { id, root }, ...flags: string[]) =>
  killedIn(['project', 'run', '--id', id, ...flags], point, root)

const tenFiles = () =>
  project({
    a: { check: 'test -f f9', turns: [sh('for n in 0 1 2 3 4 5 6 7 8 9; do echo once >> f$n; done')] },
  })
const contents = ({ workspace }) =>
  workspace.list().flatMap((path) => (/^f\d$/.test(path) ? workspace.read(path) : []))
const ALL = Array(10).fill('once\n')

test.concurrent(
  'a cancel finishes a landing that was killed halfway, and a rewind takes all of it back',
  async () => {
    const p = tenFiles()
    await killedAt('merge.edited 4', p)
    expect(contents(p)).toHaveLength(4)
    await hive.cancel(p.id)
    expect([contents(p), p.statuses().a]).toEqual([ALL, 'completed'])

    await hive.rewind(p.id, { to: 0 })
    expect([contents(p), p.statuses().a]).toEqual([[], 'pending'])
  },
)

test.concurrent(
  'a cancel or a rewind that is killed is finished by the next, with no temp file left',
  async () => {
    const p = tenFiles()
    const tempFiles = () =>
      readdirSync(p.root, { recursive: true, encoding: 'utf8' }).filter((path) =>
        path.endsWith('.waggle-draft'),
      )
    const cancelAgain = () => expect(hive.cancel(p.id)).rejects.toMatchObject({ code: 'run_ended' })
    await killedAt('merge.edited 4', p)
    await killedIn(['cancel', p.id], 'run.cancelled', p.root)
    expect(contents(p)).toHaveLength(4)
    await killedIn(['cancel', p.id], 'file.drafted 1 /.ctx/', p.root)
    await cancelAgain()
    expect([contents(p), p.statuses().a, tempFiles()]).toEqual([ALL, 'completed', []])

    await killedIn(['rewind', p.id, '--to', '0'], 'file.drafted 1 /.ctx/', p.root)
    await hive.rewind(p.id, { to: 0 })
    expect([contents(p), p.statuses().a, tempFiles()]).toEqual([[], 'pending', []])

    // The rows of a later run are not the cancelled one's to mark.
    await killedAt('call.stored', { ...p, id: `${p.id}-later` })
    await cancelAgain()
    expect(p.statuses().a).toBe('in_progress')
    await hive.cancel(`${p.id}-later`)
  },
)

test.concurrent.each(['rewind', 'plain run'])(
  'a %s settles it too, where no client of Waggle cancelled',
  async (next) => {
    const rows = {
      a: { check: 'test -f f9', turns: [sh('for n in 0 1 2 3 4 5 6 7 8 9; do echo once >> f$n; done')] },
    }
    const p = project(rows)
    rows[''] = {}
    await killedAt('merge.edited 4', p)
    await p.handle.terminate()

    await (next === 'rewind' ? hive.rewind(p.id, { to: 0 }) : hive.run('Look', { workspace: p.workspace }))
    expect([contents(p), p.statuses().a]).toEqual(next === 'rewind' ? [[], 'pending'] : [ALL, 'completed'])
  },
)

test.concurrent.each(['check.stored', 'merge.recorded', 'merge.journaled', 'merge.landed', 'merge.branched'])(
  'after a kill at %s and a cancel, the next run completes and commits the work once, with no model call',
  async (point) => {
    const p = tenFiles()
    commitAll(p)
    await killedAt(point, p, '--commit')
    await hive.cancel(p.id)
    const next = await hive.runProject({ workspace: p.workspace, commit: true })

    expect([next.status, p.requests.length, contents(p)]).toEqual(['complete', 2, ALL])
    expect(p.git('log', '--format=%s')).toBe('Complete phase-1/a\nFirst\n')
    expect(p.git('status', '--short')).toBe('?? .ctx/\n')
    expect(p.report('a')).toMatch(/completed[^]*Finished a/)
    for (const id of [next.runId, p.id]) await hive.rewind(id, { to: 0 })
    expect(contents(p)).toEqual([])
  },
)

test.concurrent('a switch of branch parks the run before anything lands', async () => {
  const p = project({
    a: writes('a'),
    b: writes('b', { needs: 'a', turns: [() => (p.git('switch', '-qc', 'other'), sh('touch b.txt'))] }),
  })
  commitAll(p)
  const parked = await hive.runProject({ ...p.at, commit: true })
  expect([parked.interrupted?.message, p.has('b.txt')]).toEqual([
    expect.stringContaining('other is checked out now'),
    false,
  ])

  p.git('switch', '-q', '-')
  expect((await hive.resume(p.id)).response).toContain('Verified: a, b.')
  expect(p.git('log', '--format=%s', 'other..HEAD')).toBe('Complete phase-1/b\n')
})

test.concurrent(
  'a commit waits for the index, and leaves out what the global ignore file hides',
  async () => {
    const lock = () => {
      p.write('.git/index.lock', '')
      setTimeout(() => rmSync(join(p.root, '.git/index.lock')), 4000)
      return 'Done.'
    }
    const p = project({ a: writes('a', { turns: [sh('touch a.txt notes.private'), lock] }) })
    commitAll(p)
    p.write(`../${p.id}-config/git/ignore`, '*.private\n')
    const result = await newHive({ env: { ...env, XDG_CONFIG_HOME: `${p.root}-config` } }).runProject({
      ...p.at,
      commit: true,
    })

    expect([result.status, p.git('ls-files'), p.has('notes.private')]).toEqual(['complete', 'a.txt\n', true])
  },
)

test.concurrent('rows that a stash has reset are completed again, if their work is still there', async () => {
  const p = project({
    a: { check: 'grep -q a new.txt', turns: [sh('echo a >> new.txt')] },
    b: { needs: 'a', check: 'grep -q b new.txt', turns: [sh('sed s/a/ab/ new.txt > next; mv next new.txt')] },
    stashed: { needs: 'b', check: 'test -s tracked', turns: [sh('echo once >> tracked')] },
  })
  p.write('tracked', '')
  commitAll(p)
  p.git('add', '.ctx')
  p.git('commit', '-qm', 'Plan')
  await hive.runProject(p.at)
  p.git('stash', '-q')
  p.write('new.txt', `${p.read('new.txt')}mine\n`)
  const result = await hive.runProject({ workspace: p.workspace })

  expect(result.notices).toEqual([
    expect.stringMatching(/phase-1\/a, phase-1\/b, whose work is still in the folder.*rewind/),
  ])
  expect([p.read('new.txt'), p.read('tracked'), p.requests.length]).toEqual(['ab\nmine\n', 'once\n', 8])
  expect(result.project?.counts.completed).toBe(3)
})

test.concurrent('a project goes on in its renamed folder, and can be rewound there', async () => {
  const p = project({
    a: writes('a'),
    b: writes('b', {
      needs: 'a',
      turns: [sh('echo one > b.txt'), calls(ask('Go on?')), sh('echo two >> b.txt; pwd; git status -s')],
    }),
  })
  await hive.runProject(p.at)
  const root = `${p.root}-renamed`
  renameSync(p.root, root)
  await hive.answer(p.id, 'Yes')
  const result = await hive.resume(p.id, { workspace: new Workspace({ root }) })

  expect([result.workspace, result.response]).toEqual([root, expect.stringContaining('Verified: a, b.')])
  expect(p.requests.at(-1).last).toBe(`${root}\n?? b.txt\n`)
  expect([readFileSync(join(root, 'b.txt'), 'utf8'), existsSync(p.root)]).toEqual(['one\ntwo\n', false])
  await hive.rewind(p.id, { to: 0 })
  expect(existsSync(join(root, 'a.txt'))).toBe(false)
})
