// Input at a stated limit is taken. Just past it, and far past it, it gets the same refusal.
import { mkdirSync, truncateSync, writeFileSync } from 'node:fs'
import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { readConfigFile } from '../../src/adapters/config/file.js'
import { parseSettings } from '../../src/adapters/executors/preset.js'
import { readEntries } from '../../src/adapters/mcp/file.js'
import { withRegularChunks } from '../../src/adapters/models/reply/chat-chunks.js'
import { failureOf } from '../../src/adapters/models/failures.js'
import { readReply, type ReplyEvent } from '../../src/adapters/models/reply/read.js'
import { openCtx } from '../../src/adapters/project/ctx.js'
import { readSources } from '../../src/adapters/project/read-sources.js'
import { requirePlannable } from '../../src/adapters/project/sources.js'
import { readContent, type Format } from '../../src/adapters/research/sources/formats/index.js'
import { builtInTools } from '../../src/adapters/tools/index.js'
import { readPlanFile } from '../../src/adapters/workspace/plan-file.js'
import { audit as auditFile } from '../../src/client/research/audit.js'
import { loadBrief } from '../../src/client/research/launch.js'
import { readOutputSchema } from '../../src/client/start/output.js'
import { runIdFor } from '../../src/client/start/preflight.js'
import { prepareCalls } from '../../src/domain/agent/dispatch.js'
import { planAndExecuteInputSchema } from '../../src/domain/agent/input.js'
import { applyTaskCall } from '../../src/domain/agent/tasks.js'
import { whyNoCheck } from '../../src/domain/checks/cannot-fail.js'
import { checkScript } from '../../src/domain/checks/script.js'
import { messageOf, parseInput } from '../../src/domain/errors.js'
import { planProposalSchema } from '../../src/domain/project/planner/proposal.js'
import { combineLists } from '../../src/domain/project/sources/combine.js'
import { readTaskList } from '../../src/domain/project/sources/task-list.js'
import { parseBrief, readJson } from '../../src/domain/research/brief/index.js'
import { auditInputSchema } from '../../src/domain/research/claims/audit.js'
import { checkedFinding } from '../../src/domain/research/investigation/record.js'
import { judgeAnswer, nothingPending } from '../../src/domain/run/pending.js'
import { askUserSchema, reviewPlanSchema } from '../../src/domain/run/signals.js'
import { ruleProblem } from '../../src/domain/research/claims/rules.js'
import { calculateAll } from '../../src/domain/research/claims/arithmetic.js'

const home = () => process.env.WAGGLE_HOME ?? ''
const text = (length: number) => 'a'.repeat(length)
const list = <Item>(length: number, item: (index: number) => Item) =>
  Array.from({ length }, (_, index) => item(index))
const nested = (depth: number) => '['.repeat(depth) + ']'.repeat(depth)

function fail(problem: unknown): void {
  if (typeof problem === 'string') throw new Error(problem)
}

function fileWith(content: string, name = 'file.json'): string {
  writeFileSync(join(home(), name), content)
  return join(home(), name)
}

const start = (input: object) => parseInput(planAndExecuteInputSchema, { task: 'a', ...input }, 'input')
const read = (format: Format, content: string) => readContent(Buffer.from(content), format, { unit: 'line' })
const tasks = (records: object[]) => combineLists([readTaskList(JSON.stringify({ tasks: records }), 'list')])
const audit = (claims: object[]) => parseInput(auditInputSchema, claims, 'claims')

const claim = (text: string) => fail(ruleProblem({ text, evidence: [{ quote: text }], mustAnswer: false }))

function call(name: string, input: object, times = 1): void {
  const parts = list(times, () => ({ type: 'tool-call', id: 'a', name, input }))
  const actions = prepareCalls(
    { tools: [{ name }], subAgents: ['a'] },
    { parts, finish: 'stop' },
    builtInTools,
  )
  fail(actions.at(-1)?.reason)
}
const ask = (questions: number, options: number, description = 'a') =>
  call('__ask_user__', {
    questions: list(questions, () => ({
      question: 'a',
      options: list(options, (n) => ({ label: `${n}`, description })),
    })),
  })

