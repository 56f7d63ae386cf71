// Caps on whole runs, on the real server, with a scripted model that reports the token counts it is told to.
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { CustomModel } from '../../src/adapters/models/index.js'
import { call, calls, delegate, harness } from '../support/harness.js'
import { kindOf, scriptedResearcher } from '../support/research-model.js'
import type { Reply } from '../support/scripted-model/index.js'

const { hive, newHive, scenario, client, env } = await harness({ sandbox: 'off' })

const costing = (input: number, reply: Reply): Reply => ({
  ...(typeof reply === 'string' ? { text: reply } : reply),
  tokens: { input: input - 10, output: 10 },
})

test.concurrent('one cap covers a parent and its child, and only a higher one goes on', async () => {
  const script = [
    calls(delegate('explore', 'Look')),
    calls(call('__shell__', { command: 'ls' })),
    'Seen.',
    'Done.',
  ]
  const { id, at, requests } = scenario(script.map((reply) => costing(100, reply)))

  const parked = await newHive({ maxTokens: 150 }).run('Go', at)
  expect(parked).toMatchObject({
    status: 'interrupted',
    interrupted: { reason: 'budget', message: expect.stringContaining('200 tokens of its cap of 150') },
    next: `waggle resume ${id} --max-tokens 400`,
  })
  expect((await hive.resume(id)).interrupted?.reason).toBe('budget')
  await expect(hive.resume(id, { maxCost: 5 })).rejects.toThrow('--max-tokens')
  await expect(hive.resume(id, { subAgentModel: 'nobody:x' })).rejects.toThrow('Unknown provider')
  expect(requests).toHaveLength(2)

  const done = await hive.resume(id, { maxTokens: 400 })
  expect(done).toMatchObject({ status: 'complete', usage: { modelCalls: 4, cost: null } })
  expect(Object.values(done.usageByAgent).map(({ inputTokens }) => inputTokens)).toEqual([180, 180])
  expect(requests).toHaveLength(4)
})

test.concurrent('a cost cap parks a priced model, and takes no unpriced one on resume', async () => {
  const { id, at, requests } = scenario([costing(1_000_000, calls(call('TaskList')))])
  const parked = await newHive({ llm: 'openai:gpt-5', maxCost: 1 }).run('Go', at)
  expect(parked.interrupted?.message).toContain('$1.25 of its cap of $1.00')
  await expect(hive.resume(id, { planModel: env.WAGGLE_MODEL })).rejects.toThrow('--max-tokens')
  expect(requests).toHaveLength(1)
  await hive.cancel(id)
})

test.concurrent('a withheld reply is counted', async () => {
  const filtering = {
    specificationVersion: 'v2',
    provider: 'scripted',
    modelId: 'filtering',
    doGenerate: async () => ({
      content: [],
      finishReason: 'content-filter',
      usage: { inputTokens: 70, outputTokens: 3, totalTokens: 73 },
      warnings: [],
    }),
  } satisfies CustomModel
  const { id, at } = scenario([])
  const own = newHive({ llm: filtering })
  const result = await own.run('Go', at)
  expect(result).toMatchObject({ interrupted: { reason: 'filtered' }, usage: { inputTokens: 70 } })
  await client.workflow.getHandle(id).terminate()
})

test.concurrent('bad settings start nothing', async () => {
  const { at, handle, workspace } = scenario([])
  const out = join(workspace.root, 'out')
  await expect(newHive({ maxCost: 1 }).run('Go', at)).rejects.toThrow('--max-tokens')
  await expect(newHive({ mcpConfig: join(out, 'mcp.json') }).run('Go', at)).rejects.toThrow('MCP config')
  await expect(hive.research('Why?', { ...at, out, maxCost: 1 })).rejects.toThrow('--max-tokens')
  await expect(handle.describe()).rejects.toThrow('not found')
  expect(existsSync(out)).toBe(false)
})

