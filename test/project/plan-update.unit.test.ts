import { readFileSync } from 'node:fs'
import {
  abandonPlan,
  archivePhase,
  blockersOf,
  criticalPath,
  graphMermaid,
  graphText,
  planTable,
  readPlan,
  renderPlan,
  setSessionStatus,
  splitSession,
  startableSessions,
} from '../../src/domain/project/plan/index.js'

const fixture = (name) => readFileSync(`test/fixtures/plans/${name}.md`, 'utf8')
const [diamond, livedIn, handTyped] = ['diamond', 'lived-in', 'hand-typed'].map(fixture)
const names = (sessions) => sessions.map(({ name }) => name)
const changedLines = (before, after) => after.split('\n').filter((line, i) => line !== before.split('\n')[i])
const withAll = (text, status, keys = readPlan(text).order) =>
  keys.reduce((plan, key) => setSessionStatus(plan, key, status), text)
const idle = { running: [], passedOver: [] }

/** A plan of one phase, from `name: [status, ...dependencies]`. */
const planOf = (rows) =>
  renderPlan({
    goal: 'Goal',
    created: '2026-03-02',
    overview: 'Overview.',
    phases: [
      {
        id: '1',
        name: 'Core',
        purpose: 'Purpose.',
        sessions: Object.entries(rows).map(([name, [status, ...dependsOn]]) => ({ name, status, dependsOn })),
      },
    ],
    openQuestions: [],
    notes: [],
  })

describe('a status update', () => {
  test("changes the row, its phase's status and the counts", () => {
    expect(changedLines(livedIn, setSessionStatus(livedIn, 'phase-3.2/reminder-text', 'blocked'))).toEqual([
      '- Completed: 2',
      '- Blocked: 1',
      'Status: in_progress',
      '| 4 | reminder-text | low | blocked | reminder-queue |',
    ])
  })

  test('keeps CRLF, a BOM and a status that is right in other words', () => {
    const saved = `\ufeff${livedIn.replaceAll('\n', '\r\n')}`
    expect(setSessionStatus(saved, 'phase-3.1/test-lock-slots', 'completed')).toBe(
      saved.replace('partial', 'completed'),
    )
  })

  test('keeps padding and emphasis, and adds no line', () => {
    const padded = handTyped.replace('| pending', '|  **pending**     |')
    expect(changedLines(padded, setSessionStatus(padded, 'phase-1/man-page', 'completed'))).toEqual([
      'man-page | Rewrite-Help |  **completed**   |',
    ])
  })

  test('keeps a column aligned after its longest word', () => {
    const text = '### Phase 1\n| Session | Status      |\n|---|---|\n| a       | pending     |\n'
    expect(withAll(withAll(text, 'in_progress'), 'pending')).toBe(text)
  })

  test('completes the plan with its last session, and reopens it', () => {
    const done = setSessionStatus(
      withAll(diamond, 'completed', readPlan(diamond).order.slice(0, 3)),
      'phase-2/export-route',
      'skipped',
    )
    expect(done.match(/^Status: .*/gm)).toEqual(Array(3).fill('Status: completed'))
    expect(readPlan(done)).toMatchObject({ status: 'completed', warnings: [], counts: { remaining: 0 } })
    expect(withAll(done, 'pending')).toBe(diamond)
  })

  test('refuses an unknown session', () => {
    expect(() => setSessionStatus(diamond, 'phase-1/gone', 'completed')).toThrow(/no session "phase-1\/gone"/)
  })
})

test('an abandoned plan starts nothing, and stays abandoned', () => {
  expect(changedLines(diamond, abandonPlan(diamond))).toEqual(['Status: abandoned'])
  expect(startableSessions(readPlan(abandonPlan(diamond)), idle)).toEqual([])
  expect(readPlan(withAll(abandonPlan(handTyped), 'completed')).status).toBe('abandoned')
})

test('only a finished phase can be archived', () => {
  expect(() => archivePhase(livedIn, '3.1')).toThrow(/test-lock-slots is partial/)
  expect(() => archivePhase(livedIn, '9')).toThrow(/no phase "9"/)
  const archived = archivePhase(withAll(handTyped, 'completed'), 'phase-1')
  expect(archived).toContain('### Phase: Cleanup\nStatus: archived\n')
  expect(readPlan(archived).phases[0].status).toBe('archived')
})