const childIssue = (n: number) =>
  JSON.stringify({
    id: `t${n}`,
    title: 'a',
    dependencies: [{ depends_on_id: `t${n - 1}`, type: 'parent-child' }],
  })

const reply = (length: number) =>
  readReply(
    [
      { type: 'text-delta', id: 'a', delta: text(length) },
      { type: 'finish', finishReason: 'stop', usage: {} },
    ] as ReplyEvent[],
    () => undefined,
  )

async function streamedCall(length: number): Promise<void> {
  const data = JSON.stringify({
    choices: [{ delta: { tool_calls: [{ function: { name: 'a', arguments: text(length) } }] } }],
  })
  const response = await withRegularChunks(() => Promise.resolve(new Response(`data: ${data}\n\n`)))('')
  fail(/"message":"(.*?)"/.exec(await response.text())?.[1])
}

const LIMITS: [what: string, limit: number, give: (size: number) => unknown, refusal: string][] = [
  [
    'a task',
    100_000,
    (n) => start({ task: text(n) }),
    'task: is over 100000 characters; put the detail in a file',
  ],
  ['a system prompt', 100_000, (n) => start({ systemPrompt: text(n) }), 'is over 100000 characters'],
  [
    'an answer or note',
    100_000,
    (n) => parseInput(askUserSchema, { answer: text(n) }, 'answer'),
    'is over 100000 characters',
  ],
  [
    'an edited plan',
    100_000,
    (n) =>
      parseInput(
        reviewPlanSchema,
        { decision: 'approve', planHash: 'a'.repeat(12), plan: text(n) },
        'review',
      ),
    'is over 100000 characters',
  ],
  ["a run's id", 200, (n) => runIdFor(text(n), 'run'), 'Give up to 200 characters'],
  ['a --check', 4000, (n) => start({ check: text(n) }), 'is over 4000 characters'],
  ['checks of a run', 20, (n) => start({ check: list(n, () => 'a') }), 'a list of at most 20'],
  [
    'a check in a plan or brief',
    20_000,
    (n) => fail(whyNoCheck('It', text(n))),
    'It is over 20,000 characters',
  ],
  [
    'waiting notes',
    10,
    (n) =>
      fail(
        ((verdict) => verdict.accepted || verdict.message)(
          judgeAnswer({ ...nothingPending(), notes: list(n - 1, () => 'a') }, { answer: 'a' }),
        ),
      ),
    '10 notes already wait',
  ],
  [
    "a sub-agent's prompt",
    40_000,
    (n) => call('__sub_agent__', { agent: 'a', prompt: text(n) }),
    '40000 characters',
  ],
  [
    'sub-agents in a reply',
    16,
    (n) => call('__sub_agent__', { agent: 'a', prompt: 'a' }, n),
    'may start 16 sub-agents',
  ],
  ['questions in a call', 4, (n) => ask(n, 1), '4 items'],
  ['options of a question', 12, (n) => ask(1, n), '12 items'],
  ['characters of a reply', 4_000_000, reply, 'over the limit of 4,000,000 characters'],
  ['characters of a streamed call', 4_000_000, streamedCall, 'over the limit of 4,000,000 characters'],
  [
    'proposed sessions',
    1000,
    (n) =>
      parseInput(
        planProposalSchema,
        { phases: [{ name: 'a', sessions: list(n, () => ({ name: 'a' })) }] },
        'plan',
      ),
    'at most 1000 sessions',
  ],
  [
    'open tasks',
    500,
    (n) => tasks(list(n, (id) => ({ id, title: 'a' }))),
    'a plan takes 500. Plan a part at a time',
  ],
  [
    'levels of tasks',
    20,
    (n) => readTaskList(list(n, childIssue).join('\n'), 'list'),
    'nest more than 20 deep',
  ],
  [
    'subtasks with one id',
    100,
    (n) => tasks([{ id: 1, title: 'a', subtasks: list(n, () => ({ id: 1, title: 'a' })) }]),
    'More than 100 subtasks have the id 1.1',
  ],
  [
    "a brief's topic",
    2000,
    (n) => parseBrief({ goal: 'a', scope_items: [{ topic: text(n) }] }),
    'at most 2000 characters',
  ],
  [
    'claims to audit',
    10_000,
    (n) => audit(list(n, () => ({ claim: 'a', quote: 'a' }))),
    'at most 10000 claims; split it',
  ],
  ['a claim to audit', 20_000, (n) => audit([{ claim: text(n), quote: 'a' }]), 'at most 20000 characters'],
  ['figures of a claim', 200, (n) => claim('1; '.repeat(n)), 'over 200 figures. Split it'],
  ['names of a claim', 200, (n) => claim('and Oslo '.repeat(n)), 'over 200 names. Split it'],
  ['calculations of a claim', 50, (n) => fail(calculateAll('1 + 1;'.repeat(n))), 'over 50 parts'],
  ['levels of JSON', 200, (n) => readJson(nested(n), 'brief'), 'nest more than 200 deep'],
  ['levels of a JSON source', 200, (n) => read('json', nested(n)), 'nest more than 200 deep'],
  [
    'levels of a config',
    200,
    (n) => readConfigFile(fileWith(`/* " */ {"a": ${nested(n - 1)}}`)),
    'nest more than 200 deep',
  ],
  [
    'levels of an MCP config',
    200,
    (n) => readEntries(fileWith(`{"a": {"command": "a"}, "b": ${nested(n - 1)}}`)),
    'nest more than 200 deep',
  ],
  ['levels of tags', 5000, (n) => read('html', '<div>'.repeat(n)), 'nest more than 5000 deep'],
  ['levels of tables', 500, (n) => read('html', '<table><td>a'.repeat(n)), 'nest more than 500 deep'],
  ['columns of a CSV file', 16_384, (n) => read('csv', list(n, () => 'a').join()), 'over 16,384 columns'],
  [
    'columns of an HTML table',
    16_384,
    (n) => read('html', `<table>${'<td>a'.repeat(n)}`),
    'over 16,384 columns',
  ],
]

