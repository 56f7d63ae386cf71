// What "verified" means in a project. Real Temporal, git and sandbox. The model is a scripted test double.
import { chmodSync, existsSync, mkdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { projectStatus } from '../../src/client/project/status.js'
import { briefWarnings } from '../../src/client/project/validate.js'
import { readPlan } from '../../src/domain/project/plan/index.js'
import { harness, resultsIn, Workspace } from '../support/harness.js'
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

const { hive, newHive, scenario, env } = await harness()
const project = (rows: Record<string, Row>, more?: string) => projectIn(scenario, rows, more)

describe.each(['on', 'off'] as const)('with the sandbox %s', (sandbox) => {
  test.concurrent(
    "code that is reached by the workspace's path from outside is not verified while broken",
    async () => {
      const p = project({ a: { turns: [sh('echo broken > lib/a')] } })
      p.write('lib/a', 'works\n')
      mkdirSync(`${p.root}-env`)
      symlinkSync(join(p.root, 'lib'), `${p.root}-env/lib`)
      p.write('.ctx/sessions/phase-1/a/brief.md', brief('a', { check: `grep works ${p.root}-env/lib/a` }))
      const result = await newHive({ env: { ...env, VIRTUAL_ENV: `${p.root}-env` } }).runProject({
        ...p.at,
        sandbox,
      })

      expect(result.status).toBe('failed')
      expect(result.error).not.toContain('Verified')
      if (sandbox === 'on') expect([p.statuses().a, p.read('lib/a')]).toEqual(['blocked', 'works\n'])
      else expect(result.error).toContain('a: Its check fails (exit code 1) in your folder.')
    },
  )

  test.concurrent("an activated environment and an editable install lead to the session's code", async () => {
    const check = 'tool | grep -q new && grep -q new "${PYTHONPATH:-src}/a"'
    const p = project({ a: { check, turns: [sh('echo new > src/a')] } })
    p.write('src/a', 'old\n')
    p.write('.venv/lib/python3.11/site-packages/app.pth', `${p.root}/src\n`)
    p.write('.venv/bin/tool', `#!/bin/sh\ncat ${p.root}/src/a\n`)
    chmodSync(join(p.root, '.venv/bin/tool'), 0o755)
    const activated = {
      ...env,
      PYTHONPATH: '',
      VIRTUAL_ENV: `${p.root}/.venv`,
      PATH: `${p.root}/.venv/bin:${env.PATH}`,
    }
    const result = await newHive({ env: activated }).runProject({ ...p.at, sandbox })

    expect(sessionsOf(result).a).toMatchObject({ verified: true, remarks: [] })
  })

  test.concurrent(
    'a package of a monorepo is checked with what lies around it, and its session has git',
    async () => {
      const p = project({
        a: {
          check: 'cat ../lib/a ../../shared && grep -q mine a',
          turns: [sh('echo mine > a; git diff; git log --format=%s')],
        },
      })
      for (const path of ['shared', 'packages/lib/a', 'packages/app/a']) p.write(path, 'first\n')
      commitAll(p)
      renameSync(join(p.root, '.ctx'), join(p.root, 'packages/app/.ctx'))
      const result = await hive.runProject({
        id: p.id,
        workspace: new Workspace({ root: join(p.root, 'packages/app') }),
        sandbox,
      })

      expect(result.response).toContain('Verified: a.')
      expect(resultsIn(p.requests[1])[0]).toMatch(
        /^diff --git a\/packages\/app\/a [^]*-first\n\+mine\nFirst\n$/,
      )
    },
  )
})

test.concurrent(
  "a session works at the workspace's own path, and changes nothing there until it lands",
  async () => {
    let during
    const write = () => ({
      calls: [{ name: '__write__', input: { path: join(p.root, 'b.txt'), content: 'b' } }],
    })
    const p = project({
      a: writes('a', {
        turns: [sh('pwd; touch "$PWD/a.txt"'), write, () => ((during = p.workspace.list()), 'Done.')],
      }),
    })
    await hive.runProject(p.at)

    expect(p.requests[0].system).toContain(`The workspace is the folder ${p.root}.`)
    expect(resultsIn(p.requests[1])).toEqual([`${p.root}\n`])
    expect(during.filter((path) => path.endsWith('.txt'))).toEqual([])
    expect([p.has('a.txt'), p.has('b.txt'), p.has('.git')]).toEqual([true, true, false])
  },
)

test.concurrent(
  'a pass that proves little says so in the remarks, the report and the last lines',
  async () => {
    const p = project({
      sound: writes('sound'),
      idle: { check: 'test -f kept', turns: ['Nothing to do.'] },
      empties: { check: 'sh test/a.sh', turns: [sh(': > test/a.sh')] },
      early: writes('early', { check: 'test -f kept' }),
      piped: writes('piped', { check: '(echo 1 failed; exit 1) 2>&1 | tail' }),
    })
    p.write('kept', '')
    p.write('test/a.sh', 'test -f missing\n')
    const result = await hive.runProject(p.at)
    const { sound, idle, empties, early, piped } = sessionsOf(result)

    expect(sound).toMatchObject({ verified: true, remarks: [] })
    expect([idle.verified, idle.remarks[0]]).toEqual([false, expect.stringContaining('changed nothing')])
    expect(empties).toMatchObject({
      verified: true,
      remarks: [expect.stringMatching(/weakened.*test\/a\.sh/)],
    })
    expect(early).toMatchObject({
      verified: true,
      remarks: [expect.stringContaining('passed before the work too')],
    })
    expect(piped.status).toBe('blocked')
    expect(result.error).toContain('Verified: sound, empties, early.\nUnverified: idle.')
    for (const [name, { remarks }] of Object.entries({ idle, empties, early }))
      for (const text of [result.error, p.report(name)]) expect(text).toContain(remarks[0])
    expect((await projectStatus(p.root)).unverified).toEqual(['idle'])
  },
)

test.concurrent('a check that passes on the third try, with no change, has a remark', async () => {
  const p = project({
    a: writes('a', {
      turns: [sh('touch a.txt'), 'Done.', 'Again.', () => (p.write('../third', ''), 'Again.')],
    }),
  })
  p.write(
    '.ctx/sessions/phase-1/a/brief.md',
    brief('a', { check: `test -f a.txt && test -f ${p.root}/../third` }),
  )
  const result = await hive.runProject({ ...p.at, sandbox: 'off' })

  expect(sessionsOf(result).a).toMatchObject({
    verified: true,
    remarks: [expect.stringContaining('only on a retry')],
  })
})

test.concurrent.each([
  ['patches a package', 'echo fixed > node_modules/lib/a.js', 'node_modules/lib/a.js'],
  ['writes into .ctx', 'mkdir .ctx; echo fixed > .ctx/notes.md', '.ctx/notes.md'],
  ['adds a source file that git ignores', 'mkdir -p src/logs; echo fixed > src/logs/a.js', 'src/logs/a.js'],
])('a session that %s is unverified, and that file is kept', async (_, command, path) => {
  const p = project({ a: { check: `grep -q fixed ${path}`, turns: [sh(`${command}; touch a.txt`)] } })
  p.write('.gitignore', 'logs\n')
  p.write('src/index.js', '')
  p.write('node_modules/lib/a.js', 'broken\n')
  const result = await hive.runProject(p.at)

  expect(sessionsOf(result).a).toMatchObject({ status: 'completed', verified: false })
  const [, folder] = /copy \S+ from (\S+)\./.exec(result.response) ?? []
  expect(readFileSync(join(folder, path), 'utf8')).toBe('fixed\n')
  expect([p.requests.length, p.read('node_modules/lib/a.js')]).toEqual([2, 'broken\n'])
})

const installs = {
  check: 'test -f node_modules/left-pad/a.js',
  turns: [sh('mkdir -p node_modules/left-pad; touch node_modules/left-pad/a.js a.txt')],
}

test.concurrent(
  'a package reaches later sessions, which are verified once the user has installed it',
  async () => {
    const p = project({
      a: installs,
      b: writes('b', { needs: 'a', check: `${installs.check} && test -f b.txt` }),
    })
    const first = await hive.runProject(p.at)
    expect(first.response).toMatch(
      /Unverified: a, b\.\na: Its check needs what does not land: install left-pad\./,
    )
    expect([first.status, p.requests.length, p.has('node_modules')]).toEqual(['complete', 4, false])

    p.write('node_modules/left-pad/a.js', '')
    expect((await hive.runProject({ workspace: p.workspace })).response).toContain('Verified: a, b.')
    expect((await projectStatus(p.root)).unverified).toEqual([])
  },
)

test.concurrent('a package is gone once the run that installed it is rewound', async () => {
  let isRewound = false
  const p = project({
    a: { ...installs, turns: [() => (isRewound ? sh('touch a.txt') : installs.turns[0])] },
  })
  await hive.runProject(p.at)
  await hive.rewind(p.id, { to: 0 })
  isRewound = true

  expect((await hive.runProject({ workspace: p.workspace })).error).toContain('a is blocked: its check fails')
})

test.concurrent("a check that needs a build is not blamed for another session's older build", async () => {
  const build = (name) => sh(`touch ${name}.txt; mkdir -p dist; ls *.txt > dist/list`)
  const p = project({
    a: writes('a', { turns: [build('a')] }),
    uses: writes('uses', { needs: 'a', check: 'test -f uses.txt && grep a.txt dist/list' }),
    slow: writes('slow', { turns: [after(() => p.has('uses.txt'), build('slow'))] }),
  })
  p.write('.gitignore', 'dist\n')
  const { response } = await hive.runProject(p.at)

  expect(response).toContain('uses: Its check needs what does not land: rebuild dist.')
  expect(p.requests).toHaveLength(6)
})

test.concurrent(
  'a session and its check read the history of a repository that their copy covers',
  async () => {
    const p = project({
      a: {
        check: 'git log --format=%s | grep -q First; git diff --stat | grep -q a.txt',
        turns: [sh('echo mine > a.txt; git diff')],
      },
    })
    p.write('a.txt', 'first\n')
    commitAll(p)

    expect(sessionsOf(await hive.runProject(p.at)).a).toMatchObject({ verified: true, remarks: [] })
    expect(resultsIn(p.requests[1])[0]).toContain('-first\n+mine')
  },
)

test.concurrent('a sandbox that cannot start a check parks the run, and no repair is paid for', async () => {
  const p = project({
    a: writes('a', { check: 'echo "bwrap: No permissions to create a new namespace"; exit 1' }),
  })
  expect([(await hive.runProject(p.at)).interrupted?.reason, p.requests.length]).toEqual(['sandbox', 2])
})

test.concurrent('a check may print 100 MB', async () => {
  const p = project({ a: writes('a', { check: 'test -f a.txt; yes | head -c 100000000; echo the end' }) })
  expect((await hive.runProject(p.at)).response).toContain('Verified: a.')
  expect(p.report('a')).toContain('the end')
})

test.concurrent('two checks that want one port are tried alone before any repair', async () => {
  const p = project({ a: writes('a'), b: writes('b') })
  // A folder stands for the port. Each holds it until the other has been refused, so they are sure to meet.
  const [port, refused] = [`${p.root}.port`, `${p.root}.refused`]
  const check = (name) =>
    `test -f ${name}.txt; mkdir ${port} || { touch ${refused}; exit 1; }; until test -f ${refused}; do sleep 0.1; done; rmdir ${port}`
  for (const name of ['a', 'b'])
    p.write(`.ctx/sessions/phase-1/${name}/brief.md`, brief(name, { check: check(name) }))
  const result = await hive.runProject({ ...p.at, sandbox: 'off' })

  expect([result.response, existsSync(refused), p.requests.length]).toEqual([
    expect.stringContaining('Verified: a, b.'),
    true,
    4,
  ])
})

test.concurrent(
  "sessions get their briefs from a folder named after the phase, the whole goal and the plan's notes",
  async () => {
    const goal = `${'Do much. '.repeat(70)}And this last.`
    const p = project({ a: writes('a') }, `## Goal\n\n${goal}\n\n## Notes\n- Use tabs.\n`)
    renameSync(join(p.root, '.ctx/sessions/phase-1'), join(p.root, '.ctx/sessions/all'))

    expect((await hive.runProject(p.at)).response).toContain('Verified: a.')
    for (const text of [goal, 'Use tabs.', 'Build a.']) expect(p.requests[0].system).toContain(text)
    expect([p.has('.ctx/sessions/all/a/report.md'), p.has('.ctx/sessions/phase-1')]).toEqual([true, false])
  },
)

test.concurrent(
  'validate warns of a missing brief, of two briefs, and of a check that cannot fail',
  async () => {
    const p = project(
      { fine: writes('fine'), twice: {}, weak: { check: 'npm test || true' }, bare: {} },
      verify('echo ok'),
    )
    p.write('.ctx/sessions/All/twice/brief.md', 'Another.')
    renameSync(join(p.root, '.ctx/sessions/phase-1/bare'), join(p.root, '.ctx/sessions/phase-1/other'))

    expect(
      (await briefWarnings(p.root, readPlan(p.read('.ctx/plan.md')))).map(({ message }) => message),
    ).toEqual([
      expect.stringMatching(/^The project's check cannot fail/),
      expect.stringMatching(/^twice has several briefs.*phase-1\/twice.* is used.*All\/twice/),
      expect.stringMatching(/^The check of weak cannot fail/),
      expect.stringMatching(/^bare has no brief/),
    ])
  },
)
