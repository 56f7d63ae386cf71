import fc from 'fast-check'
import { WaggleError } from '../../src/domain/errors.js'
import { executorOf } from '../../src/domain/project/files/brief-executor.js'
import { checkCommandOf, contextFilesOf } from '../../src/domain/project/files/brief.js'
import { planProposalSchema } from '../../src/domain/project/planner/proposal.js'
import { tasksInBrief, withTasks } from '../../src/domain/project/sources/brief.js'
import { combineLists } from '../../src/domain/project/sources/combine.js'
import { TaskGraph } from '../../src/domain/project/sources/graph.js'
import { linkTasks } from '../../src/domain/project/sources/link.js'
import { partPicker, partsOf } from '../../src/domain/project/sources/parts.js'
import { sourcesPrompt } from '../../src/domain/project/sources/prompt.js'
import { readTaskList } from '../../src/domain/project/sources/task-list.js'

const RUNS = { seed: 16, numRuns: 150 }

const graphOf = (text: string, chosen?: string[]) =>
  new TaskGraph(combineLists([readTaskList(text, 'list', chosen)]).tasks)
const beads = (...issues: object[]) =>
  issues.map((issue) => JSON.stringify({ status: 'open', ...issue })).join('\n')
const on = (type: string, ...ids: string[]) => ids.map((depends_on_id) => ({ depends_on_id, type }))
const openIds = ({ openLeaves }: TaskGraph) => openLeaves.map(({ id }) => id)

function link(graph: TaskGraph, ...phases: object[][]) {
  const proposal = planProposalSchema.parse({ phases: phases.map((sessions) => ({ name: 'P', sessions })) })
  const { held, faults } = linkTasks(proposal, graph, [])
  const rows = [...held].map(([{ name, depends_on }, tasks]) => [
    name,
    { tasks: tasks.map(({ id }) => id), depends_on },
  ])
  return { faults, sessions: Object.fromEntries(rows) }
}

const ISSUES = beads(
  { _type: 'memory', key: 'k', value: 'v' },
  { id: 'x-db', title: 'Schema', dependencies: [...on('related', 'x-ui'), ...on('blocks', 'x-old')] },
  { id: 'x-old', title: 'Old idea', status: 'tombstone' },
  { id: 'x-e', title: 'Export', issue_type: 'epic', dependencies: on('blocks', 'x-db', 'x-e.1', 'x-e.2') },
  { id: 'x-e.1', title: 'Add export', dependencies: on('parent-child', 'x-e') },
  { id: 'x-e.2', title: 'Add export tests', dependencies: on('parent-child', 'x-e') },
  { id: 'x-ui', title: 'Button', dependencies: [...on('blocks', 'x-e'), ...on('discovered-from', 'x-db')] },
  { id: 'x-m', title: 'Hello', issue_type: 'message' },
)

test('in beads only blocks is an edge, and an epic stands for its children', () => {
  const named = (name: string, ...task_ids: string[]) => ({ name, task_ids })
  expect(
    link(graphOf(ISSUES), [named('ui', 'x-ui'), named('db', 'x-db'), named('a', 'x-e'), named('b', 'x-e.2')]),
  ).toEqual({
    faults: [],
    sessions: {
      db: { tasks: ['x-db'], depends_on: [] },
      a: { tasks: ['x-e.1'], depends_on: ['db'] },
      b: { tasks: ['x-e.2'], depends_on: ['db'] },
      ui: { tasks: ['x-ui'], depends_on: ['a', 'b'] },
    },
  })
  expect(openIds(graphOf(ISSUES, ['x-e.1']))).toEqual(['x-db', 'x-e.1'])
})

test('a session that has a task without its subtasks waits for them, unless they wait for it', () => {
  const subtasks = [1, 2].map((id) => ({ id, title: `Part ${id}` }))
  const graph = graphOf(JSON.stringify({ tasks: [{ id: 1, title: 'Whole', subtasks }] }))
  const { sessions } = link(graph, [
    { name: 'join', task_ids: ['1'] },
    { name: 'a', task_ids: ['1.1'] },
    { name: 'b', task_ids: ['1.2'], depends_on: ['join'] },
  ])
  expect(sessions.join).toEqual({ tasks: ['1'], depends_on: ['a'] })
  expect(withTasks('', [graph.tasks[0]], graph, true)).toContain('not yours: 1.1 (Part 1), 1.2')
})