const refusalOf = async (work: () => unknown) =>
  Promise.resolve()
    .then(work)
    .then(() => undefined, messageOf)

test.each(LIMITS)('%s: %d', async (_, limit, give, refusal) => {
  expect(await refusalOf(() => give(limit))).toBeUndefined()
  for (const size of [limit + 1, limit * (limit > 1e6 ? 2 : 25)]) {
    const message = await refusalOf(() => give(size))
    expect(message).toContain(refusal)
    expect(message?.length).toBeLessThan(1000)
  }
})

const FILES: [name: string, megabytes: number, read: (path: string) => Promise<unknown>][] = [
  ['brief.json', 4, loadBrief],
  ['schema.json', 4, readOutputSchema],
  ['mcp.json', 100, readEntries],
  ['claims.json', 100, (path) => auditFile({ env: {} }, path, {})],
  ['tasks.json', 20, (path) => readSources([path], { env: {} })],
  ['spec.pdf', 100, (path) => readSources([path], { env: {} })],
  ['.ctx/plan.md', 16, () => openCtx(home()).readPlan()],
  ['.hive/plan.md', 20, () => readPlanFile(home())],
]

// Node cannot read a file of 3 GB whole, so this refusal shows that nothing tried to.
test.each(FILES)('%s is refused unread past %d MB', async (name, megabytes, read) => {
  mkdirSync(join(home(), name, '..'), { recursive: true })
  const path = fileWith('', name)
  for (const size of [megabytes * 2 ** 20 + 1, 3e9]) {
    truncateSync(path, size)
    expect(await refusalOf(() => read(path))).toContain(`limit of ${megabytes} MB`)
  }
})

