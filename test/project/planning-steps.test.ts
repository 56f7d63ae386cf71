// A plan that is built in small steps. The model is a scripted test double.
import { checkCommandOf } from '../../src/domain/project/files/brief.js'
import { projectCheckIn } from '../../src/domain/project/files/plan-sections.js'
import { readPlan, setSessionStatus } from '../../src/domain/project/plan/index.js'
import { checkForm } from '../../src/domain/project/planner/steps/checks.js'
import { calls, harness, shell } from '../support/harness.js'
import { historiesOf } from '../support/histories.js'
import type { Seen } from '../support/scripted-model/index.js'
import { sessionIn } from '../support/sessions.js'

const { hive, client, ...shared } = await harness()

/** Every step is shown AGENTS.md, so the scripted model finds the scenario's id there. */
function scenario(script: Parameters<typeof shared.scenario>[0]) {
  const made = shared.scenario(script)
  made.workspace.write('AGENTS.md', `We use tabs in ${made.id}.`)
  return made
}

const PLAN = '.ctx/plan.md'
const PROSE = 'I would start with the basics.'
const approving = { onPlan: () => ({ decision: 'approve' }) as const }

const json = (value: object) => JSON.stringify(value)
const list = (...names: string[]) =>
  json({ sessions: names.map((name) => ({ name, objective: `Build ${name}` })) })
const described = (more = {}) =>
  json({ type: 'feature', files: [], criteria: ['It is there'], check: 'command', ...more })
const dependsOn = (...depends_on: string[]) => json({ depends_on })
const command = (text: string) => json({ command: text })
const decided = (action: string) => json({ reason: 'As asked.', action })
/** The steps of one session. The first of a plan is not asked what it depends on. */
const session = (name: string, depends_on?: string[], file = `${name}.txt`) => [
  described({ files: [file] }),
  ...(depends_on ? [dependsOn(...depends_on)] : []),
  command(`test -f ${name}.txt`),
]
const whole = (...sessions: object[]) => json({ phases: [{ name: 'Core', sessions }] })
const proposed = (name: string, ...depends_on: string[]) => ({
  name,
  objective: `Build ${name}`,
  verify: `test -f ${name}.txt`,
  depends_on,
})

const schemaOf = ({ body }: Seen) => JSON.parse(body).response_format.json_schema.schema
const brief = (workspace, key: string): string => workspace.read(`.ctx/sessions/${key}/brief.md`)
const rows = (workspace) =>
  readPlan(workspace.read(PLAN)).sessions.map((row) => [row.key, row.status, ...row.dependsOn].join(' '))

/** The paths in a JSON schema at which constrained decoding could omit a field, or go on forever. */
function looseEnds(schema, path = ''): string[] {
  if (schema.type === 'string') return schema.enum?.length > 0 || schema.maxLength ? [] : [path]
  if (schema.type === 'array') return schema.maxItems > 0 ? looseEnds(schema.items, `${path}[]`) : [path]
  return Object.entries(schema.properties).flatMap(([name, field]) =>
    schema.required.includes(name) ? looseEnds(field, `${path}.${name}`) : [`${path}.${name}`],
  )
}

test.concurrent('a planner that answers in prose gets a plan in steps, which then runs', async () => {
  const planning = [
    calls(shell('cat notes.txt')),
    PROSE,
    list('Read Rows', 'writer', 'export'),
    ...session('read-rows'),
    ...session('writer', []),
    ...session('export', ['read-rows'], 'writer.txt'),
  ]
  const { at, workspace, requests } = scenario((request) => {
    const name = /# Your session: \S+\/(\S+)/.exec(request.system)?.[1]
    if (name) return request.turn === 0 ? calls(shell(`touch ${name}.txt`)) : 'Done.'
    return planning[requests.length - 1]
  })
  workspace.write('package.json', json({ scripts: { test: 'test -f db.js' } }))
  workspace.write('notes.txt', 'Dates are in UTC.')
  workspace.write('db.js', 'export const rows = []')
  workspace.write('src/deep/other.js', 'not quoted')
  const used: number[] = []
  const { status, usage } = await hive.planProject('Export db.js', {
    ...at,
    ...approving,
    onEvent: (event) => event.type === 'usage' && used.push(1),
  })

  expect(status).toBe('complete')
  expect([requests.length, usage.modelCalls, used.length]).toEqual(Array(3).fill(planning.length))
  // `export` follows `writer` since they change the same file.
  expect(rows(workspace)).toEqual([
    'phase-1/read-rows pending',
    'phase-1/writer pending',
    'phase-2/export pending phase-1/read-rows phase-1/writer',
  ])
  expect(projectCheckIn(workspace.read(PLAN))).toBe('npm test')
  expect(brief(workspace, 'phase-2/export')).toMatch(
    /Build export[^]*`writer.txt`[^]*It is there[^]*test -f export/,
  )

  const steps = requests.slice(2)
  expect(new Set(steps.map(({ system }) => system)).size).toBe(1)
  expect(steps[0].system).toMatch(
    /We use tabs[^]*src\/deep\/other.js[^]*export const rows[^]*in UTC[^]*the basics/,
  )
  expect(steps[0].system).not.toContain('not quoted')
  expect(steps.flatMap((step) => looseEnds(schemaOf(step)))).toEqual([])
  expect(steps.filter(({ last }) => last.includes('Export db.js'))).toEqual([steps[0]])
  expect(schemaOf(steps[7]).properties.depends_on.items.enum).toEqual(['read-rows', 'writer'])

  const { project } = await hive.runProject({ workspace })
  expect(project.sessions.map(({ verified }) => verified)).toEqual([true, true, true])
})

