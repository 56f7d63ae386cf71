import { readFileSync } from 'node:fs'
import { MAX_PLAN_BYTES, MAX_SESSIONS, labelOf, readPlan } from '../../src/domain/project/plan/index.js'

const fixture = (name) => readFileSync(`test/fixtures/plans/${name}.md`, 'utf8')
const labels = (plan, keys) => keys.map((key) => labelOf(plan, key))
const formatted = (list) => list.map(({ line, message }) => `${line}: ${message}`)
const errorsOf = (text) => formatted(readPlan(text).errors)
const needsOf = (text) => Object.fromEntries(readPlan(text).sessions.map((s) => [s.key, s.dependsOn]))
const HEADER = '| Session | Status | Depends On |\n|---|---|---|\n'
/** Its first row is on its fourth line. */
const phase = (title, ...rows) =>
  `### Phase ${title}\n${HEADER}${rows.map(([name, needs = '', status = 'pending']) => `| ${name} | ${status} | ${needs} |\n`).join('')}`

describe.each([
  ['as it is', (text) => text],
  ['with CRLF and a BOM', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
])('a plan saved %s', (_, saved) => {
  const read = (name) => readPlan(saved(fixture(name)))

  test('a diamond', () => {
    const plan = read('diamond')
    expect(plan).toMatchObject({ goal: 'Export orders as CSV', status: 'active', errors: [], warnings: [] })
    expect(labels(plan, plan.order)).toEqual(['order-columns', 'csv-writer', 'order-query', 'export-route'])
    expect(plan.ready).toEqual(['phase-1/order-columns'])
  })

  test('one that has been lived in', () => {
    const plan = read('lived-in')
    expect(plan.errors).toEqual([])
    expect(plan.sessions.map((s) => s.status)).toEqual([
      'completed',
      'partial',
      'completed',
      'pending',
      'pending',
    ])
    expect(labels(plan, plan.sessions[4].dependsOn)).toEqual([
      'lock-slots',
      'test-lock-slots',
      'reminder-text',
    ])
    expect(labels(plan, plan.ready)).toEqual(['test-lock-slots', 'reminder-text'])
    expect(formatted(plan.warnings)).toEqual([
      expect.stringMatching(/^4: The plan .* not complete/),
      expect.stringMatching(/^10: The Progress count "completed" .* give 2/),
      expect.stringMatching(/^12: The Progress count "remaining" .* give 3/),
      expect.stringMatching(/^21: Phase 3.1 .* not complete/),
    ])
  })

  test('one typed by hand', () => {
    const plan = read('hand-typed')
    expect(plan.errors).toEqual([])
    expect(plan.sessions.map((s) => s.status)).toEqual(['completed', 'skipped', 'in_progress', 'pending'])
    expect(plan.sessions[2].dependsOn).toEqual(['phase-1/split-parser', 'phase-1/drop-old-flags'])
    expect(plan.sessions[3].dependsOn).toEqual(['phase-1/rewrite-help'])
  })

  test('a cycle', () => {
    const plan = read('cycle')
    expect(plan.ready).toEqual([])
    expect(formatted(plan.errors)).toEqual([
      `8: ERROR: Circular dependency detected

Cycle: invoices → ledger → payments → invoices

Resolution options:
1. Remove one dependency to break the cycle
2. Merge sessions that are tightly coupled
3. Extract shared work into a new session that both depend on`,
    ])
  })

  test('three errors at once', () => {
    expect(formatted(read('three-faults').errors)).toEqual([
      expect.stringMatching(/^7: tokenizer depends on itself/),
      expect.stringMatching(/^8: .*"tokeniser".*unknown. Did you mean tokenizer\?/),
      expect.stringMatching(/^9: ranking .*later phase/),
    ])
  })

  test('no plan', () => {
    expect(read('no-plan')).toMatchObject({
      missing: true,
      errors: [{ message: expect.stringContaining('waggle project plan') }],
    })
  })
})

describe('Markdown', () => {
  const base = phase('1: Core', ['a'])

  test.each([
    ['a fence', '```', '```'],
    ['a fence inside a longer one', '````md\n```', '````'],
    ['a comment', '<!--', '-->'],
  ])('a table or phase in %s is not read', (_, open, close) => {
    const text = `${base}\n${open}\n${phase('2: Example', ['b'])}${close}\n${phase('3: Real', ['c'])}`
    expect(readPlan(text)).toMatchObject({ order: ['phase-1/a', 'phase-3/c'], errors: [] })
  })

  test('no session goes missing in silence', () => {
    expect(errorsOf(`${base}### Phase 2\n\`\`\`\n${HEADER}| b | pending | |\n\`\`\``)).toEqual([
      expect.stringMatching(/^7: .*code fence/),
    ])
    expect(errorsOf(`${base}\`\`\`\n${phase('2', ['b'])}`)).toEqual([
      expect.stringMatching(/^5: .*never closed/),
    ])
    expect(formatted(readPlan(`${base}## Later\n${HEADER}| b | pending | |`).warnings)).toEqual([
      expect.stringMatching(/^8: .*under no phase/),
    ])
    expect(readPlan(`${base}\nA note.\n\n| b | pending | a |\n`).order).toEqual(['phase-1/a', 'phase-1/b'])
  })

  test('a plan wrapped whole in a fence is read', () => {
    expect(readPlan(`\`\`\`markdown\n${fixture('diamond')}\`\`\`\n`)).toMatchObject({
      errors: [],
      counts: { total: 4 },
    })
  })

  test('links, escapes and emphasis are looked through', () => {
    const text = `### Phase 1
| Notes | **Session** | Status | Dependencies |
|---|---|---|---|
| a \\| b | [load_data](sessions/load_data/brief.md) | ✅ *Done* | — |
| | _report_ | pending | [Load Data](#x)<br>load\\_data |`
    expect(errorsOf(text)).toEqual([])
    expect(needsOf(text)).toEqual({ 'phase-1/load_data': [], 'phase-1/report': ['phase-1/load_data'] })
  })

  test.each([
    ['### Phase 0 – Set-up', '0', 'Set-up'],
    ['## **PHASE 2b. Set-up**', '2b', 'Set-up'],
    ['### Phase II: Set-up', 'II', 'Set-up'],
    ['### Phase: Set-up', '1', 'Set-up'],
    ['### Set-up', '1', 'Set-up'],
    ['**Phase 4: Set-up**', '4', 'Set-up'],
    ['Phase 4: Set-up\n---', '4', 'Set-up'],
  ])('the heading %j', (heading, id, name) => {
    expect(readPlan(`# Plan: x\n\n${heading}\n${HEADER}| a | pending | |`).phases).toMatchObject([
      { id, name },
    ])
  })
})

describe('errors', () => {
  test.each([
    ['a', /not in phase 2. Did you mean phase-1\/a\?/],
    ['phase-7/a', /phase is unknown. Did you mean phase-1\/a\?/],
    ['phase-1/parsre', /Did you mean phase-1\/parser\?/],
    ['phase-2', /its own phase/],
    ['#9', /unknown. Correct/],
  ])('a dependency on %s', (needs, message) => {
    expect(readPlan(phase('1', ['a'], ['parser']) + phase('2', ['b', needs])).errors).toEqual([
      { line: 9, message: expect.stringMatching(message) },
    ])
  })

  test.each(['..', '../up', 'a/b', 'a\\\\b', '.git', '_overview.md', 'none', 'a, b', 'x'.repeat(81)])(
    'the name %s',
    (name) => {
      expect(errorsOf(phase('1', [name]))).toEqual([expect.stringMatching(/^4: .*cannot name a session/)])
    },
  )

  test('duplicates, unknown statuses and stray pipes', () => {
    expect(
      errorsOf(phase('1', ['a_b'], ['A-B'], ['c', '', 'soon'], ['d', 'c | a_b']) + phase('1', ['e'])),
    ).toEqual([
      expect.stringMatching(/^5: Duplicate session.*line 4/),
      expect.stringMatching(/^6: .*unknown status "soon"/),
      expect.stringMatching(/^7: .*more cells/),
      expect.stringMatching(/^8: Duplicate phase/),
    ])
  })

  test('each cycle is named once, without the session that joins them', () => {
    const text = phase('1', ['a', 'b'], ['b', 'a'], ['link', 'b'], ['c', 'd, link'], ['d', 'c'])
    expect(errorsOf(text).map((error) => /Cycle: (.*)/.exec(error)[1])).toEqual(['a → b → a', 'c → d → c'])
  })
})

test('a name in two phases is labelled by its key', () => {
  const plan = readPlan(phase('1', ['a'], ['tests']) + phase('2', ['tests']))
  expect(labels(plan, plan.order)).toEqual(['a', 'phase-1/tests', 'phase-2/tests'])
})

describe('size', () => {
  const ring = (length) =>
    phase('1') + Array.from({ length }, (_, i) => `| s${i} | pending | s${(i + 1) % length} |\n`).join('')

  test('a cycle through the largest plan is found', () => {
    expect(errorsOf(ring(MAX_SESSIONS)).map((error) => error.split('→').length)).toEqual([MAX_SESSIONS + 1])
  })

  test('a plan past a limit is refused', () => {
    expect(errorsOf(ring(MAX_SESSIONS + 1))).toEqual([expect.stringContaining('25,000 sessions')])
    expect(errorsOf('é'.repeat(MAX_PLAN_BYTES / 2 + 1))).toEqual([expect.stringContaining('8 MB')])
  })
})
