// What the last release leaves of `project`.
import { ask, command, turnOf, type Steps } from '../chaos/agent-script.js'
import { json } from '../support/research-model.js'
import type { Seen } from '../support/scripted-model/index.js'
import { sessionIn } from '../support/sessions.js'
import type { Files, Story, User } from './user.js'

const FIRST = { 'old.txt': 'old\n', 'notes.txt': 'Notes\n' }
const BUILT = {
  'notes.txt': 'Notes\n',
  ...{ 'base.log': 'base\n', 'base.txt': '', 'lib/a': '', 'lib/b': '' },
  ...{ 'top.log': 'top\n', 'top.txt': '' },
}

const SESSIONS = [
  { name: 'base', objective: 'Make base', verify: 'test -f base.txt' },
  { name: 'top', objective: 'Make top', verify: 'test -f top.txt', depends_on: ['base'] },
]
const AGENTS: Record<string, Steps> = {
  planner: [
    json({ overview: 'Scripted.', project: 'A tower.', phases: [{ name: 'Build', sessions: SESSIONS }] }),
  ],
  base: [[command('base', 'rm -f old.txt; mkdir -p lib; touch base.txt lib/a lib/b')], 'Made base.'],
  top: [[command('top', 'touch top.txt')], 'Made top.'],
}
/** Its own check passes, and that of `base` no longer does. */
const BREAKING: Steps = [[command('top', 'touch top.txt; rm base.txt')], 'Made top.']
const REPAIR: Steps = [[command('mend', 'touch base.txt')], 'Mended.']

const script =
  (own: Record<string, Steps> = {}) =>
  (request: Seen) => {
    const name = sessionIn(request) || 'planner'
    return turnOf(name, own[name] ?? AGENTS[name], request)
  }

/** The plan as a person would write it, which spares each story a run. */
const PLAN: Files = {
  '.ctx/plan.md':
    '# Plan: A tower\n\nStatus: active\n\n## Phases\n\n### Phase 1: Build\nStatus: pending\n\n' +
    '| # | Session | Status | Depends On |\n|---|---|---|---|\n| 1 | base | pending | none |\n| 2 | top | pending | base |\n',
  ...Object.fromEntries(
    SESSIONS.map(({ name, objective, verify }) => [
      `.ctx/sessions/phase-1/${name}/brief.md`,
      `## Objective\n${objective}.\n\n## Verify\n\`\`\`sh\n${verify}\n\`\`\`\n`,
    ]),
  ),
}

const run = ({ id }: User, ...flags: string[]) => ['project', 'run', '--id', id, ...flags]

const verifiedIn = ({ project }) =>
  project.sessions.filter(({ verified }) => verified).map(({ key }) => key.replace('phase-1/', ''))

function expectBuilt(user: User, result) {
  expect(result).toMatchObject({ code: 0, status: 'complete', project: { counts: { completed: 2 } } })
  expect(verifiedIn(result)).toContain('top')
  expect(user.files()).toEqual(BUILT)
}

async function expectRewindKeepsEdit(user: User, ...runs: string[]) {
  user.write('notes.txt', 'My notes\n')
  for (const id of runs) expect(await user.now('rewind', id, '--to', '0')).toMatchObject({ code: 0 })
  expect(user.files()).toEqual({ ...FIRST, 'notes.txt': 'My notes\n' })
  expect(user.read('.ctx/plan.md')).toMatch(/\| base \| pending \|[^]*\| top \| pending \|/)
}

/** Among a landing's files, and after all of it but the plan's row. */
const POINTS = ['merge.edited 2', 'ctx.written 2 plan.md']