test.concurrent(
  'a fault goes back to its own step, and a check that cannot fail is never written',
  async () => {
    const { at, workspace, requests } = scenario([
      // A planner that looked at nothing and broke the format.
      whole({ ...proposed('guess'), type: 'verify' }),
      list('!!'),
      list('a', 'A', 'b'),
      described(),
      command('test -f "a.txt'),
      command('npm test || true'),
      command('test -f a.txt'),
      described(),
      dependsOn('b'),
      dependsOn('a'),
      ...Array(3).fill(command('echo done')),
      command('true'),
      command('pytest'),
    ])
    workspace.write('tests/test_db.py', '')
    const { plan } = await hive.planProject('Build', at)

    expect(requests[1].system).not.toContain('guess')
    expect(requests.map(({ last }) => last.split('without them:\n- ')[1])).toEqual([
      ...[undefined, undefined, expect.stringContaining('at least one session')],
      ...[
        undefined,
        undefined,
        expect.stringContaining('not valid shell'),
        expect.stringContaining('cannot fail'),
      ],
      ...[undefined, undefined, expect.stringContaining('depends_on')],
      ...[undefined, expect.stringContaining('cannot fail'), expect.stringContaining('cannot fail')],
      ...[undefined, expect.stringContaining('cannot fail')],
    ])
    expect(rows(workspace)).toEqual(['phase-1/a pending', 'phase-2/b pending phase-1/a'])
    expect(checkCommandOf(brief(workspace, 'phase-1/a'))).toBe('test -f a.txt')
    expect(checkCommandOf(brief(workspace, 'phase-2/b'))).toBeUndefined()
    expect(projectCheckIn(workspace.read(PLAN))).toBe('pytest')
    expect(plan.text).toMatch(/no check.*\n\n- phase-2\/b/)
  },
)

test.concurrent('no step is asked twice, through a park and new histories', async () => {
  const script = [PROSE, list('a', 'b'), ...session('a'), PROSE, PROSE, PROSE, ...session('b', ['a'])]
  const { id, at, workspace, requests } = scenario(script)
  const { interrupted } = await hive.planProject('Build', { ...at, historyLimit: 20 })
  expect(interrupted).toMatchObject({ reason: 'bad_output', message: expect.stringContaining('brief for b') })
  expect(workspace.list()).toEqual(['AGENTS.md'])

  expect((await hive.resume(id, approving)).status).toBe('complete')
  expect(requests).toHaveLength(script.length)
  expect(rows(workspace)).toEqual(['phase-1/a pending', 'phase-2/b pending phase-1/a'])
  expect((await historiesOf(client, id)).length).toBeGreaterThan(3)
})

test.concurrent('a planner that cannot repair its plan gets steps once the run is resumed', async () => {
  const cycle = whole(proposed('a', 'b'), proposed('b', 'a'))
  const { id, at, workspace } = scenario([...Array(4).fill(cycle), list('a'), ...session('a')])
  expect((await hive.planProject('Build', at)).interrupted.reason).toBe('bad_output')
  expect((await hive.resume(id, approving)).status).toBe('complete')
  expect(rows(workspace)).toEqual(['phase-1/a pending'])
})

const CUT = { text: '{"phases": [{"name": "Endless", "sessions": [', finish: 'length' } as const

test.concurrent.each([
  ['at once', [CUT]],
  ['twice after it explored', [calls(shell('ls')), CUT, CUT]],
])('a planner that is cut off %s gets steps', async (_, planner) => {
  const { at, workspace, requests } = scenario([...planner, list('a'), ...session('a')])
  await hive.planProject('Build', { ...at, ...approving })
  expect(requests[planner.length].system).not.toContain('Endless')
  expect(rows(workspace)).toEqual(['phase-1/a pending'])
})

