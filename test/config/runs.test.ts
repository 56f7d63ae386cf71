import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { cli } from '../support/cli.js'
import { ask, call, calls, harness, shell, writePlan } from '../support/harness.js'
import { needs } from '../support/programs.js'
import { projectIn, writes } from '../support/project.js'

const { newHive, scenario, env } = await harness()
const hive = newHive({ env: { ...env, WAGGLE_MODEL: undefined } })
const model = 'openai-compatible:from-the-file'

function configure(root: string, settings: object, folder = '.hive'): string {
  mkdirSync(join(root, folder), { recursive: true })
  writeFileSync(join(root, folder, 'config.json'), JSON.stringify(settings))
  return join(root, folder, 'config.json')
}

function commitAll(root: string) {
  const git = (...args: string[]) => execFileSync('git', args, { cwd: root, encoding: 'utf8' })
  git('init', '-q')
  git('config', 'user.name', 'Test')
  git('config', 'user.email', 'test@example.com')
  git('add', '-A')
  git('commit', '-qm', 'Start')
  return git
}

test.concurrent("a run takes the workspace's model and check once, and tells what it ignored", async () => {
  const { at, id, workspace, requests } = scenario([calls(shell('touch made')), calls(ask('Go on?')), 'Done'])
  const file = configure(workspace.root, { model, check: 'test -f made', allowNetwork: true })

  expect((await hive.run('Work', at)).status).toBe('needs_input')
  configure(workspace.root, { model: 'openai-compatible:other', check: 'false' })
  await expect(hive.resume(id, { sandbox: 'off' })).rejects.toThrow(`has a check from ${file}`)
  await hive.answer(id, 'Yes')
  const result = await hive.resume(id)
  expect(result).toMatchObject({ verified: true, checks: [{ command: 'test -f made' }] })
  expect(result.notices).toEqual([expect.stringContaining(`Ignored "allowNetwork" in ${file}`)])
  expect(requests.map((request) => request.model)).toEqual(Array(3).fill('from-the-file'))
})

needs('bwrap').concurrent(
  "an agent cannot change the workspace's file, whose check replaces the user's with a notice",
  async () => {
    const { at, workspace, requests } = scenario([
      calls(
        shell('echo {} > .hive/config.json; rm -f .hive/config.json; mv .hive old; echo kept > .hive/other'),
        call('__write__', { path: '.hive/config.json', content: '{}' }),
      ),
      'Done',
    ])
    const file = configure(workspace.root, { check: 'test -f .hive/other' })
    const users = configure(scenario([]).workspace.root, { check: 'false' }, 'home')
    const result = await newHive({ env: { ...env, WAGGLE_HOME: join(users, '..') } }).run('Go', at)
    expect(readFileSync(file, 'utf8')).toBe('{"check":"test -f .hive/other"}')
    expect(requests[1].last).toContain('only the user changes it')
    expect(result).toMatchObject({
      verified: true,
      notices: [expect.stringContaining(`${file} replaces the one in ${users}`)],
    })
  },
)

test.concurrent('a committed file outlasts a plan, its execution and a rewind, with no litter', async () => {
  const { workspace, id } = scenario([
    calls(writePlan('# Plan')),
    'Planned',
    calls(shell('touch made')),
    'Done',
  ])
  configure(workspace.root, { model, check: 'test -f made' })
  const git = commitAll(workspace.root)

  const planned = await hive.run('Plan', { workspace, mode: 'plan' })
  expect([planned.status, planned.checks]).toEqual(['complete', undefined])
  expect((await hive.run('Go', { id, workspace, mode: 'execute' })).verified).toBe(true)
  expect(git('status', '--porcelain')).toBe('?? made\n')
  await hive.rewind(id, { to: 0 })
  expect(git('status', '--porcelain')).toBe('')
})

test.concurrent("a fork with the sandbox off does not run the workspace's check", async () => {
  const { at, id, workspace } = scenario(() => 'Done')
  configure(workspace.root, { model, check: 'touch checked' })
  expect((await hive.run('Work', at)).verified).toBe(true)
  const { fork } = await hive.rewind(id, { to: 0, instruction: 'Again', sandbox: 'off' })
  expect(fork).toMatchObject({ status: 'complete', notices: [expect.stringContaining('Ignored "check"')] })
  expect(existsSync(join(workspace.root, 'checked'))).toBe(false)
})

