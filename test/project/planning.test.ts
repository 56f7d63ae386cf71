import { readdirSync } from 'node:fs'
import { DraftChanges } from '../../src/activities/project/planning/files.js'
import { openStore } from '../../src/adapters/store/store.js'
import { checkCommandOf } from '../../src/domain/project/files/brief.js'
import { readPlan, setSessionStatus } from '../../src/domain/project/plan/index.js'
import { awaitsReview } from '../../src/domain/project/planner/approval.js'
import { draftPlan } from '../../src/domain/project/planner/draft.js'
import { planProposalSchema } from '../../src/domain/project/planner/proposal.js'
import { readState } from '../../src/domain/project/files/state.js'
import { ask, calls, harness, resultsIn, shell } from '../support/harness.js'

const { hive, scenario, env } = await harness()

const PLAN = '.ctx/plan.md'
const brief = (key: string) => `.ctx/sessions/${key}/brief.md`
const session = (name: string, depends_on: string[] = [], more = {}) => ({
  name,
  objective: `Build ${name}`,
  verify: `test -f ${name}.txt`,
  depends_on,
  ...more,
})
const proposal = (phases: Record<string, object[]>, more = {}) =>
  JSON.stringify({ phases: Object.entries(phases).map(([name, sessions]) => ({ name, sessions })), ...more })

const TWO = proposal({ Core: [session('a'), session('b', ['a'])] })
const FIVE = proposal({
  Core: [session('a'), session('b', ['a'])],
  Edge: [session('c', ['b']), session('d', ['b']), session('e', ['c', 'd'])],
})

const approve = { decision: 'approve' } as const
const approving = { onPlan: () => approve }
const rows = (text: string) => readPlan(text).sessions.map(({ key, status }) => `${key} ${status}`)
const stateOf = (workspace) => readState(workspace.read('.ctx/state.md'))
const filesOf = (workspace) =>
  Object.fromEntries(workspace.list().map((path) => [path, workspace.read(path)]))
const edit = (workspace, path: string, change: (text: string) => string) =>
  workspace.write(path, change(workspace.read(path)))
const withStatuses = (statuses: object) => (text: string) =>
  Object.entries(statuses).reduce((changed, [key, status]) => setSessionStatus(changed, key, status), text)

test.concurrent(
  'a first plan: questions, a read-only look, the files, the review and the approval',
  async () => {
    const { id, at, workspace, requests } = scenario([
      calls(ask('Which format?'), shell('echo x > made.txt')),
      `Here it is.\n${proposal(
        {
          Study: [session('Formats?', [], { type: 'Research', verify: '', questions: ['Is TSV enough?'] })],
          Build: [session('../writer', ['formats'], { context_files: ['db.js'], out_of_scope: 'Reading' })],
        },
        { project: 'A tiny ledger.', open_questions: ['Which encoding?'] },
      )}`,
    ])
    const { plan } = await hive.planProject('Export data', { ...at, onQuestion: () => 'CSV' })

    expect(requests[0].tools).toEqual(['__shell__', '__ask_user__', '__sub_agent__'])
    expect(resultsIn(requests[1])).toEqual([
      expect.stringContaining('CSV'),
      expect.stringContaining('read-only'),
    ])
    expect(workspace.list().sort()).toEqual([
      '.ctx/memory/project.md',
      PLAN,
      '.ctx/sessions/phase-1/_overview.md',
      brief('phase-1/formats'),
      '.ctx/sessions/phase-2/_overview.md',
      brief('phase-2/writer'),
      '.ctx/state.md',
    ])
    expect(workspace.read(PLAN)).toContain('| 1 | writer | pending | phase-1/formats |')
    expect(readPlan(workspace.read(PLAN))).toMatchObject({ goal: 'Export data', errors: [], warnings: [] })
    expect(workspace.read('.ctx/memory/project.md')).toContain('A tiny ledger.')
    expect(workspace.read(brief('phase-1/formats'))).toContain('## Questions\n\n- Is TSV enough?')
    expect(workspace.read(brief('phase-2/writer'))).toContain('## Out of Scope\n\nReading')
    expect(plan.text).toContain('Which encoding?')
    expect(plan.text).toContain('phase-2/writer\n```sh\ntest -f ../writer.txt\n```')
    expect(plan.text).toMatch(/no check.*\n\n- phase-1\/formats/)
    expect(stateOf(workspace).mode).toBe('waiting')

    const { status, response } = await hive.resume(id, approving)
    expect(status).toBe('complete')
    expect(response).toMatch(/waggle project next[^]*waggle project status/)
    expect(stateOf(workspace)).toEqual({ mode: 'idle', lastAction: 'created plan for Export data' })
    expect(awaitsReview(stateOf(workspace))).toBe(false)
  },
)

