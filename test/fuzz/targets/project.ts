/** Plans, sessions' briefs and checks. */
import assert from 'node:assert/strict'
import fc from 'fast-check'
import { pathsNamedIn } from '../../../src/domain/agent/files/command-paths.js'
import { whyNoCheck, cannotFail } from '../../../src/domain/checks/cannot-fail.js'
import { checkScript } from '../../../src/domain/checks/script.js'
import { executorOf, withExecutor } from '../../../src/domain/project/files/brief-executor.js'
import {
  checkCommandOf,
  contextFilesOf,
  renderBrief,
  withCheckCommand,
} from '../../../src/domain/project/files/brief.js'
import { initialProjectNotes } from '../../../src/domain/project/files/memory.js'
import { goalIn, notesIn, projectCheckIn } from '../../../src/domain/project/files/plan-sections.js'
import {
  abandonPlan,
  criticalPath,
  graphMermaid,
  graphText,
  planTable,
  readPlan,
  SESSION_STATUSES,
  setSessionStatus,
  splitSession,
} from '../../../src/domain/project/plan/index.js'
import { isSmall, numbered, readsAlike, type Target } from '../target.js'
import { TOO_LARGE } from '../../../src/domain/checks/syntax.js'
import { readState, updateState } from '../../../src/domain/project/files/state.js'

const MARKDOWN = [
  '# ',
  '## ',
  '### ',
  '```',
  '```sh\n',
  '~~~',
  '<!--',
  '-->',
  '---',
  '===',
  '- ',
  '**',
  '[a](',
  '\n## Verify\n',
]
const HEADER = '| # | Session | Status | Depends On |\n|---|---|---|---|\n'

const PLAN = `# Plan: Export
Status: active

## Phases
### Phase 1: Core
Status: in_progress
${HEADER}| 1 | reader | **completed** | none |
| 2 | \`writer\` | pending   | 1 |

### Phase 2: Ship
Session | Status | Depends On
--- | --- | ---
[docs](docs.md) | blocked | phase-1/writer, phase-1

## Progress
- Total sessions: 3
- Completed: 1

## Verify
\`\`\`sh
npm test
\`\`\`

## Notes
None.
`

const rows = fc.array(fc.tuple(fc.constantFrom(...SESSION_STATUSES, 'Done', '_pending_', ''), fc.nat(4)), {
  maxLength: 4,
})
const plans = fc.array(rows, { minLength: 1, maxLength: 3 }).map(
  (phases) =>
    `# Plan: x\n${phases
      .map((phase, id) => {
        const lines = phase.map(
          ([status, need], at) => `| ${at + 1} | s${at} | ${status} | ${need < at ? `s${need}` : '-'} |\n`,
        )
        return `## Phase ${id + 1}\nStatus: pending\n\n${HEADER}${lines.join('')}`
      })
      .join('\n')}`,
)

const sessionsIn = (text: string) =>
  readPlan(text).sessions.map(({ key, status, needs }) => ({ key, status, needs }))

function checkEdits(text: string): void {
  const before = sessionsIn(text)
  const { key = '', line = 0 } = readPlan(text).sessions.at(-1) ?? {}
  const edited = setSessionStatus(text, key, 'skipped')
  assert.deepEqual(
    sessionsIn(edited),
    before.map((each) => (each.key === key ? { ...each, status: 'skipped' } : each)),
  )
  const [old = [], changed = []] = [text, edited].map((each) => each.split(/\r\n|\r|\n/))
  const other = old.find((was, at) => was !== changed[at] && at + 1 !== line && !/^[^|:]*:/.test(was))
  assert.equal(other, undefined, 'An edit changes only its row, and the fields that sum up')
  assert.equal(readPlan(abandonPlan(text)).status, 'abandoned')
  assert.deepEqual(sessionsIn(abandonPlan(text)), before)
  const parts = [
    { name: 'part-a', dependsOn: [] },
    { name: 'part-b', dependsOn: ['part-a'] },
  ]
  assert.equal(sessionsIn(splitSession(text, key, parts)).length, before.length + 1)
}

const planOf = (chars: number, needs: (row: number) => string) =>
  `## Phase 1\n${HEADER}${numbered(chars, (n) => `| ${n} | session-number-${n} | pending | ${needs(n)} |\n`)}`