test.concurrent(
  '`isolated` and `check` from a file apply only where an agent can change a folder',
  async () => {
    const { root, start, model: server } = await cli(() => 'Done')
    configure(root, { isolated: true, check: 'true' }, 'home')
    const WAGGLE_HOME = join(root, 'home')
    const { id, workspace } = scenario([calls(writePlan('# Plan')), 'Planned', 'Done', 'Done'])
    const own = newHive({ env: { ...env, WAGGLE_HOME } })
    const planned = await own.run('Plan', { workspace, mode: 'plan' })
    const [copied, scratch] = [await own.run('Go', { workspace }), await own.run(`Say ${id}`)]
    expect(
      [planned, copied, scratch].map(({ status, isolated, verified }) => [status, !!isolated, verified]),
    ).toEqual([
      ['complete', false, undefined],
      ['complete', true, true],
      ['complete', false, undefined],
    ])
    const flags = ['--no-plan', '--no-isolated', '--json', '--workspace', workspace.root]
    const { stdout } = await start(['run', 'Go', ...flags], { WAGGLE_HOME }).ended
    expect([JSON.parse(stdout).isolated, server.requests.length]).toEqual([undefined, 1])
  },
)

test.concurrent('a project takes the model, and its commits keep the file', async () => {
  const { at, workspace, requests } = projectIn(scenario, { one: writes('one') })
  configure(workspace.root, { model, check: 'false' })
  const git = commitAll(workspace.root)
  expect((await hive.runProject({ ...at, commit: true })).status).toBe('complete')
  expect(requests[0].model).toBe('from-the-file')
  expect(git('ls-tree', '-r', '--name-only', 'HEAD')).toMatch(/\.hive\/config\.json\none\.txt/)
  expect(git('status', '--porcelain', '.hive')).toBe('')
})

test.concurrent('research reads the files, and a check does not disturb it', async () => {
  const { at, workspace } = scenario([])
  configure(workspace.root, { check: 'false', maxCots: 1 })
  const source = join(workspace.root, 'bees.md')
  writeFileSync(source, 'Honey bees dance to show the way to flowers.')
  const result = await hive.research('Why do honey bees dance?', { ...at, sources: [source], yes: true })
  expect(result.status).toBe('complete')
  expect(result.notices).toContainEqual(expect.stringContaining('Ignored "maxCots"'))
})

test.concurrent('an error about a value names the file that has it', async () => {
  const { at, workspace } = scenario([])
  const file = configure(workspace.root, { model, approveTools: ['shel'] })
  await expect(hive.run('Work', at)).rejects.toThrow(`"approveTools" in ${file}: No tool matches shel`)
})

test.concurrent(
  "the command takes the user's file, and `doctor` shows where each value is from",
  async () => {
    const { root, start, model: server } = await cli(['Done'])
    const user = configure(root, { model, maxTurns: 7 }, 'home')
    const file = configure(root, { check: 'true', yes: true })
    const own = { WAGGLE_HOME: join(root, 'home'), WAGGLE_MODEL: undefined, WAGGLE_EFFORT: 'low' }
    const waggle = (...args: string[]) => start(args, own).ended

    const { stdout } = await waggle('doctor')
    expect(stdout).toContain(`! config    Ignored "yes" in ${file}`)
    expect(stdout).toMatch(new RegExp(`maxTurns +7  from ${user}`))
    expect(JSON.parse((await waggle('doctor', '--json')).stdout)).toMatchObject({
      settings: [
        { name: 'model', value: model, source: 'user', from: user },
        { name: 'effort', value: 'low', source: 'environment', from: 'WAGGLE_EFFORT' },
        { name: 'maxTurns', value: 7 },
        { name: 'check', value: 'true', source: 'workspace', from: file },
      ],
      ignored: [{ file, key: 'yes' }],
    })

    const run = await waggle('run', '--no-plan', 'Work')
    expect([run.code, server.requests[0].model]).toEqual([0, 'from-the-file'])
    expect(run.stderr + run.stdout).toContain(`Ignored "yes" in ${file}`)

    configure(root, { maxCost: 1 })
    expect((await waggle('doctor')).stdout).toContain(`✗ model     The price of ${model} is unknown`)

    writeFileSync(file, '{')
    expect(await waggle('doctor')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(`${file}, line 1`),
    })
    expect(await waggle('run', 'Work')).toMatchObject({ code: 2, stderr: expect.stringContaining(file) })
  },
)