/** Kills the release at a fault point of the first landing, in a run that commits. */
const killedAt = (point: string) => async (user: User) => {
  user.git('init', '--quiet')
  user.git('config', 'user.name', 'Test')
  user.git('config', 'user.email', 'test@example.com')
  user.git('add', '.', ':!.ctx')
  user.git('commit', '--quiet', '--message', 'Start')
  await user.oldKilledAt(point, ...run(user, '--commit'))
  if (point !== POINTS[1]) return
  // The release has no fault point just before it writes the row, so that write is taken back.
  const plan = user.read('.ctx/plan.md')
  expect(plan).toContain('| base | completed |')
  user.write('.ctx/plan.md', plan.replace('| base | completed |', '| base | in_progress |'))
}

function expectCommits(user: User, names: string[]) {
  const subjects = [...names.map((name) => `Complete phase-1/${name}`), 'Start']
  expect(user.git('log', '--format=%s').trim().split('\n')).toEqual(subjects)
  if (names.includes('base')) expect(user.git('status', '--short', '.', ':!.ctx')).toBe('')
}

const common = { files: { ...FIRST, ...PLAN }, script: script() }

const cutLandings = POINTS.flatMap((point): Story[] => [
  {
    ...common,
    id: `${point.replace(/\W/g, '-')}-resumed`,
    title: `a landing killed at ${point} is resumed, committed once, and rewound`,
    before: killedAt(point),
    async after(user) {
      expectBuilt(user, await user.now('resume'))
      expectCommits(user, ['top', 'base'])
      await expectRewindKeepsEdit(user, user.id)
    },
  },
  {
    ...common,
    id: `${point.replace(/\W/g, '-')}-cancelled`,
    title: `a landing killed at ${point} is cancelled, and a new run does not repeat its session`,
    before: killedAt(point),
    async after(user) {
      expect(verifiedIn(await user.now('cancel', user.id))).toEqual([])
      expectBuilt(user, await user.now('project', 'run', '--commit', '--id', `${user.id}-2`))
      // Until the commit is begun, nothing that the release stored says that one was due.
      expectCommits(user, point === POINTS[0] ? ['top'] : ['top', 'base'])
      await expectRewindKeepsEdit(user, `${user.id}-2`, user.id)
    },
  },
])

export const PROJECT_STORIES: Story[] = [
  ...cutLandings,
  {
    ...common,
    id: 'project-in-review',
    title: "a project's plan under review is approved, and run",
    files: FIRST,
    before: (user) => user.old('project', 'plan', 'Build a tower', '--id', user.id),
    async after(user) {
      expect(await user.now('approve', user.id, '--resume')).toMatchObject({ status: 'complete' })
      expectBuilt(user, await user.now('project', 'run'))
    },
  },
  {
    ...common,
    id: 'project-asking',
    title:
      "a session's question is answered, and the session that it breaks is verified only once it is mended",
    script: script({ top: [[ask('How high?')], ...BREAKING, [ask('Mend it?')], ...REPAIR] }),
    before: (user) => user.old(...run(user)),
    async after(user) {
      const mending = await user.now('answer', user.id, 'Very', '--resume')
      expect([mending.status, user.has('base.txt'), verifiedIn(mending)]).toEqual(['needs_input', false, []])
      const mended = await user.now('answer', user.id, 'Yes', '--resume')
      expect([mended.status, user.has('base.txt'), verifiedIn(mended)]).toEqual([
        'complete',
        true,
        ['base', 'top'],
      ])
      await expectRewindKeepsEdit(user, user.id)
    },
  },
  {
    ...common,
    id: 'project-broken',
    title: 'a finished project whose later session broke an earlier one is found out, and rewound',
    script: script({ top: BREAKING }),
    before: (user) => user.old(...run(user)),
    async after(user) {
      const { project } = await user.now('show')
      expect(project.sessions[0].remarks).toEqual([expect.stringContaining('no final checks')])
      expect(await user.now('project', 'run')).toMatchObject({ code: 1 })
      expect(await user.now('project', 'status')).toMatchObject({ failing: ['base'] })
      await expectRewindKeepsEdit(user, user.id)
    },
  },
]