const BRIEF = `# Session: {name}

## Objective
{What to do}

## Context Files
- \`src/a.ts\`, \`src/b.ts\`: the readers
- [guide](docs/guide.md)
- src/c.ts - the writer

**Executor:** \`opencode\`

## Verify
\`\`\`sh
$ npm test -- 'a b' \\
  --run
ok
\`\`\`
`

const readBrief = (text: string) => [checkCommandOf(text), contextFilesOf(text), executorOf(text)]
const briefWith = (template: string, objective: string) =>
  renderBrief(template, {
    name: 'a',
    objective,
    contextFiles: [],
    successCriteria: [objective],
    dependencies: [],
    verify: 'make check',
  })

export const PROJECT_TARGETS: Target[] = [
  {
    name: 'plan',
    samples: [PLAN],
    grammar: plans,
    tokens: [
      ...MARKDOWN,
      HEADER,
      '| 3 | x | pending | 1 |\n',
      '### Phase 3\n',
      'Status: ',
      'phase-1/',
      '\\|',
      ' _a',
    ],
    shapes: {
      chain: (chars) => planOf(chars, (n) => (n > 1 ? String(n - 1) : 'none')),
      cycle: (chars) => planOf(chars, (n) => String(n + 1)).replace(/\d+ \|\n$/, '1 |\n'),
      unknown: (chars) => planOf(chars, (n) => `sessoin-nubmer-${n}x`),
      phases: (chars) =>
        numbered(chars, (n) => `## Phase ${n}\n${HEADER}| 1 | a | pending | phase-${n - 1} |\n`),
    },
    async run(text) {
      const plan = readPlan(text)
      assert.equal(plan.order.length, new Set(plan.sessions.map(({ key }) => key)).size)
      for (const read of [goalIn, notesIn, projectCheckIn]) read(text)
      await readsAlike(text, (each) => [sessionsIn(each), readPlan(each).errors, projectCheckIn(each)])
      if (plan.errors.length > 0) return assert.deepEqual(plan.ready, [])
      for (const draw of [graphText, graphMermaid, criticalPath, () => planTable(plan, 4000)]) draw(plan)
      if (isSmall(text)) checkEdits(text)
      else setSessionStatus(text, plan.order[0] ?? '', 'completed')
    },
  },
  {
    name: 'brief',
    samples: [BRIEF],
    tokens: [...MARKDOWN, '$ ', '\\\n', 'Executor: ', '## Executor\n', '{a}', '{{', 'a/b', ' - '],
    async run(text) {
      readBrief(text)
      await readsAlike(text, readBrief)
      assert.equal(checkCommandOf(withCheckCommand(text, 'make check')), 'make check')
      assert.equal(executorOf(withExecutor(text, 'gemini')), 'gemini')
      // Neither a model's text nor a template can replace the check.
      assert.equal(checkCommandOf(briefWith(BRIEF, text)), 'make check')
      assert.equal(checkCommandOf(briefWith(text, 'Do it.')), 'make check')
      initialProjectNotes({ name: 'a', entries: [], readme: text, packageJson: text })
    },
  },
  {
    name: 'state',
    samples: [
      '# State\n\n## Mode\nidle\n\n## Blockers\n- a\n- b\n---\n',
      '- **Mode:** idle\n- Last action: read: notes\nBlockers:\n  - a\n',
    ],
    tokens: [...MARKDOWN, 'Mode: ', '## Mode\n', 'Blockers:'],
    async run(text) {
      await readsAlike(text, readState)
      assert.equal(readState(updateState(text, { mode: 'waiting' })).mode, 'waiting')
    },
  },
  {
    name: 'check',
    samples: [
      'cd app && npm test 2>&1 | tail -n 5\n! grep -q TODO src/a.ts',
      'for f in *.js; do node "$f" || exit 1; done\nif [ -f a ]; then x=$(cat a | wc -l); fi\ncat <<EOF | diff - b\n`date`\nEOF',
    ],
    tokens: [
      ' && ',
      ' || ',
      ' | ',
      '! ',
      '$(',
      '${',
      '$((',
      '{ ',
      'if a; then ',
      'fi',
      'exit 1',
      'true',
      '<<E\n',
      'cd a; ',
      'f() ',
    ],

    run(text) {
      pathsNamedIn(text)
      cannotFail(text)
      const script = checkScript(text)
      if (script.includes(TOO_LARGE)) return assert.ok(text.length > 200 && whyNoCheck('It', text))
      let at = 0
      for (const character of text.split(''))
        assert.ok((at = script.indexOf(character, at) + 1), 'A script only adds to its check')
    },
  },
]
