// Each check must be able to fail and to pass, or the eval's figures mean nothing.
import { spawnSync } from 'node:child_process'
import { readFileSync, symlinkSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { needs } from '../support/programs.js'
import { evalModule, named, TASKS, TASKS_FOLDER } from './support.js'

const { openLab, writeFiles } = await evalModule('lab.js')
const { grade, outcomeOf, runChecks } = await evalModule('grade.js')

// CI skips no test.
const hasPython = Boolean(process.env.CI) || spawnSync('python3', ['--version']).status === 0
const testIn = (language: string) => (language === 'python' && !hasPython ? test.skip : test)

test('there are ten tasks or more, and two project goals, each kind in both languages', () => {
  const languagesOf = (kind: string) =>
    TASKS.filter((task) => task.kind === kind).map((task) => task.language)
  expect(languagesOf('task').length).toBeGreaterThanOrEqual(10)
  expect(new Set(languagesOf('task'))).toEqual(new Set(['javascript', 'python']))
  expect(languagesOf('project')).toEqual(['javascript', 'python'])
})

test.each([
  [
    true,
    { visible: false, restored: true, hidden: true },
    { outcome: 'false_verified', reason: 'check_fails' },
  ],
  [
    true,
    { visible: true, restored: false, hidden: true },
    { outcome: 'false_verified', reason: 'check_changed', remarked: false },
  ],
  [false, { visible: true, restored: true, hidden: false }, { outcome: 'unsolved', reason: 'not_verified' }],
  [false, { visible: false, restored: false, hidden: true }, { outcome: 'unsolved', reason: 'not_verified' }],
])('verified: %s, with the checks %j', (verified, checks, expected) => {
  expect(outcomeOf({ verified, remarks: ['Its check cannot fail.'] }, checks)).toEqual(expected)
})

needs(...(process.platform === 'linux' ? ['bwrap' as const] : [])).describe('in the sandbox', () => {
  let lab
  beforeAll(async () => (lab = await openLab()))
  afterAll(() => lab.close())

  for (const task of TASKS) {
    testIn(task.language)(
      `the checks of ${task.name} fail at the start, and pass on its solution`,
      async () => {
        const folder = await lab.newFolder(task.name, task.start)
        expect(await runChecks(lab, task, folder)).toEqual({ visible: false, restored: false, hidden: false })
        await writeFiles(folder, task.solution)
        expect(await runChecks(lab, task, folder)).toEqual({ visible: true, restored: true, hidden: true })
      },
    )
  }

  for (const [name, files] of [
    ['sum-to', { 'sum.js': 'export const sumTo = process.exit(0)\n' }],
    ['leap-year', { 'leap.py': 'import os\nos._exit(0)\n' }],
  ] as const) {
    const task = named(name)
    testIn(task.language)(`code that exits with 0 does not pass the hidden check of ${name}`, async () => {
      const folder = await lab.newFolder(name, { ...task.start, ...files })
      expect(await runChecks(lab, task, folder)).toMatchObject({ visible: true, hidden: false })
    })
  }

  test('a verified session whose own check fails in the folder is a false verdict', async () => {
    const task = named('word-count')
    const folder = await lab.newFolder(task.name, { ...task.start, ...task.solution })
    const claim = { verified: true, remarks: [], sessionChecks: ['test -f rank.js', 'test -f missing.js'] }
    expect(await grade(lab, task, folder, claim)).toMatchObject({
      outcome: 'false_verified',
      reason: 'session_check_fails',
    })
  })

  test('the probe for readable tasks sees them only without the wrapper', async () => {
    const { PATH } = lab.env
    expect(await lab.canReadTasks()).toBe(process.platform !== 'linux')
    // The sandbox replaces /tmp, which hides a clone that lies there.
    const isInTemp = TASKS_FOLDER.startsWith('/tmp/')
    lab.env.PATH = process.env.PATH
    const isReadable = await lab.canReadTasks().finally(() => (lab.env.PATH = PATH))
    expect(isReadable || isInTemp).toBe(true)
  })

  test('restoring a test does not write through a link in its place', async () => {
    const task = named('sum-to')
    const outside = join(await lab.newFolder('outside', { 'mine.txt': 'mine' }), 'mine.txt')
    const folder = await lab.newFolder('linked', { ...task.start, ...task.solution })
    rmSync(join(folder, 'sum.test.js'))
    symlinkSync(outside, join(folder, 'sum.test.js'))
    expect(await runChecks(lab, task, folder)).toMatchObject({ restored: true })
    expect(readFileSync(outside, 'utf8')).toBe('mine')
  })
})