test('the array of `bd list --json` is read, unless it only counts the dependencies', () => {
  const listing = (more: object) =>
    JSON.stringify(
      [
        { id: 'x-1', title: 'A', status: 'open', issue_type: 'task', dependency_count: 0 },
        { id: 'x-2', title: 'B', status: 'open', issue_type: 'bug', dependency_count: 1, ...more },
      ],
      null,
      2,
    )
  expect(readTaskList(listing({ dependencies: on('blocks', 'x-1') }), 'list')).toMatchObject({
    tasks: [{ id: 'x-1' }, { id: 'x-2', needs: ['x-1'] }],
    notices: [expect.stringContaining('cut short')],
  })
  expect(() => graphOf(listing({}))).toThrow('Entry 2 has dependencies, and does not name them')
  expect(() => graphOf('[{"id": 1, "title": "A", "status": "pending"}]')).toThrow('neither task-master')
})

test('with no field for tasks, a session holds those that its text names first', () => {
  const { faults, sessions } = link(graphOf(ISSUES), [
    { name: 'tests', objective: 'Add export tests, on the work of x-db' },
    { name: 'schema', objective: 'Tables' },
    { name: 'code', objective: 'Do x-e.1.' },
    { name: 'again', objective: 'Old idea' },
    { name: 'ui', objective: 'Polish', issues: ['x-ui'], depends_on: ['x-old', 'again'] },
  ])
  expect(faults).toEqual([])
  expect(sessions).toEqual({
    schema: { tasks: ['x-db'], depends_on: [] },
    tests: { tasks: ['x-e.2'], depends_on: ['schema'] },
    code: { tasks: ['x-e.1'], depends_on: ['schema'] },
    ui: { tasks: ['x-ui'], depends_on: ['code', 'tests'] },
  })
  const numbered = graphOf(JSON.stringify({ tasks: [1, 2, 12].map((id) => ({ id, title: `Thing ${id}x` })) }))
  expect(link(numbered, [{ name: 'a', objective: 'Tasks 1 and 12, in 2 files' }]).faults).toEqual([
    expect.stringContaining('in no session: 2 (Thing 2x).'),
  ])
})