test.concurrent('research reports what it has at its cap, and finishes under a higher one', async () => {
  const facts = {
    'When did the bridge open?': 'The bridge opened in 1932 after long delays.',
    'How deep is the tunnel?': 'The tunnel lies 48 metres deep under the strait.',
  }
  const researcher = scriptedResearcher(facts)
  const { id, workspace, requests } = scenario((request) => costing(100, researcher(request)))
  const [out, notes] = [join(workspace.root, 'out'), join(workspace.root, `${id}.md`)]
  writeFileSync(notes, Object.values(facts).join('\n\n'))
  const report = () => readFileSync(join(out, 'output/report.md'), 'utf8')
  const scope_items = Object.keys(facts).map((topic) => ({
    topic,
    priority: 'high',
    type: 'research',
    questions: [topic],
  }))
  const asked = () => requests.map((request) => `${kindOf(request)}:${request.model}`)
  const models = {
    planModel: 'openai-compatible:planner',
    subAgentModel: 'openai-compatible:reader',
    judgeModel: 'openai-compatible:judge',
  }

  const unread = await hive.research(
    { brief: { goal: id, scope_items } },
    { id, out, sources: [notes], depth: 'executive', yes: true, maxTokens: 120, ...models },
  )
  expect(unread).toMatchObject({
    status: 'interrupted',
    next: `waggle resume ${id} --max-tokens 240`,
    notices: [expect.stringContaining('budget')],
    research: { coverage: 0, report: { markdown: join(out, 'output/report.md') } },
  })
  expect(report()).toContain('The budget ran out before it was finished')
  expect((await hive.resume(id)).interrupted?.reason).toBe('budget')
  expect(asked()).toEqual(['plan:planner'])

  // Two calls for each task, and one for its judge, leave room for one section.
  const quoted = await hive.resume(id, { maxTokens: 800 })
  expect(quoted).toMatchObject({ status: 'interrupted', research: { coverage: 100 } })
  expect(asked().slice(1).sort()).toEqual([
    ...Array(2).fill('judge:judge'),
    'section:scripted',
    ...Array(4).fill('task:reader'),
  ])
  expect(report()).toMatch(/48 metres[^]*findings are quoted in its place/)

  const done = await hive.resume(id, { maxTokens: 1600 })
  expect(done.status).toBe('complete')
  expect(asked().slice(8)).toEqual(['section:scripted', 'summary:scripted'])
  expect(Object.keys(done.usageByAgent)).toEqual(['plan', 'r1', 'r2', 'report-0'])
  expect(report()).not.toContain('budget')
})

test.concurrent(
  'the reserve pays for a report on the first round, when a second cannot be planned',
  async () => {
    const fact = 'The bridge opened in 1932 after long delays.'
    const questions = ['When did the bridge open?', 'Who painted the bridge?']
    const researcher = scriptedResearcher({ 'When did the bridge open?': fact })
    const { id, workspace, requests } = scenario((request) =>
      costing(kindOf(request) === 'task' && request.turn === 1 ? 800 : 20, researcher(request)),
    )
    const [out, notes] = [join(workspace.root, 'out'), join(workspace.root, `${id}.md`)]
    writeFileSync(notes, fact)
    const scope_items = [{ topic: 'Bridge', priority: 'medium', type: 'research', questions }]

    const result = await hive.research(
      { brief: { goal: id, scope_items } },
      { id, out, sources: [notes], yes: true, maxTokens: 1000 },
    )
    expect(result).toMatchObject({ interrupted: { reason: 'budget' }, research: { coverage: 50 } })
    expect(requests.map(kindOf)).toEqual(['plan', 'task', 'task', 'judge', 'section', 'summary'])
    expect(readFileSync(join(out, 'output/report.md'), 'utf8')).toMatch(
      /1932[^]*round 2 — The budget ran out/,
    )
    await hive.cancel(id)
  },
)

test.concurrent('a cost cap from a bare Temporal client is refused too', async () => {
  const { id, at, requests } = scenario(['Hello.'])
  const bare = scenario([])
  await hive.run('Go', at)
  const { taskQueue } = await client.workflow.getHandle(id).describe()
  const args = [{ task: 'Go', workspace: bare.workspace.root, maxCost: 1 }]
  await client.workflow.start('agentRun', { workflowId: bare.id, taskQueue, args })
  expect(await hive.resume(bare.id)).toMatchObject({
    status: 'failed',
    error: expect.stringContaining('--max-tokens'),
  })
  expect([requests.length, bare.requests.length]).toEqual([1, 0])
})
