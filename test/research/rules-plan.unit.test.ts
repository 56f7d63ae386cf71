import { readFileSync } from 'node:fs'
import fc from 'fast-check'
import { parseBrief, PRIORITIES, readBrief } from '../../src/domain/research/brief/index.js'
import { continueBrief } from '../../src/domain/research/brief/continuation.js'
import {
  markExhausted,
  measureCoverage,
  coverageSchema,
  unchosenItems,
} from '../../src/domain/research/coverage.js'
import { DEPTH_SETTINGS, DEPTHS } from '../../src/domain/research/depth.js'
import { readPlan, renderPlan, tasksOfPlan } from '../../src/domain/research/planning/plan-json.js'
import { planProblems } from '../../src/domain/research/planning/from-model.js'
import { planRound } from '../../src/domain/research/planning/round.js'
import { chosenItems } from '../../src/domain/research/brief/scope.js'
import {
  newSession,
  readSession,
  withContinuation,
  withCoverage,
  withEndedTasks,
  withPlan,
} from '../../src/domain/research/ledger/session-json.js'
import { sourceConfigSchema } from '../../src/domain/research/sources.js'

const fixture = (name) =>
  readBrief(readFileSync(new URL(`../fixtures/briefs/${name}.json`, import.meta.url), 'utf8'))
const [standard, continuation] = [fixture('standard'), fixture('continuation')]
const now = '2026-01-01T00:00:00.000Z'
const sourcesOf = (config) => sourceConfigSchema.parse(config)
const first = { brief: standard, depth: 'standard', round: 1, sources: sourcesOf({ paths: ['/docs'] }) }
const ids = (tasks) => tasks.map(({ id }) => id)
const itemsOf = (tasks) => tasks.map((task) => task.scope_item_id)
const answers = (brief, ...itemIds) =>
  brief.scope_items
    .filter(({ id }) => itemIds.includes(id))
    .flatMap(({ id, questions }) => questions.map((question) => ({ scope_item_id: id, question })))
const proposed = (scope_item_id, name, more = {}) => ({
  scope_item_id,
  kind: 'research',
  description: `Task ${name}`,
  search_queries: [`query ${name}`],
  ...more,
})

describe('planning by rule', () => {
  test('standard depth: every item has a task, and high priority has more and goes first', () => {
    const tasks = planRound(first)
    expect(ids(tasks)).toEqual(['d1', 'd2', 'o1', 'r1'])
    expect(itemsOf(tasks)).toEqual(['s2', 's2', 's1', 's3'])
  })

  test('executive depth: one task for the top priority, and the others are named', () => {
    expect(planRound({ ...first, depth: 'executive' })).toMatchObject([
      { scope_item_id: 's2', questions: standard.scope_items[1].questions },
    ])
    const coverage = measureCoverage({ brief: standard, depth: 'executive', round: 1, findings: [] })
    expect(ids(unchosenItems(standard, coverage))).toEqual(['s1', 's3'])
  })

  test('a later round asks only what is missing, in other words', () => {
    const earlier = planRound(first)
    const findings = answers(standard, 's1', 's2', 's3').filter(
      ({ question }) => !question.includes('yearly'),
    )
    const coverage = measureCoverage({ ...first, findings })
    const [task, ...others] = planRound({ ...first, round: 2, earlier, coverage })
    expect(others).toEqual([])
    expect(task).toMatchObject({
      id: 'd3',
      questions: ['What are the yearly running costs?'],
      search_queries: [expect.stringContaining('yearly running costs')],
    })
    expect(earlier.flatMap((old) => old.search_queries)).not.toContain(task.search_queries[0])
  })

  test('the plan is empty when nothing new is left to try', () => {
    const planning = { ...first, brief: parseBrief({ goal: 'Noise', scope_items: [{ topic: 'Noise' }] }) }
    expect(planRound({ ...planning, round: 2, earlier: planRound(planning) })).toEqual([])
  })

  test('data tasks use the sources that are configured, and only those', () => {
    const sourcesIn = (config, proposal) =>
      new Set(planRound({ ...first, sources: sourcesOf(config) }, proposal).map(({ source }) => source))
    expect(sourcesIn({ databases: ['/costs.db'] })).toEqual(new Set(['database']))
    expect(sourcesIn({ apis: ['https://example.org/v1'], paths: ['/docs'] })).toEqual(
      new Set(['api', 'web_search', undefined]),
    )
    expect(
      sourcesIn({ paths: ['/docs'] }, { tasks: [proposed('s2', 1, { kind: 'data', source: 'database' })] }),
    ).not.toContain('database')
  })

  test.each(DEPTHS)(
    'a continuation at %s depth plans c_ tasks for its flagged items, however high coverage is',
    (depth) => {
      const coverage = measureCoverage({ ...first, findings: answers(standard, 's1', 's2', 's3') })
      const tasks = planRound({
        ...first,
        brief: continuation,
        depth,
        coverage,
        usedIds: ['d1', 'r1', 'c_r2'],
      })
      expect(new Set(itemsOf(tasks))).toEqual(new Set(['s2', 's4']))
      expect(ids(tasks).filter((id) => !id.startsWith('c_'))).toEqual([])
      expect(ids(tasks)).toEqual(expect.arrayContaining(['c_d1', 'c_r3']))
    },
  )
})

