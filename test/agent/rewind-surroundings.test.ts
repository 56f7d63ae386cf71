// What a rewind must restore or leave besides a run's own edits. The model is a scripted test double.
import { execFile, execFileSync } from 'node:child_process'
import * as fs from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { MAIN } from '../support/cli.js'
import { harness, until, Workspace } from '../support/harness.js'
import { sh } from '../support/project.js'

const { hive, scenario, env } = await harness()

test.concurrent('modes and empty folders are as they were, after a rewind and after its undo', async () => {
  const { id, at, workspace } = scenario([sh('rm -r keys; touch uploads/a; umask 077; touch made'), 'Done.'])
  const path = (name) => join(workspace.root, name)
  const modeOf = (name) => fs.statSync(path(name)).mode & 0o777
  for (const folder of ['keys/empty/inner', 'uploads']) fs.mkdirSync(path(folder), { recursive: true })
  fs.writeFileSync(path('keys/secret'), 'a', { mode: 0o600 })
  fs.chmodSync(path('keys'), 0o700)
  await hive.run('Work', at)
  await hive.rewind(id, { to: 0 })

  expect(fs.readdirSync(workspace.root, { recursive: true }).sort()).toEqual([
    'keys',
    'keys/empty',
    'keys/empty/inner',
    'keys/secret',
    'uploads',
  ])
  expect([modeOf('keys'), modeOf('keys/secret')]).toEqual([0o700, 0o600])
  await hive.undoRewind(id)
  expect(modeOf('made')).toBe(0o600)
})

/** Runs a command that writes `own`, and lasts until `meanwhile` has ended. */
async function whileCommandRuns(prepare, meanwhile) {
  const { id, at, workspace } = scenario(({ turn, body }) =>
    turn > 0
      ? 'Done.'
      : sh(
          body.includes('Inner')
            ? 'echo theirs > file'
            : 'touch own; until test -f .hive/go; do sleep 0.1; done',
        ),
  )
  prepare(workspace)
  const running = hive.run('Outer', at)
  await until(() => workspace.has('own'))
  await meanwhile(workspace)
  workspace.write('.hive/go', '')
  await running

  expect(await hive.rewind(id, { to: 0 })).toMatchObject({ status: 'needs_input', clashes: ['sub/file'] })
  expect((await hive.diff(id)).files).toEqual([{ path: 'own', change: 'added' }])
  await hive.rewind(id, { to: 0, onClash: 'keep' })
  return [workspace.has('own'), workspace.read('sub/file')]
}

test.concurrent('what the user pulls during a command is a clash', async () => {
  const git = (cwd, ...args) =>
    execFileSync('git', ['-c', 'user.name=A', '-c', 'user.email=a@example.com', ...args], {
      cwd,
      stdio: 'ignore',
    })
  const prepare = ({ root }) => {
    git(root, 'init')
    git(root, 'commit', '--allow-empty', '-m', 'First')
    git(root, 'clone', '.', `${root}-remote`)
    new Workspace({ root: `${root}-remote` }).write('sub/file', 'theirs\n')
    git(`${root}-remote`, 'add', '.')
    git(`${root}-remote`, 'commit', '-m', 'Second')
  }
  expect(await whileCommandRuns(prepare, ({ root }) => git(root, 'pull', `${root}-remote`))).toEqual([
    false,
    'theirs\n',
  ])
})

test.concurrent('what a run in a subfolder writes during a command is a clash', async () => {
  const inner = ({ root }) => hive.run('Inner', { workspace: new Workspace({ root: join(root, 'sub') }) })
  expect(await whileCommandRuns((workspace) => workspace.write('sub/a', ''), inner)).toEqual([
    false,
    'theirs\n',
  ])
})

test.concurrent(
  'a file that is unreadable or large is named and skipped, and the rest is rewound',
  async () => {
    const { id, workspace } = scenario([
      sh('echo a >> large; touch a'),
      sh('chmod 600 locked; echo b > large'),
      'Done.',
    ])
    const { root } = workspace
    fs.writeFileSync(join(root, 'locked'), 'mine', { mode: 0 })
    fs.writeFileSync(join(root, 'large'), '')
    fs.truncateSync(join(root, 'large'), 100_000_000)
    // Root reads every file, unless it gives up that right.
    const unprivileged =
      process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override,-dac_read_search'] : []
    const [program, ...args] = [
      ...unprivileged,
      process.execPath,
      MAIN,
      'run',
      'Work',
      '--no-plan',
      '--sandbox',
      'off',
      '--id',
      id,
      '--json',
    ]
    const { stdout } = await promisify(execFile)(program, args, { cwd: root, env })

    expect(JSON.parse(stdout).notices.sort()).toEqual([
      expect.stringMatching(/^large is over 50 MB/),
      expect.stringMatching(/^locked cannot be read/),
    ])
    expect(await hive.rewind(id, { to: 0 })).toMatchObject({
      status: 'complete',
      files: [{ path: 'a', change: 'deleted' }],
    })
    expect([workspace.read('locked'), workspace.read('large')]).toEqual(['mine', 'b\n'])
  },
)
