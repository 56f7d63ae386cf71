// Temporal's native runtime, which is made anew for each run that a script serves. The model is scripted.
import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { cli, until } from '../support/cli.js'
import { harness } from '../support/harness.js'

const { client } = await harness()

// Each run leaked four, so ten runs show a leak. The benchmark makes 400.
test.concurrent(
  'runs in turn leak no file descriptor or async context, and the script exits by itself',
  async () => {
    const { env } = await cli(() => 'Done.')
    const script = `
    import { readdirSync } from 'node:fs'
    import { Hive } from 'waggle-engine'
    const hive = new Hive()
    const [open, contexts] = [[], []]
    for (let run = 0; run < Number(process.argv[1]); run++) {
      if ((await hive.run('Go')).status !== 'complete') process.exit(1)
      open.push(readdirSync('/dev/fd').length)
      contexts.push(Object.getOwnPropertySymbols(Promise.resolve()).length)
    }
    console.log(JSON.stringify({ open, contexts }))`
    const { stdout } = await promisify(execFile)(
      process.execPath,
      ['--input-type=module', '-e', script, '10'],
      { env },
    )
    const { open, contexts } = JSON.parse(stdout)
    // Each AsyncLocalStorage that is enabled adds a symbol to every promise.
    expect(contexts.at(-1)).toBeLessThanOrEqual(contexts[0] + 1)
    // A socket may be caught as it closes.
    expect(Math.min(...open.slice(-3))).toBeLessThanOrEqual(Math.max(...open.slice(0, 3)))
  },
)

test.concurrent('a worker logs why a workflow is stuck', async () => {
  const { id, start } = await cli()
  const worker = start(['worker', '--task-queue', id])
  let logged = ''
  worker.child.stderr.on('data', (text) => (logged += text))
  const args = [{ task: 'Go' }]
  const run = await client.workflow.start('agentRun', {
    taskQueue: id,
    workflowId: id,
    args,
    memo: { format: 99 },
  })
  await until('the log line', () => logged.includes('Failing workflow task'))
  expect(logged).toMatch(/"level":50.*made by a newer Waggle/)
  await run.terminate()
})