test.concurrent(
  'errors go back to the planner, and after three tries the run parks with nothing written',
  async () => {
    const cycle = proposal({ Core: [session('a', ['b']), session('b', ['a'])] })
    const forward = proposal({ One: [session('a', ['b'])], Two: [session('b', ['ghost']), { name: 'bare' }] })
    const { id, at, workspace, requests } = scenario([cycle, forward, cycle, TWO])

    expect((await hive.planProject('Build', at)).interrupted.reason).toBe('bad_output')
    expect(readdirSync(workspace.root)).toEqual([])
    expect(requests[1].last).toContain('Circular dependency')
    expect(requests[2].last).toMatch(/phase-2\/b[^]*ghost[^]*bare has no objective/)
    expect((await hive.resume(id, approving)).status).toBe('complete')
  },
)

test.concurrent('a planner that explored repairs a plan that breaks the format', async () => {
  const { at, workspace, requests } = scenario([
    calls(shell('ls')),
    proposal({ Core: [session('a', [], { type: 'chore' })] }),
    TWO,
  ])
  await hive.planProject('Build', { ...at, ...approving })

  expect(requests).toHaveLength(3)
  expect(requests[2].last).toContain('"chore" is not one of')
  expect(rows(workspace.read(PLAN))).toEqual(['phase-1/a pending', 'phase-1/b pending'])
})

test.concurrent('after a reply in prose, a whole plan is taken in place of the first step', async () => {
  const whole = session('a', [], { type: 'feature', context_files: [], criteria: [] })
  const { at, workspace, requests } = scenario([
    calls(shell('cat db.js')),
    'One session will do.',
    JSON.stringify({ overview: '', phases: [{ name: 'Core', purpose: '', sessions: [whole] }] }),
  ])
  workspace.write('db.js', 'export const rows = []')
  await hive.planProject(`Build ${at.id}`, { ...at, ...approving })

  expect(requests[2].tools).toEqual([])
  expect(requests[2].system).toMatch(/export const rows[^]*One session will do/)
  expect(rows(workspace.read(PLAN))).toEqual(['phase-1/a pending'])
})

test.concurrent('the planner reads the memory, the scratchpad and the templates of the folder', async () => {
  const { at, workspace, requests } = scenario([
    proposal({ Core: [session('a', [], { rollout_plan: 'Slowly' })] }),
  ])
  workspace.write('.ctx/memory/project.md', 'We use tabs.')
  workspace.write('.ctx/scratchpad.md', `Ask about dates.\n${'More. '.repeat(50_000)}`)
  workspace.write('.ctx/templates/feature.md', '# {name}\n\n## Objective\n\n## Rollout Plan\n\n{how}\n')
  await hive.planProject('Build', { ...at, ...approving })

  const [{ system }] = requests
  expect(system).toMatch(
    /feature: rollout_plan[^]*We use tabs[^]*Ask about dates[^]*Read them in .ctx\/scratchpad.md/,
  )
  expect(system.length).toBeLessThan(10_000)
  expect(workspace.read(brief('phase-1/a'))).toContain('## Rollout Plan\n\nSlowly')
  expect(workspace.read('.ctx/memory/project.md')).toBe('We use tabs.')
})

test.concurrent('edits during the review stand, once the plan that they leave is valid', async () => {
  const { id, at, workspace } = scenario([TWO])
  const first = await hive.planProject('Build', at)
  edit(workspace, brief('phase-1/a'), (text) => text.replace('test -f a.txt', 'make check'))
  edit(workspace, PLAN, (text) => text.replace('| b | pending | a |', '| b | pending | ghost |'))
  await hive.review(id, approve)

  const second = await hive.resume(id)
  expect(second.status).toBe('needs_input')
  expect(second.plan.text).toMatch(/make check[^]*cannot be approved[^]*line \d+: .*ghost/)
  expect(awaitsReview(stateOf(workspace))).toBe(true)
  await expect(hive.review(id, { ...approve, planHash: first.planHash })).rejects.toThrow()

  edit(workspace, PLAN, (text) => text.replace('ghost', 'none'))
  expect((await hive.resume(id, approving)).status).toBe('complete')
  expect(readPlan(workspace.read(PLAN)).ready).toEqual(['phase-1/a', 'phase-1/b'])
  expect(checkCommandOf(workspace.read(brief('phase-1/a')))).toBe('make check')
})

