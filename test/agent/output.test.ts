import { randomUUID } from 'node:crypto'
import {
  call,
  calls,
  delegate,
  harness,
  resultsIn,
  serveQueue,
  shell,
  until,
  writePlan,
} from '../support/harness.js'

const { hive, scenario, client, env } = await harness()
const taskQueue = `output-${randomUUID()}`
afterAll(await serveQueue(taskQueue, env))

const schema = {
  type: 'object',
  properties: { verdict: { enum: ['pass', 'fail'] }, count: { type: 'integer' }, detail: { type: 'string' } },
  required: ['verdict', 'count'],
  additionalProperties: false,
}
const right = { verdict: 'pass', count: 2 }
const output = (input: Record<string, unknown> = right) => call('__output__', input)

async function start(script: Parameters<typeof scenario>[0], input = {}, kind = 'agentRun') {
  const run = scenario(script)
  const args = [{ task: 'Judge it', workspace: run.workspace.root, output: schema, ...input }]
  await client.workflow.start(kind, { taskQueue, workflowId: run.id, args })
  return run
}

describe('a run with an output schema', () => {
  test.concurrent('offers the schema as a tool, and sends a wrong output back with every fault', async () => {
    const { id, handle, requests } = await start([
      calls(output({ verdict: 'maybe', extra: 1 })),
      { text: 'All is well.', calls: [output()] },
    ])
    expect(await handle.result()).toEqual({ status: 'complete', response: 'All is well.', output: right })
    expect(JSON.parse(requests[0].body).tools.at(-1).function.parameters).toEqual(schema)
    expect(requests[0].system).toContain('call __output__')
    for (const fault of ["'count'", '"extra"', 'verdict: ']) expect(requests[1].last).toContain(fault)
    expect((await hive.inspect(id)).toolCalls.map(({ isError }) => isError)).toEqual([true, false])
  })

  test.concurrent(
    'accepts no output beside a call that failed, before or after it, or beside another',
    async () => {
      const early = { verdict: 'fail', count: 0 }
      const { handle, requests } = await start([
        calls(shell('false'), output(early)),
        calls(output(early), shell('false')),
        calls(output(early), output(early)),
        calls(output(), shell('true')),
      ])
      expect((await handle.result()).output).toEqual(right)
      expect(resultsIn(requests[1])[1]).toContain('another call of this reply failed (shell: false)')
      expect(resultsIn(requests[2])[0]).toContain('another call of this reply failed (shell: false)')
      expect(resultsIn(requests[3])[1]).toContain('only once')
    },
  )

  test.concurrent.each([
    ['plain text', 'It passes.', 'You have not given your result', 'did not call __output__'],
    ['a wrong output', calls(output({ verdict: 'pass' })), 'wrong arguments', "property 'count'"],
  ])('parks after four tries of %s, and goes on at resume', async (_, reply, toModel, toPerson) => {
    const { handle, requests, memo } = await start(({ turn }) => (turn < 6 ? reply : calls(output())))
    const parked = await until(async () => (await memo()).interrupted)
    expect(parked).toEqual({ reason: 'bad_output', message: expect.stringContaining(toPerson) })
    expect(requests).toHaveLength(4)
    expect(requests[1].last).toContain(toModel)
    await handle.signal('resume', {})
    expect((await handle.result()).output).toEqual(right)
  })

  test.concurrent('gives the output again after a note that arrived meanwhile', async () => {
    const run = await start([
      async () => {
        await run.handle.signal('askUser', { answer: 'Count again' })
        return calls(output({ verdict: 'pass', count: 1 }))
      },
      calls(output()),
    ])
    expect((await run.handle.result()).output).toEqual(right)
    expect(run.requests[1].last).toContain('Count again')
  })

  test.concurrent('asks only the executor for it: not the planner, and no sub-agent', async () => {
    const script = [
      calls(writePlan('1. Judge')),
      'Planned.',
      calls(delegate('explore', 'Look')),
      'Seen.',
      calls(output()),
    ]
    const { id, handle, requests } = await start(script, { yes: true }, 'planAndExecute')
    expect((await handle.result()).output).toEqual(right)
    expect(requests.map(({ body }) => body.includes('__output__'))).toEqual([false, false, true, false, true])
    expect((await hive.inspect(id)).toolCalls.at(-1)).toMatchObject({ name: '__output__', isError: false })
  })

  test.concurrent('keeps a large output whole, across continue-as-new', async () => {
    const large = { ...right, detail: 'é'.repeat(300_000) }
    const script = [
      calls(shell('true')),
      'Done.',
      calls(shell('true'), output(large), shell('true'), shell('true'), shell('true')),
    ]
    const { handle } = await start(script, { historyLimit: 20, maxContextTokens: 1_000_000 })
    expect((await handle.result()).output).toEqual(large)
    const { events } = await handle.fetchHistory()
    expect(events?.[0].workflowExecutionStartedEventAttributes?.continuedExecutionRunId).toBeTruthy()
  })

  test.concurrent('can be forked, and the fork must give an output too', async () => {
    const forked = { verdict: 'fail', count: 3 }
    const { id, handle, requests } = await start([calls(output()), 'It fails.', calls(output(forked))])
    await handle.result()
    const { fork } = await hive.rewind(id, { to: 1, instruction: 'Judge harder' })
    expect((await client.workflow.getHandle(fork!.runId).result()).output).toEqual(forked)
    expect(resultsIn(requests[1])).toEqual(['Accepted.'])
  })

  test.concurrent.each([
    ['agentRun', 'a schema', 'Invalid input: output'],
    ['agentRun', { type: 'array' }, 'Invalid output schema'],
    ['planAndExecute', { ...schema, requried: [] }, 'requried'],
  ])('%s refuses the schema %j before any model call', async (kind, bad, cause) => {
    const { handle, requests } = await start([], { output: bad }, kind)
    await expect(handle.result()).rejects.toMatchObject({
      cause: { type: 'refused', message: expect.stringContaining(cause) },
    })
    expect(requests).toEqual([])
  })
})

test.concurrent('a run with no output schema is told nothing of one, and cannot call it', async () => {
  const { handle, requests } = await start([calls(output()), 'Done.'], { output: undefined })
  expect(await handle.result()).toEqual({ status: 'complete', response: 'Done.' })
  expect(requests[0].body).not.toContain('__output__')
  expect(requests[1].last).toContain('There is no tool __output__')
})
