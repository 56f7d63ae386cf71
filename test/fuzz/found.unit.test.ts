// The right value for each kind of fault that fuzzing found. Those that ended in a limit are in test/limits.
import { readContent } from '../../src/adapters/research/sources/formats/index.js'
import { readPlan } from '../../src/domain/project/plan/index.js'
import { renderBrief } from '../../src/domain/project/files/brief.js'
import { combineLists } from '../../src/domain/project/sources/combine.js'
import { readTaskList } from '../../src/domain/project/sources/task-list.js'
import { parseBrief } from '../../src/domain/research/brief/index.js'
import { typedTable } from '../../src/domain/research/tables/typed.js'
import { readState, updateState } from '../../src/domain/project/files/state.js'
import { Capped } from './capped.js'
import { numbered } from './target.js'

const csv = (text: string) => readContent(Buffer.from(text), 'csv', { unit: 'line' })
const issue = (id: string, status: string, type: string, target: string) =>
  JSON.stringify({ id, title: id, status, dependencies: [{ depends_on_id: target, type }] })

describe('what took quadratic or exponential time stays under the cap', () => {
  const capped = new Capped()
  afterAll(() => capped.close())

  test.each([
    ['csv', 'a masked number', `card,n\n${'*'.repeat(36)}1234,1\n`],
    ['csv', 'a cell of spaces and digits', `a,b\n${'1 '.repeat(200_000)}!!,1\n`],
    ['csv', 'columns of one name', `${'a,'.repeat(16_000)}a\n${'1,'.repeat(16_000)}1\n`],
    ['brief', 'many sections', numbered(150_000, (n) => `## Part ${n}\n{a}\n`)],
    ['brief', 'spaces after a bullet', `## Context Files\n-${' '.repeat(300_000)}a\n`],
    ['check', 'nested substitutions', '$('.repeat(200_000)],
    ['research-question', 'empty lines', `a${'\n'.repeat(300_000)}b`],
    ['reply', 'unclosed functions', '<function=a>'.repeat(80_000)],
    ['reply', 'unclosed parameters', `<function=a>${'<parameter=a>'.repeat(80_000)}</function>`],
    ['reply', 'unclosed values', `<tool_call>a<arg_key>${'</arg_key><arg_value>'.repeat(50_000)}`],
    ['reply', 'white space', ' '.repeat(1_500_000)],
    ['proposal', 'escaped quotation marks', '\\"'.repeat(300_000)],
    ['claim', 'figures after long words', `${'蜂'.repeat(58)}，1`.repeat(200)],
    ['proposal', 'a list of wrong items', `{"phases":[{"name":"a","sessions":[${'1,'.repeat(250_000)}1]}]}`],
    ['grep-pattern', 'unclosed brackets', '['.repeat(300_000)],
  ])('%s: %s', async (target, _, text) => {
    expect(await capped.run(target, text)).toMatchObject({ kind: 'read' })
  })
})

test('a line that would become a code fence is no field of state.md', () => {
  expect(readState(updateState('```Mode: `a', { mode: 'waiting' })).mode).toBe('waiting')
})

test('an MCP config with a very long list of wrong items is refused', async () => {
  const capped = new Capped()
  const text = `{"mcpServers":{"a":{"command":"node","args":[${'1,'.repeat(250_000)}1]}}}`
  expect(await capped.run('mcp-config', text).finally(() => capped.close())).toMatchObject({
    kind: 'refused',
    detail: expect.stringContaining('far too long'),
  })
})

test('a plan whose only error is its own status has no session ready', () => {
  const plan = readPlan(
    'Status: actve\n## Phase 1\n| Session | Status | Depends On |\n| a | pending | none |\n',
  )
  expect([plan.errors.length, plan.ready]).toEqual([1, []])
})

test('each section of a template that has only hints says so', () => {
  const content = { name: 'a', objective: 'b', contextFiles: [], successCriteria: [], dependencies: [] }
  expect(renderBrief('# A\n## Risks\n{list}\n## Kept\nText.\n## Risks\n{more}', content)).toContain(
    '## Risks\n\nNot specified.\n\n## Kept\nText.\n## Risks\n\nNot specified.\n',
  )
})

test('a fence that state.md leaves open does not hide a new field', () => {
  expect(updateState('```\nnote', { mode: 'idle' })).toBe('```\nnote\n```\n\n## Mode\nidle\n')
})

test('a value in state.md does not become a heading', () => {
  expect(updateState('## Mode\n- idle\n===\n', { mode: 'waiting' })).toBe('## Mode\nwaiting\n\n===\n')
})

test('a number that overflows is no number, and the table says so', async () => {
  const { structure } = await csv('site,kilos\na,1\nb,2\nc,1e999\n')
  const { columns, notes } = typedTable(structure.tables[0])
  expect(columns[1].values).toEqual([1, 2, null])
  expect(notes).toEqual([expect.stringContaining('1 cell with no number, such as "1e999"')])
})

test('only the first line of a CSV file can name its separator', async () => {
  expect((await csv('option,default\nsep=x,comma\n')).text).toBe('option: sep=x; default: comma')
})

test.each([`${'-'.repeat(200)} Total: 5`, '```npm test``` runs them.'])(
  'a line that only starts like a rule or a fence is kept (%#)',
  async (line) => {
    expect((await readContent(Buffer.from(line), 'text', { unit: 'line' })).text).toBe(line)
  },
)

test('a long chain of tasks is read, and so is a deferred task that shares the id of its parent', () => {
  const chain = Array.from({ length: 8000 }, (_, n) => issue(`t${n}`, 'closed', 'blocks', `t${n + 1}`))
  const twins = [issue('a', 'deferred', 'parent-child', 'a'), issue('a', 'deferred', 'related', 'b')]
  expect(combineLists([readTaskList([...chain, ...twins].join('\n'), 'list')]).tasks).toHaveLength(8002)
})

test('an error names the first ten issues, and counts the rest', () => {
  const scope_items = Array<object>(100).fill({ topic: 1 })
  expect(() => parseBrief({ goal: 'a', scope_items })).toThrow(
    /scope_items\.9\.topic: must be text; and 90 more$/,
  )
})