test.concurrent('an approval may carry an edit of the plan, but not of the list of checks', async () => {
  const { id, at, workspace } = scenario([TWO])
  const carrying = (from: string, to: string) => ({
    onPlan: ({ text }) => ({ ...approve, plan: text.replace(from, to) }),
  })
  const refused = await hive.planProject('Build', { ...at, ...carrying('test -f a.txt', 'true') })
  expect(refused.interrupted).toMatchObject({
    reason: 'invalid_plan',
    message: expect.stringContaining('brief.md'),
  })

  await hive.resume(id, carrying('| b | pending |', '| b | skipped |'))
  expect(rows(workspace.read(PLAN))).toEqual(['phase-1/a pending', 'phase-1/b skipped'])
  expect(workspace.read(PLAN)).not.toContain('test -f')
})

test.concurrent('revise goes back to the planner, and reject then leaves the folder as it was', async () => {
  const { id, at, workspace, requests } = scenario([FIVE, TWO])
  await hive.planProject('Build', at)
  await hive.review(id, { decision: 'revise', notes: 'Less, please' })
  // The short history makes the planner continue as new.
  await hive.resume(id, { historyLimit: 20 })
  expect(requests[1].last).toContain('Less, please')
  expect(rows(workspace.read(PLAN))).toEqual(['phase-1/a pending', 'phase-1/b pending'])
  expect(readdirSync(`${workspace.root}/.ctx/sessions`)).toEqual(['phase-1'])

  const { interrupted } = await hive.resume(id, { onPlan: () => ({ decision: 'reject' }) })
  expect(interrupted.reason).toBe('rejected')
  expect(readdirSync(workspace.root)).toEqual([])
})

test.concurrent('reject keeps what the person edited, and an edited plan still awaits review', async () => {
  const { id, at, workspace } = scenario([TWO])
  const old =
    '# Plan: Old\n\n### Phase 1: Old\n\n| Session | Status | Depends On |\n|-|-|-|\n| z | pending | none |\n'
  workspace.write(PLAN, old)
  await hive.planProject('Build', at)
  for (const path of [PLAN, brief('phase-1/a')]) edit(workspace, path, (text) => `${text}\nMine.\n`)

  const { interrupted } = await hive.resume(id, { onPlan: () => ({ decision: 'reject' }) })
  expect(interrupted.message).toContain(brief('phase-1/a'))
  expect(filesOf(workspace)).toMatchObject({
    [PLAN]: expect.stringContaining('Mine.'),
    [brief('phase-1/a')]: expect.stringContaining('Mine.'),
  })
  expect(workspace.has(brief('phase-1/b'))).toBe(false)
  expect(Object.values(filesOf(workspace))).toContain(old)
  expect(awaitsReview(stateOf(workspace))).toBe(true)
})

test.concurrent('an attempt at a draft that a crash cuts short takes nothing from the next', async () => {
  const { workspace } = scenario([])
  async function attempt() {
    const draft = new DraftChanges(workspace.root, openStore(env), {})
    await draft.archivePlan('The old plan')
    await draft.describeProject('A tiny ledger.')
    return draft.changes
  }
  const first = await attempt()
  expect(first.map(({ to }) => to)).toEqual(['The old plan', expect.stringContaining('A tiny ledger.')])
  expect(await attempt()).toEqual(first)
})

test.concurrent('a plan whose review is cancelled still awaits review', async () => {
  const { id, at, workspace } = scenario([TWO])
  await hive.planProject('Build', at)
  await hive.cancel(id)
  expect(awaitsReview(stateOf(workspace))).toBe(true)
})