test.concurrent(
  "a revision keeps, changes, drops and adds sessions, and keeps the user's edits",
  async () => {
    const { id, at, workspace, requests } = scenario([
      whole(proposed('a'), proposed('b', 'a'), proposed('c', 'b'), proposed('d', 'a', 'c')),
      PROSE,
      ...['keep', 'change', 'drop', 'keep'].map(decided),
      list('a', 'e'),
      json({ objective: 'Build b anew' }),
      described(),
      dependsOn('a'),
      command('test -s b.txt'),
      ...session('e', ['d']),
      command('make check'),
    ])
    await hive.planProject('Build', at)
    workspace.write(PLAN, workspace.read<string>(PLAN).replace('## Notes\n- None', '## Notes\n- Use UTC.'))
    const kept = brief(workspace, 'phase-1/a')
    await hive.review(id, { decision: 'revise', notes: 'Redo b, and swap c for e' })
    expect((await hive.resume(id, approving)).status).toBe('complete')

    expect(requests[2].last).toMatch(/asks for this change\nRedo b, and swap c for e/)
    expect(requests[3].last).toMatch(/Build b\nIts check so far: test -f b.txt/)
    expect(rows(workspace)).toEqual([
      'phase-1/a pending',
      'phase-1/b pending phase-1/a',
      'phase-1/d pending phase-1/a',
      'phase-2/e pending phase-1/d',
    ])
    expect(brief(workspace, 'phase-1/a')).toBe(kept)
    expect(brief(workspace, 'phase-1/b')).toMatch(/Build b anew[^]*test -s b.txt/)
    expect(workspace.read(PLAN)).toMatch(/make check[^]*- Use UTC\./)
  },
)

test.concurrent('a revision that changes nothing of a first draft keeps its briefs', async () => {
  const { id, at, workspace } = scenario([
    ...[PROSE, list('a'), ...session('a')],
    ...[PROSE, decided('keep'), list(), command('')],
  ])
  await hive.planProject('Build', at)
  const before = brief(workspace, 'phase-1/a')
  await hive.review(id, { decision: 'revise', notes: 'Think again' })
  expect((await hive.resume(id, approving)).status).toBe('complete')
  expect(brief(workspace, 'phase-1/a')).toBe(before)
})

test.concurrent('planning again in steps keeps finished and begun sessions where they are', async () => {
  const { at, workspace, requests } = scenario([
    json({
      ...JSON.parse(whole(proposed('b', 'a'), proposed('a'), proposed('c', 'b'))),
      verify: 'make check',
    }),
    PROSE,
    decided('keep'),
    decided('drop'),
    list('a', 'd'),
    ...session('d', ['a', 'b']),
  ])
  await hive.planProject('Build', { ...at, ...approving })
  const done = setSessionStatus(workspace.read(PLAN), 'phase-1/a', 'completed')
  workspace.write(PLAN, setSessionStatus(done, 'phase-1/b', 'partial'))
  const before = brief(workspace, 'phase-1/a')
  await hive.planProject('Build more', { workspace, ...approving })

  expect(requests[4].last).toContain('- a (finished): Build a\n- b: Build b\n\n')
  expect(rows(workspace)).toEqual([
    'phase-1/b partial phase-1/a',
    'phase-1/a completed',
    'phase-2/d pending phase-1/a phase-1/b',
  ])
  expect(brief(workspace, 'phase-1/a')).toBe(before)
  expect(projectCheckIn(workspace.read(PLAN))).toBe('make check')
})

test.concurrent(
  'a check that code writes from an example fails on wrong work, and passes on right work',
  async () => {
    const work = {
      js: [
        'echo "export const shout = (text) => text" > shout.js',
        'sed -i "s/=> text/&.toUpperCase()/" shout.js',
      ],
      docs: ['echo Hello > README.md', `echo "- it's loud" >> README.md`],
    }
    const planning = [
      PROSE,
      list('js', 'docs').replace('Build js', 'Add shout(text)'),
      described({ check: 'function', files: ['notes.txt', './shout.js'] }),
      json({ file: 'shout.js', function: 'shout', call: 'it shouts', result: 'HI' }),
      json({ file: 'shout.js', function: 'shout', call: `shout("it's $5");`, result: "IT'S $5" }),
      described({ check: 'text', files: ['README.md'] }),
      dependsOn(),
      json({ file: 'README.md', words: "- It's loud" }),
    ]
    const { at, workspace, requests } = scenario((request) => {
      const commands = work[sessionIn(request)]
      if (!commands) return planning[requests.length - 1]
      return request.turn % 2 === 0 ? calls(shell(commands[request.turn / 2])) : 'Done.'
    })
    await hive.planProject('Build', { ...at, ...approving })
    expect(schemaOf(requests[3]).properties).toMatchObject({
      file: { enum: ['shout.js'] },
      function: { enum: ['shout'] },
    })
    expect(requests[4].last).toContain('must be one call')
    expect(requests.slice(1).flatMap((step) => looseEnds(schemaOf(step)))).toEqual([])

    const { project } = await hive.runProject({ workspace })
    expect(project.sessions.map(({ verified }) => verified)).toEqual([true, true])
    // Each session was sent back once.
    expect(
      requests
        .filter(({ turn }) => turn === 3)
        .map(sessionIn)
        .sort(),
    ).toEqual(['docs', 'js'])
  },
)

test("an example for a Python file imports its module, and compares with Python's own literal", () => {
  const file = 'maths/even.py'
  const form = checkForm({ checkKind: 'function', context_files: [file], objective: 'Add is_even(n)' })
  expect(form.read({ file, function: 'is_even', call: 'is_even(2)', result: 'true' }).command).toBe(
    "python3 - <<'EOF'\nfrom maths.even import is_even\nresult = is_even(2)\nassert result == True, result\nEOF",
  )
})