describe("a model's plan", () => {
  const hundred = { tasks: Array.from({ length: 100 }, (_, index) => proposed(`s${(index % 3) + 1}`, index)) }

  test('100 tasks are capped', () => {
    expect(itemsOf(planRound(first, hundred))).toEqual(['s2', 's2', 's2', 's1', 's1', 's3'])
  })

  test("last round's tasks are sent back, and replaced if they come again", () => {
    const again = { tasks: hundred.tasks.slice(0, 3) }
    const second = { ...first, round: 2, earlier: planRound(first, again) }
    const reworded = { tasks: [proposed('s1', 'new', { search_queries: ['0 QUERY!'] })] }
    expect(planProblems(again, second)).toHaveLength(3)
    expect(planProblems(reworded, second)).toEqual([expect.stringContaining('repeats')])
    const tasks = planRound(second, again)
    expect(new Set(itemsOf(tasks)).size).toBe(3)
    expect(tasks.filter(({ description }) => description.startsWith('Task'))).toEqual([])
  })

  test('an unknown item is a problem that lists the known ones', () => {
    expect(planProblems({ tasks: [proposed('s9', 1)] }, first)).toEqual([
      'Task 1: scope_item_id must be one of s2, s1, s3.',
    ])
  })

  test('a dependency goes first whatever its priority, and unknown or cyclic ones are dropped', () => {
    const tasks = planRound(first, {
      tasks: [proposed('s2', 'a', { depends_on: [2, 1, 77] }), proposed('s3', 'b', { depends_on: [1] })],
    })
    expect(tasks.slice(0, 2).map(({ id, description, depends_on }) => [id, description, depends_on])).toEqual(
      [
        ['r1', 'Task b', undefined],
        ['r2', 'Task a', ['r1']],
      ],
    )
  })
})

test('any brief and any proposals keep to the cap, the ids and the order, with no repeats', () => {
  const kinds = ['overview', 'data', 'research']
  const item = fc.record({
    topic: fc.lorem({ maxCount: 3 }),
    type: fc.constantFrom(...kinds, 'both'),
    priority: fc.constantFrom(...PRIORITIES),
    questions: fc.array(fc.lorem({ maxCount: 5 }), { maxLength: 4 }),
  })
  const numbers = fc.array(fc.nat(6), { maxLength: 2 })
  const task = fc.record({
    scope_item_id: fc.nat(6).map((number) => `s${number}`),
    kind: fc.constantFrom(...kinds),
    description: fc.lorem({ maxCount: 2 }),
    search_queries: fc.subarray(['a', 'b', 'c']),
    question_numbers: numbers,
    depends_on: numbers,
  })
  const proposal = fc.option(fc.record({ tasks: fc.array(task, { maxLength: 30, size: 'max' }) }), {
    nil: undefined,
    freq: 3,
  })
  const config = fc.constantFrom({ paths: ['/docs'] }, { search: 'brave', apis: ['https://example.org'] })

  const holds = (scope_items, depth, proposals, sources) => {
    const brief = parseBrief({ goal: 'Choose a boiler', scope_items })
    const chosen = chosenItems(brief, depth)
    const earlier = []
    proposals.forEach((proposal, index) => {
      const tasks = planRound(
        { brief, depth, round: index + 1, earlier, sources: sourcesOf(sources) },
        proposal,
      )
      expect(tasks.length).toBeLessThanOrEqual(DEPTH_SETTINGS[depth].tasks_per_scope * chosen.length)
      const asked = (id) =>
        new Set(tasks.filter((task) => task.scope_item_id === id).flatMap((task) => task.questions))
      if (index === 0) for (const { id, questions } of chosen) expect(asked(id)).toEqual(new Set(questions))

      const searches = (tasks) =>
        tasks.flatMap((task) =>
          task.search_queries.map((query) => `${task.scope_item_id} ${task.source ?? 'web_search'} ${query}`),
        )
      const tried = new Set(searches(earlier))
      expect(searches(tasks).filter((search) => tried.has(search))).toEqual([])

      tasks.forEach(({ depends_on = [] }, at) =>
        expect(ids(tasks.slice(0, at))).toEqual(expect.arrayContaining(depends_on)),
      )
      const needed = tasks.flatMap(({ depends_on = [] }) => depends_on)
      const ranks = tasks
        .filter(({ id }) => !needed.includes(id))
        .map(({ priority }) => PRIORITIES.indexOf(priority))
      expect(ranks).toEqual(ranks.toSorted())
      earlier.push(...tasks)
    })
    for (const kind of kinds) {
      const series = ids(earlier.filter((task) => task.kind === kind))
      expect(series).toEqual(series.map((_, index) => `${kind[0]}${index + 1}`))
    }
  }
  fc.assert(
    fc.property(
      fc.array(item, { minLength: 1, maxLength: 5 }),
      fc.constantFrom(...DEPTHS),
      fc.tuple(proposal, proposal, proposal),
      config,
      holds,
    ),
    { seed: 2, numRuns: 100 },
  )
})