test.concurrent(
  'a revision after two of five sessions keeps finished work and the old plan, and needs approval',
  async () => {
    const revised = proposal({
      Renamed: [session('a', [], { objective: 'Do it again' })],
      Edge: [session('c', ['b']), session('e', ['c'], { objective: 'Build e anew' }), session('f', ['e'])],
    })
    const { at, workspace, requests } = scenario([FIVE, revised, revised])
    await hive.planProject('Build', { ...at, ...approving })
    const statuses = {
      'phase-1/a': 'completed',
      'phase-1/b': 'completed',
      'phase-2/c': 'partial',
      'phase-2/d': 'blocked',
    }
    edit(workspace, PLAN, withStatuses(statuses))
    edit(workspace, brief('phase-2/e'), (text) => text.replace('Build e', 'Build e my way'))
    workspace.write('.ctx/sessions/phase-1/a/report.md', '# Report\n')
    const before = filesOf(workspace)

    await hive.planProject('Build more', { workspace, onPlan: () => ({ decision: 'reject' }) })
    expect(requests[1].system).toContain('| 2 | b | completed | a |')
    expect(filesOf(workspace)).toEqual(before)

    const { runId, status, plan } = await hive.planProject('Build more', { workspace })
    expect(status).toBe('needs_input')
    expect(plan.text).toContain('Dropped: phase-2/d (blocked)')
    expect(plan.text).toContain(`${brief('phase-2/e')} was edited`)

    expect((await hive.resume(runId, approving)).response).toContain('To resume c')
    expect(rows(workspace.read(PLAN))).toEqual([
      'phase-1/a completed',
      'phase-1/b completed',
      'phase-2/c partial',
      'phase-2/e pending',
      'phase-2/f pending',
    ])
    for (const path of [
      brief('phase-1/a'),
      brief('phase-1/b'),
      brief('phase-2/e'),
      '.ctx/sessions/phase-1/a/report.md',
    ])
      expect(workspace.read(path)).toBe(before[path])
    expect(workspace.read('.ctx/sessions/phase-2/e/brief.proposed.md')).toContain('Build e anew')
    expect(workspace.read(/\.ctx\/archive\/\S+\.md/.exec(plan.text)[0])).toBe(before[PLAN])
  },
)

test.concurrent(
  'a session that moves takes its brief along, and a blocked one is offered recovery',
  async () => {
    const moved = proposal({ Core: [{ name: 'a' }], Later: [{ name: 'b', depends_on: ['a'] }] })
    const { at, workspace } = scenario([TWO, moved])
    await hive.planProject('Build', { ...at, ...approving })
    edit(workspace, PLAN, withStatuses({ 'phase-1/a': 'blocked' }))
    const before = filesOf(workspace)

    const { response } = await hive.planProject('Build', { workspace, ...approving })
    expect(response).toContain('waggle project recover')
    expect(response).not.toContain('waggle project next')
    expect(workspace.read(brief('phase-1/a'))).toBe(before[brief('phase-1/a')])
    expect(workspace.read(brief('phase-2/b'))).toBe(before[brief('phase-1/b')])
    expect(workspace.has(brief('phase-1/b'))).toBe(false)
  },
)

describe('begun work keeps its place', () => {
  const draft = (json: string, previous = '') =>
    draftPlan(planProposalSchema.parse(JSON.parse(json)), readPlan(previous), {
      goal: 'Build',
      created: 'today',
    })
  const begun = withStatuses({ 'phase-1/a': 'completed', 'phase-1/b': 'skipped', 'phase-2/c': 'partial' })(
    draft(FIVE).text,
  )

  test.each([
    ['left out', { New: [session('x', ['b'])] }, ['phase-2/x pending']],
    [
      'merged into one phase',
      { All: ['a', 'b', 'c', 'x'].map((name) => session(name)) },
      ['phase-1/x pending', 'phase-2/c partial'],
    ],
    [
      'moved on',
      { Edge: [session('d')], Last: [session('C'), session('x', ['phase-9/c'])] },
      ['phase-2/c partial', 'phase-2/d pending', 'phase-3/x pending'],
    ],
    [
      'given a phase before it',
      { First: [session('x')], Edge: [session('c', ['x'])] },
      ['phase-3/x pending', 'phase-2/c partial'],
    ],
  ])('when it is %s', (_, phases, rest) => {
    const { text, problems } = draft(proposal(phases), begun)
    expect(problems).toEqual([])
    expect(rows(text)).toEqual(['phase-1/a completed', 'phase-1/b skipped', ...rest])
  })
})