describe('a split', () => {
  const parts = [
    { name: 'first', dependsOn: [] },
    { name: 'second', dependsOn: ['first'] },
  ]

  test('hands on dependencies and dependants, and shifts no number', () => {
    expect(splitSession(diamond, 'phase-1/csv-writer', parts)).toBe(
      diamond
        .replace(
          '| 2 | csv-writer | pending | session-1 |',
          '| 2 | first | pending | order-columns |\n| 4 | second | pending | first |',
        )
        .replace('phase-1/session-2', 'phase-1/second')
        .replace(/(sessions|Remaining): 4/g, '$1: 5'),
    )
  })

  test('names what was counted by its place', () => {
    const text = splitSession(handTyped.replace('Rewrite-Help', '#3'), 'phase-1/split-parser', parts)
    expect(readPlan(text).sessions.at(-1).dependsOn).toEqual(['phase-1/rewrite-help'])
  })

  test("redraws our graph, and leaves a person's", () => {
    const ours = planOf({ a: ['blocked'], b: ['pending', 'a'] }).replaceAll('\n', '\r\n')
    expect(splitSession(ours, 'phase-1/a', parts)).toContain(
      '```\r\nphase-1/first ──> phase-1/second ──> phase-1/b\r\n```',
    )
    expect(splitSession(ours.replace('──>', 'then'), 'phase-1/a', parts)).toContain(
      'phase-1/a then phase-1/b',
    )
  })

  test('is refused where it would break the plan', () => {
    const split = (parts) => () => splitSession(diamond, 'phase-1/csv-writer', parts)
    expect(split([{ name: 'order-query', dependsOn: [] }])).toThrow(/Duplicate/)
    expect(split([{ name: 'a | b', dependsOn: [] }])).toThrow(/cannot name/)
    expect(split([])).toThrow(/no parts/)
  })
})

describe('what comes next', () => {
  const plan = readPlan(
    planOf({
      short: ['pending'],
      long: ['pending', 'skipped'],
      middle: ['pending', 'long'],
      end: ['pending', 'middle', 'skipped', 'stuck'],
      begun: ['partial'],
      orphan: ['in_progress'],
      stuck: ['blocked'],
      asking: ['waiting'],
      skipped: ['skipped'],
    }),
  )

  test('begun work starts first, then the longest path', () => {
    expect(names(startableSessions(plan, idle))).toEqual(['begun', 'orphan', 'long', 'short'])
    expect(
      names(startableSessions(plan, { running: ['phase-1/orphan'], passedOver: ['phase-1/long'] })),
    ).toEqual(['begun', 'short'])
  })

  test('the critical path and the blockers hold only unfinished sessions', () => {
    expect(names(criticalPath(plan))).toEqual(['long', 'middle', 'end'])
    expect(names(blockersOf(plan, 'phase-1/end'))).toEqual(['middle', 'stuck'])
    expect(names(blockersOf(readPlan(livedIn), 'phase-3.2/load-test'))).toEqual([
      'test-lock-slots',
      'reminder-text',
    ])
  })

  test('a table that is cut keeps the live rows', () => {
    expect(planTable(plan, 4000).split('\n')).toHaveLength(11)
    const cut = planTable(plan, 200)
    expect(cut.length).toBeLessThanOrEqual(200)
    expect(cut).toMatch(/begun[^]*stuck[^]*and 6 more$/)
  })
})

test('arrows run from prerequisite to dependant', () => {
  expect(graphText(readPlan(diamond))).toBe(
    'phase-1/order-columns ──┬──> phase-1/csv-writer ──> phase-2/export-route\n' +
      '                        └──> phase-1/order-query ──> phase-2/export-route',
  )
  const mermaid = graphMermaid(readPlan(livedIn.replace('Locking', '"Locks" <b>')))
  expect(mermaid).toContain(
    'subgraph n0["Phase 3.1: #34;Locks#34; #60;b#62;"]\n    n1["lock-slots"]:::completed',
  )
  expect(mermaid.match(/n\d --> n\d/g)).toEqual(['n1 --> n2', 'n4 --> n5', 'n0 --> n6', 'n5 --> n6'])
})

test.each([
  ['a missing plan', () => abandonPlan(''), 'waggle project plan GOAL'],
  ['an unknown phase', () => archivePhase(livedIn, '9'), 'waggle project status'],
  [
    'an unknown session',
    () => setSessionStatus(diamond, 'phase-1/gone', 'completed'),
    'waggle project validate',
  ],
])('the error for %s has its command in `next`, not in its message', (_, update, next) => {
  expect(update).toThrow(expect.objectContaining({ next, message: expect.not.stringContaining('waggle') }))
})
