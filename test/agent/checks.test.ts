// The checks of plain runs. Real Temporal and shell. The model is a scripted test double.
import { mkdirSync, renameSync } from 'node:fs'
import { cli } from '../support/cli.js'
import { ask, calls, harness, PLAN_PATH, shell, Workspace, writePlan } from '../support/harness.js'
import { sh, verify } from '../support/project.js'

const { hive, scenario } = await harness()

test.concurrent('a failure goes back to the agent, and the result has the verdict', async () => {
  const { id, at, workspace, requests } = scenario([sh('touch a'), 'Done.', sh('touch b'), 'Mended.'])
  const events = []
  const check = ['test -f a; touch litter', 'cat b | tail']
  const result = await hive.run('Work', {
    ...at,
    check,
    historyLimit: 20,
    onEvent: (event) => events.push(event),
  })

  expect(result).toMatchObject({ status: 'complete', response: 'Mended.', verified: true, remarks: [] })
  expect(result.checks).toEqual(check.map((command) => ({ command, passed: true, exitCode: 0, output: '' })))
  expect(requests[0].system).toContain('cat b | tail')
  expect(requests[2].last).toMatch(/cat b \| tail[^]*No such file/)
  expect(events.filter(({ type }) => type === 'check').map(({ passed }) => passed)).toEqual([
    true,
    false,
    true,
    true,
  ])
  await hive.rewind(id, { to: 0 })
  expect(workspace.list()).toEqual([])
})

test.concurrent('a pass that proves little has remarks', async () => {
  const { at, workspace } = scenario([sh(': > a.test.js'), 'Done.'])
  workspace.write('a.test.js', 'assert(true)\n')

  expect((await hive.run('Work', { ...at, check: 'test -f a.test.js' })).remarks).toEqual([
    expect.stringMatching(/weakened.*a\.test\.js/),
    'The check `test -f a.test.js` passed before the work too, so it proves little.',
  ])
})

test.concurrent(
  "a plan's check is reviewed and run beside the user's, and one that cannot fail is sent back",
  async () => {
    const { at, requests } = scenario([
      calls(writePlan(`Touch a.\n\n${verify('test -f a || true')}`)),
      'Planned.',
      calls(writePlan(`Touch a.\n\n${verify('test -f a')}`)),
      'Planned.',
      sh('touch a b'),
      'Done.',
    ])
    const shown = []
    const onPlan = ({ text }) => (shown.push(text), { decision: 'approve' })
    const result = await hive.planAndExecute('Work', { ...at, check: 'test -f b', onPlan })

    expect(requests[2].last).toContain('cannot fail')
    expect(shown).toEqual([expect.stringContaining('test -f a\n')])
    expect([result.verified, result.checks.map(({ command }) => command)]).toEqual([
      true,
      ['test -f b', 'test -f a'],
    ])
  },
)

test.concurrent('a scratch folder is checked in its simulated shell', async () => {
  const { id } = scenario([sh('echo a > a'), 'Done.', sh('echo b > b'), 'Done.'])
  const result = await hive.run(id, { id, check: 'cat b | tail -n 1 && test -f a\ntrue' })
  expect([result.verified, result.usage.modelCalls]).toEqual([true, 4])
})

test.concurrent('an empty check, or one in plan mode, is refused', async () => {
  const { at } = scenario([])
  await expect(hive.run('Work', { ...at, check: [' '] })).rejects.toThrow(/check.*empty/)
  await expect(hive.run('Work', { ...at, mode: 'plan', check: 'a' })).rejects.toThrow(/check.*plan mode/)
})

test.concurrent('the command exits with 1 after two repairs, and says which check fails', async () => {
  const { waggle, json, id, model } = await cli(['Done.', 'Still done.', 'Really.'])
  const { code, stdout } = await waggle(
    'run',
    'Work',
    '--no-plan',
    '--id',
    id,
    '--check',
    'test -d .',
    '--check',
    'exit 3',
  )

  expect([code, model.requests.length]).toEqual([1, 3])
  expect(stdout).toMatch(/✗ \S+ check fails.*\n {2}✓ test -d \.\n {2}✗ exit 3 \(exit code 3\)/)
  expect(await json('show', id)).toMatchObject({
    verified: false,
    checks: [{ passed: true }, { exitCode: 3 }],
  })
})

test.concurrent('`execute` takes a check, and with none the result says so', async () => {
  const { json, waggle, root } = await cli([calls(shell('touch a')), 'Done.', 'Done.', 'Done.'])
  new Workspace({ root }).write(PLAN_PATH, 'Touch a.')
  expect(await json('execute', '--check', 'test -f a')).toMatchObject({ code: 0, verified: true })

  const unchecked = await json('run', 'Work', '--no-plan')
  expect([unchecked.code, 'verified' in unchecked, 'checks' in unchecked]).toEqual([0, false, false])
  expect((await waggle('run', 'Work', '--no-plan')).stdout).toContain('Nothing was checked.')
})

test.concurrent('`resume RUN --workspace DIR` goes on in a renamed folder', async () => {
  const { json, waggle, id, root, read } = await cli([
    sh('echo one > a'),
    calls(ask('Go on?')),
    sh('echo two >> a'),
    'Done.',
  ])
  mkdirSync(`${root}/old`)
  await json('run', 'Work', '--no-plan', '--id', id, '--workspace', 'old', '--check', 'grep -q two a')
  renameSync(`${root}/old`, `${root}/new`)
  await json('answer', id, 'Yes')
  expect((await waggle('resume', '--workspace', 'new')).stderr).toMatch(
    /waggle resume \S+ --workspace \S+new/,
  )

  expect(await json('resume', id, '--workspace', 'new')).toMatchObject({ code: 0, verified: true })
  expect(await read('new/a')).toBe('one\ntwo\n')
  expect((await json('rewind', id, '--to', '0')).files).toEqual([{ path: 'a', change: 'deleted' }])
})
