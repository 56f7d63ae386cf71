// The commands that need no server. Each test has a WAGGLE_HOME that must never be made.
import { mkdir, readdir, readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { sessionTable } from '../../src/cli/views/project.js'
import { cli } from '../support/cli.js'

const fixture = (name: string) => readFile(new URL(`../fixtures/plans/${name}.md`, import.meta.url), 'utf8')

async function withPlan(name: string, change = (text: string) => text) {
  const place = await cli([], { WAGGLE_HOME: 'home', TEMPORAL_ADDRESS: undefined })
  const plan = change(await fixture(name))
  await mkdir(join(place.root, '.ctx'))
  await place.write('.ctx/plan.md', plan)
  async function expectUntouched() {
    expect((await readdir(place.root, { recursive: true })).sort()).toEqual(['.ctx', '.ctx/plan.md'])
    expect(await place.read('.ctx/plan.md')).toBe(plan)
  }
  return { ...place, plan, expectUntouched }
}

test.concurrent('validate, status and graph read a plan, and load no engine', async () => {
  const { start, expectUntouched } = await withPlan(
    'diamond',
    (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`,
  )
  // Without `require` for ES modules, the command loads its modules one by one, and Node names each.
  const tracing = { NODE_DEBUG: 'esm', NODE_OPTIONS: '--no-experimental-require-module' }
  const traced = (...args: string[]) => start(['project', ...args], tracing).ended

  const ends = await Promise.all([
    traced('validate', '--json'),
    traced('status'),
    traced('graph', '--mermaid'),
  ])

  const [validate, status, graph] = ends.map(({ stdout }) => stdout)
  expect(JSON.parse(validate)).toEqual({
    valid: true,
    order: ['order-columns', 'csv-writer', 'order-query', 'export-route'],
    ready: ['order-columns'],
    errors: [],
    warnings: Array(4).fill({ line: expect.any(Number), message: expect.stringContaining('has no brief') }),
  })
  expect(status).toMatch(/export-route +pending, needs csv-writer, order-query/)
  expect(status).toContain('Critical path order-columns → csv-writer → export-route')
  expect(status).toContain('Next: waggle project next')
  expect(graph).toMatch(/^flowchart LR\n/)
  for (const { code, stderr } of ends) {
    expect(code).toBe(0)
    expect(stderr).toContain('adapters/project/ctx.js')
    expect(stderr).not.toMatch(/@temporalio|@ai-sdk|client\/hive/)
  }
  await expectUntouched()
})

test.concurrent('status reads a plan that people have lived in', async () => {
  const { json } = await withPlan('lived-in')

  const status = await json('project', 'status')

  expect(status).toMatchObject({
    code: 0,
    counts: { total: 5, completed: 2 },
    ready: ['test-lock-slots', 'reminder-text'],
    unverified: ['lock-slots', 'reminder-queue'],
  })
  expect(status.phases[1].sessions[2].waitsFor).toEqual(['phase-3.1', 'reminder-text'])
  expect(status.warnings).toHaveLength(4)
})

test.concurrent('status names what a blocked session holds up, and suggests recover', async () => {
  const { waggle } = await withPlan('diamond', (text) =>
    text.replace('columns | pending', 'columns | blocked'),
  )

  const { stdout } = await waggle('project', 'status')

  expect(stdout).toMatch(/csv-writer +pending, needs order-columns \(blocked\)/)
  expect(stdout).toContain('Next: waggle project recover order-columns')
})

test.concurrent('an invalid plan gets every fault with its line, and starts nothing', async () => {
  const { waggle, json, expectUntouched } = await withPlan('three-faults')

  const [validate, run] = await Promise.all([json('project', 'validate'), waggle('project', 'run')])

  expect(validate).toMatchObject({
    code: 2,
    valid: false,
    ready: [],
    errors: [{ line: 7 }, { line: 8 }, { line: 9 }],
  })
  expect(run.code).toBe(2)
  expect(run.stderr).toMatch(/plan.md:7: .*itself.*\n.*plan.md:8: .*tokenizer\?\n.*plan.md:9: .*later phase/)
  await expectUntouched()
})

test.concurrent('a cycle is named with its ways out', async () => {
  const { code, stdout } = await (await withPlan('cycle')).waggle('project', 'validate')

  expect(code).toBe(2)
  expect(stdout).toMatch(/Cycle: invoices → ledger → payments → invoices\n[^]*3\. Extract shared work/)
})

test.concurrent('with no plan, a command says how to make one', async () => {
  const [placeholder, empty] = await Promise.all([withPlan('no-plan'), cli()])

  const ends = await Promise.all([
    placeholder.waggle('project', 'status'),
    empty.waggle('project', 'validate'),
  ])

  for (const { code, stdout, stderr } of ends) {
    expect(code).toBe(2)
    expect(stdout + stderr).toMatch(/^.*There is no plan.*waggle project plan.*\n$/)
  }
})

test.concurrent('--commit outside a git repository is refused before the start', async () => {
  const { start, expectUntouched, root } = await withPlan('diamond')

  const { code, stderr } = await start(['project', 'run', '--commit'], { WAGGLE_HOME: `${root}-home` }).ended

  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(/^waggle: .*git.*\n$/) })
  await expectUntouched()
})

test.concurrent('archive and abandon each change one line, and an abandoned plan does not run', async () => {
  const { waggle, read, plan } = await withPlan('diamond', (text) =>
    text.replace(/pending(?= \| (none|session-1))/g, 'completed'),
  )

  expect((await waggle('project', 'archive', '1')).code).toBe(0)
  expect((await waggle('project', 'abandon')).code).toBe(0)

  expect(await read('.ctx/plan.md')).toBe(
    plan.replace('Status: pending', 'Status: archived').replace('Status: active', 'Status: abandoned'),
  )
  expect(await waggle('project', 'next')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('abandoned'),
  })
})

test('of 200 sessions, the live view keeps those at work and those that need a person', () => {
  const statuses = { 120: 'in_progress', 121: 'in_progress', 150: 'blocked', 199: 'waiting' }
  const rows = Array.from({ length: 200 }, (_, index) => ({
    key: `phase-1/s${index}`,
    label: `s${index}`,
    status: statuses[index] ?? (index < 100 ? 'completed' : 'pending'),
    needs: index === 160 ? [] : ['s120'],
    activity: index === 120 ? 'checking' : undefined,
    remarks: [],
  }))
  const counts = { total: 200, completed: 100, blocked: 1, skipped: 0, remaining: 99 }

  expect(sessionTable(rows, counts, { spinner: '*', height: 7 }).map(stripVTControlCharacters)).toEqual([
    '██████████░░░░░░░░░░ 100 of 200 completed, 1 blocked (194 not shown)',
    '  ○ s100  ← s120',
    '  * s120  checking',
    '  * s121  starting',
    '  ✗ s150  blocked',
    '  ○ s160  ready',
    '  ? s199  waits for an answer',
  ])
})