describe('coverage', () => {
  const measure = (round, findings) =>
    measureCoverage({ brief: standard, depth: 'standard', round, findings })

  test('is the mean share of answered questions, each counted once and for its own item', () => {
    const [cost] = answers(standard, 's2')
    const coverage = measure(1, [...answers(standard, 's1'), cost, cost, { ...cost, scope_item_id: 's3' }])
    expect(coverage).toMatchObject({ iteration: 1, overall_coverage: 50, target: 80, decision: 'continue' })
    expect(coverage.by_scope.s2).toEqual({
      topic: 'Costs',
      coverage_percent: 50,
      covered_aspects: [cost.question],
      missing_aspects: ['What are the yearly running costs?'],
    })
    expect(coverageSchema.parse(JSON.parse(JSON.stringify(coverage)))).toEqual(coverage)
  })

  test('stops at the target, at the last round, or with nothing left to try, and says which', () => {
    const stop = (reason) => ({ decision: 'done', reason: expect.stringContaining(reason) })
    expect(measure(1, answers(standard, 's1', 's2', 's3'))).toMatchObject(stop('meets the target'))
    expect(measure(2, [])).toMatchObject(stop('round 2 is the last'))
    expect(markExhausted(measure(1, []))).toMatchObject(stop('no new search'))
  })
})

describe('state files', () => {
  const text = expect.any(String)
  const planOf = (brief, tasks) =>
    renderPlan({ brief, sessionId: 'run-1', depth: 'standard', round: 1, tasks, now })

  test('plan.json has exactly these fields, and reads back', () => {
    const tasks = planRound(first)
    const plan = planOf(standard, tasks)
    const data = {
      scope_item_id: 's2',
      description: text,
      source: 'web_search',
      priority: 'high',
      expected_output: text,
    }
    expect(plan).toStrictEqual({
      round: 1,
      brief_id: 'run-1',
      depth: 'standard',
      depth_settings: { tasks_per_scope: 2, max_iterations: 2, target_coverage: 80 },
      overview_tasks: [{ id: 'o1', scope_item_id: 's1', topic: text, priority: 'medium' }],
      data_tasks: [
        { id: 'd1', ...data },
        { id: 'd2', ...data },
      ],
      research_tasks: [
        {
          id: 'r1',
          scope_item_id: 's3',
          description: text,
          focus: text,
          search_queries: [text],
          priority: 'low',
        },
      ],
      total_tasks: 4,
      created_at: now,
    })
    const content = JSON.stringify(plan)
    expect(ids(tasksOfPlan(readPlan(`\uFEFF${content}`), standard))).toEqual(ids(tasks))
    expect(() => tasksOfPlan(readPlan(content.replace('"s3"', '"s9"')), standard)).toThrow(
      'research_tasks.0.scope_item_id',
    )
    expect(() => tasksOfPlan(readPlan(content.replace('"d2"', '"d1"')), standard)).toThrow('data_tasks.1.id')
  })

  test("a continuation's plan gives each task's reason, beside the typed lists", () => {
    const brief = continueBrief(standard, 'Noise in classrooms')
    expect(planOf(brief, planRound({ ...first, brief }))).toMatchObject({
      is_continuation_plan: true,
      continuation_tasks: [
        {
          id: 'c_r1',
          scope_item_id: 's4',
          description: 'NEW: Noise in classrooms',
          continuation_reason: expect.stringContaining('Noise in classrooms'),
        },
      ],
      research_tasks: [{ id: 'c_r1' }],
    })
  })

  test('session.json follows a round, and a continuation resets only what it flags', () => {
    const opened = newSession({ id: 'run-1', query: 'Heat pump?', depth: 'executive', now })
    const planned = withPlan(opened, { ...first, tasks: planRound(first) }, now)
    expect(planned.phase).toBe('execution')
    expect(planned.execution).toEqual({
      iteration: 1,
      max_iterations: 2,
      tasks_pending: ['d1', 'd2', 'o1', 'r1'],
      tasks_completed: [],
    })
    expect(planned.coverage).toEqual({ current: 0, target: 80, by_scope: {} })

    const earlier = measureCoverage({ ...first, findings: answers(standard, 's1', 's2', 's3') })
    const ended = withEndedTasks(
      withCoverage(planned, earlier, now),
      { completed: ['d1', 'o1'], failed: ['d2'] },
      now,
    )
    expect(ended.execution).toMatchObject({ tasks_pending: ['r1'], tasks_completed: ['d1', 'o1'] })

    const coverage = measureCoverage({
      brief: continuation,
      depth: 'standard',
      round: 0,
      findings: [],
      earlier,
    })
    const saved = readSession(JSON.stringify({ ...ended, owner: 'estates' }))
    expect(withContinuation(saved, { context: 'Grants and noise', coverage }, now)).toMatchObject({
      owner: 'estates',
      additional_context: 'Grants and noise',
      execution: { iteration: 1, tasks_pending: [], tasks_completed: ['d1', 'o1'] },
      coverage: { current: 0, by_scope: { s1: 100, s2: 0, s3: 100, s4: 0 } },
    })
  })
})
