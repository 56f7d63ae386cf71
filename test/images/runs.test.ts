import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { cli } from '../support/cli.js'
import { ask, call, calls, harness, resultsIn, serveQueue, shell, writePlan } from '../support/harness.js'
import { png } from '../support/scripted-model/images.js'
import type { Seen } from '../support/scripted-model/index.js'

const { hive, newHive, scenario, env, client } = await harness()
const outside = mkdtempSync(join(tmpdir(), 'waggle-images-'))
afterAll(() => rmSync(outside, { recursive: true }))

/** Each test uses greys of its own, which also name the files. */
function save(grey: number, folder = outside): string {
  writeFileSync(join(folder, `${grey}.png`), png(grey))
  return join(folder, `${grey}.png`)
}
const GREYS = Array.from({ length: 256 }, (_, grey) => png(grey).toString('base64'))
const greysIn = ({ images }: Seen) => images.map(({ data }) => GREYS.indexOf(data))
const read = (...greys: number[]) => calls(...greys.map((grey) => call('__read__', { path: `${grey}.png` })))

test.concurrent("the agent sees a screenshot in the sandbox's /tmp, by its content", async () => {
  const { at, workspace, requests } = scenario([
    calls(shell('mv 1.png /tmp/shot; echo text > a.png')),
    calls(...['/tmp/shot', 'a.png', 'tall.png'].map((path) => call('__read__', { path }))),
    'Seen',
  ])
  save(1, workspace.root)
  writeFileSync(join(workspace.root, 'tall.png'), png(0, 1, 9000))
  await hive.run('Look', at)
  expect(greysIn(requests[2])).toEqual([1])
  expect(resultsIn(requests[2])).toEqual([
    'The file is an image: shot (8×8 pixels).',
    expect.stringContaining('1\ttext'),
    'tall.png: It has 1×9000 pixels, and a side may have 8000. Crop it, or scale it down.',
  ])
})

test.concurrent(
  'planner and executor see an image whose file is gone, and history has no bytes',
  async () => {
    const { at, id, requests, handle, memo } = scenario([calls(writePlan('# Plan')), 'Planned', 'Done'])
    const first = newHive()
    const file = save(2)
    const { planHash } = await first.planAndExecute('Match it', { ...at, images: [file] })
    await first.close()
    rmSync(file)
    await hive.review(id, { decision: 'approve', planHash })
    expect((await hive.resume(id)).status).toBe('complete')
    expect(requests.map(greysIn)).toEqual([[2], [2], [2]])
    const recorded = JSON.stringify([await handle.fetchHistory(), await memo()], (_, value) =>
      typeof value === 'string' && value.length % 4 === 0
        ? value + Buffer.from(value, 'base64').toString()
        : value,
    )
    expect(recorded).toContain('2.png')
    expect(recorded).not.toContain(GREYS[2])
  },
)

test.concurrent("a follow-up and a fork keep images, and need none of the earlier run's data", async () => {
  const { at, id, workspace, requests, memo } = scenario([
    read(4),
    'Seen',
    'Forked',
    calls(ask('More?')),
    'Done',
  ])
  save(4, workspace.root)
  await hive.run('Look', { ...at, images: [save(3)] })
  await hive.rewind(id, { to: 1, instruction: 'Again' })
  const next = await hive.get(id).send('And this', { images: [save(5)] })
  expect((await next.wait()).status).toBe('needs_input')

  await expect(next.send('Yes', { images: [save(6)] })).rejects.toThrow('only a new turn takes images')
  rmSync(join(process.env.WAGGLE_HOME!, 'store/runs', String((await memo()).uid)), { recursive: true })
  await next.answer('Yes')
  expect((await next.wait()).status).toBe('complete')
  expect(requests.slice(2).map(greysIn)).toEqual([
    [3, 4],
    [3, 4, 5],
    [3, 4, 5],
  ])
})

test.concurrent("the task's image outlasts a compaction", async () => {
  const { at, id, requests } = scenario(({ tools }) => {
    if (tools.length === 0) return 'A summary'
    return requests.some((each) => each.tools.length === 0)
      ? 'Done'
      : calls(shell(`echo ${id}; seq ${2000 + requests.length}`))
  })
  const result = await hive.run('Match it', { ...at, images: [save(7)], maxContextTokens: 16_000 })
  expect([result.status, greysIn(requests.at(-1)!)]).toEqual(['complete', [7]])
  expect(requests.at(-1)!.body).toContain('A summary')
})