test('the planner is given 400,000 characters of documents and their instructions', async () => {
  const plan = async (length: number) => {
    const sources = await readSources([fileWith(text(length), 'spec.md')], { env: {} })
    await requirePlannable(sources, home(), { maxContextTokens: 1_000_000 }, {})
  }
  expect(await refusalOf(() => plan(397_000))).toBeUndefined()
  for (const length of [400_001, 10_000_000])
    expect(await refusalOf(() => plan(length))).toContain('the limit is 400,000. Give only the part')
})

test.each<[string, Format, string, string]>([
  ['short rows', 'csv', `${'a,'.repeat(5000)}a\n${'1\n'.repeat(1000)}`, 'over 5,000,000 cells'],
  [
    'merged cells',
    'html',
    '<table><td colspan=200 rowspan=200>a</table>'.repeat(10_000),
    'over 5,000,000 cells',
  ],
  ['a long header', 'csv', `${text(50_000)},b\n${'1,2\n'.repeat(3001)}`, 'over 150,000,000 characters'],
])('a small file whose %s would fill the memory is refused', async (_, format, content, refusal) => {
  expect(await refusalOf(() => read(format, content))).toContain(refusal)
})

test('a JSON text of ten million escapes is refused', async () => {
  expect(await refusalOf(() => read('json', `["${'\\n'.repeat(1e7)}"]`))).toContain('millions of escapes')
})

test('questions of over 100 kB are not asked', () => {
  expect(() => ask(4, 12, '蜂'.repeat(650))).not.toThrow()
  expect(() => ask(4, 12, '蜂'.repeat(700))).toThrow('too long to show to a person')
})

test('a task list takes 100 tasks', () => {
  const create = { name: 'TaskCreate', input: { subject: 'a' } } as const
  const full = list(101, String).reduce((made) => applyTaskCall(made, create).tasks, [])
  expect(full).toHaveLength(100)
  expect(JSON.stringify(applyTaskCall(full, create))).toContain('The list is full at 100 tasks')
})

test("a model's quote takes 1,500 characters, and its claim 1,000", () => {
  const context = { task: { questions: ['a'] }, passages: [], documents: new Map() }
  const problem = (quote: number, claim: number) =>
    checkedFinding({ passage: 1, question: 1, quote: text(quote), claim: text(claim) }, context)
  expect(problem(1500, 1000)).toMatch('No passage has its quote')
  expect(problem(1501, 1000)).toMatch('Its quote is too long')
  expect(problem(1500, 1001)).toMatch('Its claim must be one or two sentences')
})

test.each([`true ${text(20_000)}`, `${'f() '.repeat(4000)}{ true; }`])(
  'a check that cannot be read fails, and says why (%#)',
  (check) => {
    const { status, stderr } = spawnSync('bash', ['-c', checkScript(check)], { encoding: 'utf8' })
    expect([status, stderr]).toEqual([2, expect.stringContaining('Put its commands in a script')])
  },
)

test('an endless reply parks the run, and is not asked for again', async () => {
  const error = await reply(4_000_001).catch((error: unknown) => error)
  expect(failureOf(error, 'model', undefined, {})).toMatchObject({ reason: 'no_reply', retry: false })
})

test('a list with a quarter of a million wrong items is refused', () => {
  const input = { task: 'a', allowHosts: list(250_000, Number) }
  expect(() => parseInput(planAndExecuteInputSchema, input, 'run')).toThrow(/^Invalid run: /)
})

test('an outside agent’s settings that nest too deep are refused', () => {
  expect(() => parseSettings(`{"a":${nested(100_000)}}`, 'opencode.json')).toThrow('not a JSON object')
})