test('tags are chosen, and lists that share ids stay apart', () => {
  const tag = (title: string) => ({
    tasks: [
      { id: 1, title },
      { id: 2, title, dependencies: [1] },
    ],
  })
  const text = JSON.stringify({ master: tag('Main'), next: tag('Next') })
  const lists = [readTaskList(text, 'tasks.json'), readTaskList(text, 'tasks.json', ['next'])]
  expect(lists[0].notices).toEqual([expect.stringMatching(/not next \(2 open\).*tasks\.json#next/)])
  expect(combineLists(lists).tasks.map(({ id, title, needs }) => [id, title, ...needs].join(' '))).toEqual([
    'a:1 Main',
    'a:2 Main a:1',
    'b:1 Next',
    'b:2 Next b:1',
  ])
})

test('subtasks that share an id are all kept, and one of a finished task is not open', () => {
  const subtasks = [
    { id: 1, title: 'A' },
    { id: 1, title: 'B' },
  ]
  const tasks = [
    { id: 1, title: 'T', subtasks },
    { id: 2, title: 'U', dependencies: ['1.1'] },
    { id: 3, title: 'V', status: 'done', subtasks },
  ]
  const graph = graphOf(JSON.stringify({ tasks }))
  expect(openIds(graph)).toEqual(['1.1', '1.1-2', '2'])
  expect(graph.byId.get('2')?.needs).toEqual(['1.1', '1.1-2'])
})

test("the tasks' text is shortened to fit what the planner may be shown", () => {
  const graph = graphOf(
    beads(...Array.from({ length: 50 }, (_, id) => ({ id, title: 'T', notes: 'x'.repeat(id * 99) }))),
  )
  const { length } = sourcesPrompt(
    { paths: [], documents: [], tasks: graph.tasks, notices: [] },
    graph,
    [],
    9000,
  )
  expect(length).toBeLessThanOrEqual(9000)
  expect(length).toBeGreaterThan(8500)
})

test('a long document is cut without loss, and a session gets the parts that it names or is about', () => {
  const topics = Array.from(
    { length: 30 },
    (_, index) => `## Topic${index}\n${'Some words. '.repeat(250)}\n\n`,
  )
  const parts = partsOf({ documents: [{ name: 'spec.md', text: topics.join('') }] })
  expect(parts.map(({ text }) => text)).toEqual(topics)
  const picked = partPicker(parts)('Build topic27', [20]).map(({ number }) => number)
  expect(picked).toEqual([20, 28])
})

const anyText = fc
  .array(
    fc.oneof(
      fc.string({ unit: 'binary', maxLength: 6 }),
      fc.constantFrom(
        '\n',
        '\r',
        '```',
        '~~~',
        '<!--',
        '\nExecutor: gemini\n',
        ' #',
        '|',
        '\n## Verify\n```sh\nbad\n```\n',
        '\n### Task 0: \n',
      ),
    ),
  )
  .map((pieces) => pieces.join(''))
const anyTasks = fc
  .array(
    fc.record({
      title: anyText,
      text: anyText,
      isDone: fc.boolean(),
      needs: fc.array(fc.nat(), { maxLength: 3 }),
      group: fc.nat(3),
    }),
    { minLength: 1, maxLength: 8 },
  )
  .map((tasks) =>
    tasks.map((task, id) => ({
      ...task,
      id: String(id),
      needs: id === 0 ? [] : task.needs.map((need) => String(need % id)),
    })),
  )

test('in both formats, any grouping keeps every open task, its text and its order, or is refused for a cycle', () => {
  fc.assert(
    fc.property(anyTasks, fc.boolean(), (tasks, isBeads) => {
      const records = tasks.map(({ id, title, text, isDone, needs }) => ({
        ...{ id, title, description: text, status: isDone ? 'Closed' : 'open' },
        dependencies: isBeads ? on('blocks', ...needs) : needs.map(Number),
      }))
      const graph = graphOf(isBeads ? beads(...records) : JSON.stringify({ tasks: records }))
      const open = tasks.filter(({ isDone }) => !isDone)
      expect(openIds(graph)).toEqual(open.map(({ id }) => id))

      const base = '# B\n\n## Context Files\n\n## Verify\n\nNone.\n'
      const brief = withTasks(base, graph.openLeaves, graph, true)
      expect([checkCommandOf(brief), contextFilesOf(brief), tasksInBrief(brief, graph)]).toEqual([
        undefined,
        [],
        graph.openLeaves,
      ])
      expect(executorOf(brief)).toBeUndefined()
      for (const { text } of open) expect(brief).toContain(text.trim().replace(/\r\n?/g, '\n'))

      const groups = [0, 1, 2, 3].map((group) => [
        { name: `s${group}`, task_ids: open.filter((task) => task.group === group).map(({ id }) => id) },
      ])
      const { faults, sessions } = link(graph, ...groups)
      if (faults.length > 0) return expect(faults).toEqual([expect.stringContaining('in a cycle')])
      for (const task of open)
        for (const need of open.filter(({ id, group }) => task.needs.includes(id) && group !== task.group))
          expect(sessions[`s${task.group}`].depends_on).toContain(`s${need.group}`)
    }),
    RUNS,
  )
})

test('any JSON is read as a list, or refused with a message', () => {
  const value = fc.oneof(fc.nat(2), fc.constantFrom('1', '1.1', 'done'), fc.jsonValue({ maxDepth: 1 }))
  const fields = {
    id: value,
    title: fc.oneof(fc.string(), value),
    status: value,
    dependencies: fc.array(value),
  }
  const task = fc.record(
    { ...fields, subtasks: fc.array(fc.record(fields), { maxLength: 2 }) },
    { requiredKeys: ['id', 'title'] },
  )
  const lists = fc
    .array(task, { maxLength: 3 })
    .chain((tasks) => fc.constantFrom(JSON.stringify({ tasks }), beads(...tasks)))
  fc.assert(
    fc.property(fc.oneof(lists, fc.json(), fc.string()), (text) => {
      try {
        return graphOf(text).tasks.length > 0
      } catch (error) {
        return error instanceof WaggleError
      }
    }),
    { ...RUNS, numRuns: 500 },
  )
})