test.concurrent('an image that the server refuses is left out from then on, and no other', async () => {
  const replies = [read(11, 12), calls(shell('true')), 'Done', 'Still here']
  const { at, id, workspace, requests } = scenario((request) =>
    greysIn(request).includes(12)
      ? { status: 400, errorMessage: 'Could not process image' }
      : replies.shift()!,
  )
  for (const grey of [11, 12]) save(grey, workspace.root)
  const { status, notices } = await hive.run('Look', { ...at, images: [save(10)] })
  expect(status).toBe('complete')
  expect(notices).toEqual([
    expect.stringMatching(/refused a request with 12.png \(HTTP 400: Could not process/),
  ])
  await (await hive.get(id).send('Go on')).wait()
  expect(requests.slice(-3).map(greysIn)).toEqual(Array(3).fill([10, 11]))
  expect(requests.at(-1)!.body).toMatch(/12.png .* is not shown: the model's server refused it/)
})

test.concurrent('a server that takes one image a request gets the newest', async () => {
  const replies = [read(20), read(21), read(20), 'Done']
  const { at, workspace, requests } = scenario(({ images }) =>
    images.length > 1
      ? { status: 400, errorMessage: 'At most 1 image(s) may be provided' }
      : replies.shift()!,
  )
  for (const grey of [20, 21]) save(grey, workspace.root)
  await hive.run('Look', at)
  expect(requests.map(greysIn).filter(({ length }) => length === 1)).toEqual([[20], [21], [20]])
})

test.concurrent('a refusal that is not about images still parks the run, and costs no image', async () => {
  let isBroken = true
  const { at, id, requests } = scenario(() => (isBroken ? { status: 400, errorMessage: 'Broken' } : 'Done'))
  expect((await hive.run('Look', { ...at, images: [save(25)] })).interrupted?.reason).toBe('bad_request')
  isBroken = false
  await hive.resume(id)
  expect(greysIn(requests.at(-1)!)).toEqual([25])
})

test.concurrent.each(['stated', 'learnt'])(
  'a model with no vision is told so, and so is the user (%s)',
  async (how) => {
    const model = `openai-compatible:${how}`
    const { at, workspace, requests } = scenario(({ images, turn }) =>
      images.length > 0
        ? { status: 500, errorMessage: 'image input is not supported' }
        : [read(31), 'Done'][turn],
    )
    save(31, workspace.root)
    const modelInfo = how === 'stated' ? { [model]: { vision: false } } : undefined
    const { notices } = await hive.run('Look', { ...at, model, modelInfo, images: [save(30)] })
    expect(notices).toEqual([expect.stringContaining(`${model} cannot see images`)])
    expect(requests.map(greysIn)).toEqual(how === 'stated' ? [[], []] : [[30], [], []])
    expect(requests.at(-1)!.body.match(/you are a model that cannot see images/g)).toHaveLength(2)
  },
)

test.concurrent("an MCP tool's image is shown", async () => {
  const { at, requests } = scenario([calls(call('mcp__it__get-tiny-image')), 'Seen'])
  const mcpConfig = join(outside, 'mcp.json')
  const args = [resolve('node_modules/@modelcontextprotocol/server-everything/dist/index.js')]
  writeFileSync(mcpConfig, JSON.stringify({ mcpServers: { it: { command: process.execPath, args } } }))
  await hive.run('Look', { ...at, mcpConfig })
  expect(requests[1].images).toMatchObject([{ mediaType: 'image/png' }])
})

test.concurrent('any Temporal client can attach a file of the workspace', async () => {
  const { id, workspace, requests } = scenario(['Seen'])
  save(40, workspace.root)
  const stop = await serveQueue(id, env)
  const args = [{ task: 'Look', workspace: workspace.root, images: ['40.png'] }]
  await client.workflow.execute('agentRun', { workflowId: id, taskQueue: id, args }).finally(stop)
  expect(requests.map(greysIn)).toEqual([[40]])
})

test.concurrent('--image is repeatable, also on `continue`, and a bad one starts nothing', async () => {
  const { waggle, root, model, write } = await cli(['Seen', 'Seen too'])
  for (const grey of [50, 51, 52]) save(grey, root)
  await write('notes.png', 'Text')
  for (const [file, cause] of [
    ['absent.png', 'There is no such file'],
    ['notes.png', 'It is not a PNG'],
    ['.', 'It is not a file'],
  ]) {
    const stderr = expect.stringContaining(`The image ${file} cannot be attached. ${cause}`)
    expect(await waggle('plan', 'Look', '--image', file)).toMatchObject({ code: 2, stderr })
  }
  await waggle('run', '--no-plan', 'Look', '--image', '50.png', '--image', '51.png')
  await waggle('continue', 'And this', '--image', '52.png')
  expect(model.requests.map(greysIn)).toEqual([
    [50, 51],
    [50, 51, 52],
  ])
})
