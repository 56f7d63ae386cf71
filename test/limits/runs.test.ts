// The limits that need a run, a shell or a program. The model is a scripted double.
import { truncateSync } from 'node:fs'
import { readMcpConfig } from '../../src/adapters/mcp/config.js'
import { toolsOf } from '../../src/adapters/mcp/index.js'
import { workspaceWith } from '../shell/workspace.js'
import { calls, harness, writePlan } from '../support/harness.js'

const { hive, scenario } = await harness()

test.concurrent('a task that is too long starts nothing', async () => {
  const { id, at, requests } = scenario([])
  for (const length of [100_001, 50_000_000])
    await expect(hive.run('a'.repeat(length), at)).rejects.toMatchObject({
      code: 'invalid_input',
      field: 'task',
    })
  await expect(hive.get(id).status()).rejects.toMatchObject({ code: 'not_found' })
  expect(requests).toEqual([])
})

test.concurrent('the model is asked once for a shorter plan', async () => {
  // The command adds a line end.
  const planning = (length: number) => [calls(writePlan('a'.repeat(length - 1))), 'Planned.']
  const [mended, stubborn] = [100_000, 100_001].map((length) =>
    scenario([...planning(100_001), ...planning(length)]),
  )
  const results = await Promise.all([mended, stubborn].map(({ at }) => hive.planAndExecute('Plan', at)))
  expect(results[0]).toMatchObject({ status: 'needs_input', planHash: expect.any(String) })
  expect(results[1]).toMatchObject({ status: 'failed', error: expect.stringContaining('too long a plan') })
})

test("plan mode's commands read 64 MB of a file, and pass on 32 MB of a search", async () => {
  const { run, path } = workspaceWith({ huge: '', wide: `${'a'.repeat(1023)}\n`.repeat(33 * 1024) })
  truncateSync(path('huge'), 64 * 2 ** 20 + 1)
  expect((await run('cat huge')).output).toContain('file is over 64 MB; search it with rg')
  expect((await run('rg a wide >/dev/null')).output).toContain('output was cut at 32 MB; ask for less')
})

test('a program that sends a message of over 10 MB is stopped', async () => {
  const endless = { command: 'sh', args: ['-c', 'yes | tr -d "\\n"'] }
  const { path } = workspaceWith({ 'mcp.json': JSON.stringify({ mcpServers: { endless } }) })
  const env = { PATH: process.env.PATH }
  const [server] = await readMcpConfig(path('mcp.json'), env)
  await expect(toolsOf(server, env)).rejects.toThrow('it sent a message of over 10 MB')
})
