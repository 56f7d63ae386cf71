/** What `project plan --from` reads. A Markdown list, such as spec-kit's or Kiro's, is a document. */
import assert from 'node:assert/strict'
import fc from 'fast-check'
import { combineLists } from '../../../src/domain/project/sources/combine.js'
import { TaskGraph } from '../../../src/domain/project/sources/graph.js'
import { partPicker, partsOf } from '../../../src/domain/project/sources/parts.js'
import { sourcesPrompt } from '../../../src/domain/project/sources/prompt.js'
import { looksLikeTaskList, readTaskList } from '../../../src/domain/project/sources/task-list.js'
import { numbered, readsAlike, type Target } from '../target.js'

const drawnTasks = fc.array(
  fc.record({
    status: fc.constantFrom('open', 'pending', 'done', 'deferred', 'closed', 'Review'),
    needs: fc.array(fc.nat(9), { maxLength: 2 }),
    parent: fc.nat(20),
  }),
  { minLength: 1, maxLength: 8 },
)

const issue = (id: number, status: string, needs: number[], parent?: number) =>
  JSON.stringify({
    id: `bd-${id}`,
    title: `Task ${id}`,
    status,
    issue_type: 'task',
    description: 'Do it.',
    dependencies: [
      ...needs.map((need) => ({ depends_on_id: `bd-${need}`, type: 'blocks' })),
      ...(parent === undefined ? [] : [{ depends_on_id: `bd-${parent}`, type: 'parent-child' }]),
    ],
  })

const task = (id: number, status: string, dependencies: number[], subtasks: object[] = []) => ({
  id,
  title: `Task ${id}`,
  status,
  details: ['Do it.'],
  dependencies,
  subtasks,
})

async function run(text: string): Promise<void> {
  looksLikeTaskList(text)
  const list = readTaskList(text, 'list')
  await readsAlike(text, (each) => readTaskList(each, 'list').tasks)
  const { tasks, notices } = combineLists([list])
  assert.deepEqual(
    tasks.map(({ id }) => id),
    list.tasks.map(({ id }) => id),
  )
  sourcesPrompt({ paths: ['list'], documents: [], tasks, notices }, new TaskGraph(tasks), [], 400_000)
  readTaskList(text, 'list', [tasks[0]?.id ?? ''])
}

const tokens = [
  '"id": 1,',
  '"status": "done",',
  '"subtasks": [',
  '"tasks": [',
  '"dependencies": [1],',
  '```json\n',
  '1.1',
  'bd-1',
]

export const TASK_LIST_TARGETS: Target[] = [
  {
    name: 'task-master',
    samples: [
      JSON.stringify(
        {
          master: {
            tasks: [
              task(1, 'done', []),
              task(2, 'pending', [1], [task(1, 'pending', []), task(2, 'pending', [1])]),
            ],
          },
        },
        null,
        1,
      ),
    ],
    grammar: drawnTasks.map((tasks) =>
      JSON.stringify({
        tasks: tasks.map(({ status, needs, parent }, id) =>
          task(id, status, needs, parent < 5 ? [task(parent, status, needs), task(1, 'pending', [])] : []),
        ),
      }),
    ),
    tokens,
    shapes: {
      chain: (chars) =>
        `{"tasks":[${numbered(chars, (n) => JSON.stringify(task(n, 'deferred', [n + 1])), ',')}]}`,
      nested: (chars) =>
        `{"tasks":[${'{"id":1,"title":"a","subtasks":['.repeat(chars / 34)}${']}'.repeat(chars / 34)}]}`,
      oneId: (chars) =>
        `{"tasks":[{"id":1,"title":"a","subtasks":[${numbered(chars, () => '{"id":1,"title":"a","dependencies":["1.1"]}', ',')}]}]}`,
    },
    run,
  },
  {
    name: 'beads',
    samples: [
      [issue(1, 'closed', []), issue(2, 'open', [1]), issue(3, 'open', [], 2)].join('\n'),
      `[${issue(1, 'open', [])}]`,
    ],
    grammar: drawnTasks.map((tasks) =>
      tasks.map(({ status, needs, parent }, id) => issue(id, status, needs, parent)).join('\n'),
    ),
    tokens,
    shapes: {
      chain: (chars) => numbered(chars, (n) => issue(n, 'open', [n + 1]), '\n'),
      parents: (chars) => numbered(chars, (n) => issue(n, 'deferred', [], n + 1), '\n'),
      openParents: (chars) =>
        numbered(Math.min(chars, 90_000), (n) => issue(n, 'open', [n + 2], n + 1), '\n'),
      cycle: (chars) =>
        `${numbered(chars, (n) => issue(n, 'closed', [], n - 1), '\n')}\n${issue(0, 'open', [], Math.floor(chars / 200))}`,
    },
    run,
  },
  {
    name: 'markdown-list',
    samples: [
      '# Tasks\n\n## Phase 1: Setup\n\n- [ ] T001 [P] Create the layout in src/\n- [x] T002 Add the model (depends on T001)\n',
      '# Implementation Plan\n\n- [ ] 1. Set up\n  - [ ]* 1.1 Write tests\n    - _Requirements: 1.1, 2.3_\n',
    ],
    tokens: ['- [ ] ', '## ', '  - '],
    run(text) {
      const parts = partsOf({ documents: [{ name: 'tasks.md', text }] })
      assert.ok(
        parts.map((part) => part.text).join('') === text.replace(/^\n+/, ''),
        'The parts make up the document',
      )
      partPicker(parts)('Add the model', [1])
    },
  },
]
