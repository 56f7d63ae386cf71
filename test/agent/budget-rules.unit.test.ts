import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { requireRunModels } from '../../src/adapters/models/run-models.js'
import { folderBlobs } from '../../src/adapters/store/blobs.js'
import { charges } from '../../src/adapters/store/charges.js'
import { runData } from '../../src/adapters/store/run-data.js'
import { Store } from '../../src/adapters/store/store.js'
import { usageText } from '../../src/domain/run/describe.js'
import { overBudget, REPORT_RESERVE } from '../../src/domain/run/budget.js'
import { usageByAgent } from '../../src/domain/run/usage.js'

const usage = (inputTokens: number, cost: number | null) => ({
  modelCalls: 1,
  inputTokens,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  cost,
})

describe('a cap', () => {
  test.each([
    [{ maxTokens: 1001 }, 0, undefined],
    [{ maxTokens: 1000 }, 0, '--max-tokens 2000'],
    [{ maxTokens: 1200 }, REPORT_RESERVE, '--max-tokens 2400'],
    [{ maxCost: 1e-9, maxTokens: 5000 }, 0, '--max-cost 0.01'],
    [{ maxCost: 0.001, maxTokens: 10 }, 0, '--max-cost 0.01 --max-tokens 2000'],
  ])('%j with a reserve of %d is raised by %s', (caps, reserve, flags) => {
    expect(overBudget({ tokens: 1000, cost: 0.002 }, caps, reserve)?.resumeWith).toBe(flags)
  })

  test('counts earlier spending once, sees other workers, and reads only new charges', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'waggle-budget-'))
    const blobs = folderBlobs(folder)
    let reads = 0
    const store = new Store({ ...blobs, get: (key) => (reads++, blobs.get(key)) })
    const agent = runData(store, 'run').agent('main')
    await agent.write({ path: 'main', usage: usage(100, 1), at: '' })
    expect(await charges(store, 'run').total()).toEqual({ tokens: 100, cost: 1 })

    // The agent's record shows one of these. The others stand for replies that a crash lost.
    const elsewhere = charges(new Store(blobs), 'run')
    await Promise.all([1, 2, 3].map(() => elsewhere.add({ tokens: 10, cost: 1 })))
    await agent.write({ path: 'main', usage: usage(110, 2), at: '' })
    expect(await charges(store, 'run').total()).toEqual({ tokens: 130, cost: 4 })

    reads = 0
    await elsewhere.add({ tokens: 5, cost: 0 })
    expect((await charges(store, 'run').total()).tokens).toBe(135)
    expect(reads).toBe(1)
    rmSync(folder, { recursive: true })
  })
})

test('an unknown price stays unknown in a sum and on the screen', () => {
  const byAgent = usageByAgent([
    { path: 'r1/read-0', partOf: 'r1', usage: usage(10, 0.5) },
    { path: 'r1/read-9', partOf: 'r1', usage: usage(20, null) },
    { path: 'main', usage: usage(5, 0.00001) },
  ])
  expect(Object.entries(byAgent).map(([path, each]) => `${path}: ${usageText(each)}`)).toEqual([
    'main: 1 model call, 5 tokens in, 0 out, under $0.0001',
    'r1: 2 model calls, 30 tokens in, 0 out, cost unknown',
  ])
})

describe("a run's models", () => {
  const model = 'anthropic:claude-sonnet-4-5'
  const env = { ANTHROPIC_API_KEY: 'made-up', WAGGLE_MODEL: model }
  const plain = { models: new Map(), agents: [] }

  test('come from the settings, or else the environment', async () => {
    const named = { ...env, WAGGLE_PLAN_MODEL: 'Ollama:big\r', WAGGLE_SUB_AGENT_MODEL: 'ollama:small' }
    expect(await requireRunModels({ subAgentModel: 'ollama:tiny' }, named, plain)).toEqual({
      model,
      planModel: 'ollama:big',
      subAgentModel: 'ollama:tiny',
    })
    await expect(requireRunModels({ planModel: 'openai:gpt-5' }, env, plain)).rejects.toThrow(
      'OPENAI_API_KEY',
    )
  })

  test.each([
    [{ model: 'ollama:x' }, []],
    [{ planModel: 'ollama:x' }, []],
    [{ subAgentModel: 'ollama:x' }, []],
    [{}, [{ model: 'ollama:x' }]],
  ])('must all have a price under a cost cap: %j %j', async (settings, agents) => {
    await expect(requireRunModels({ ...settings, maxCost: 1 }, env, { ...plain, agents })).rejects.toThrow(
      /ollama:x is unknown.*--max-tokens/,
    )
  })
})
