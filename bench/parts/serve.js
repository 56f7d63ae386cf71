// `waggle serve` with 1,000 runs that wait on a question. It started half of them, and 50 scripts left the rest.
import { setTimeout as sleep } from 'node:timers/promises'
import { Hive } from '../../dist/index.js'
import { atMost, median, printTable, repeat } from '../figures.js'
import { percentOfCore, serverPid } from '../processes.js'
import { withServe } from '../serve-lab.js'
import { withWireModel } from '../wire-model.js'

const [BATCHES, BATCH, ANSWERS, FLOOR_TURNS, SETTLE_MS] = [50, 10, 21, 300, 60_000]
const batchOf = (start) => Promise.all(Array.from({ length: BATCH }, start))

let onAnswered
function reply({ messages }) {
  if (messages.at(-1).role !== 'tool') return ['__ask_user__', { questions: [{ question: 'Which one?' }] }]
  onAnswered(performance.now())
  return 'Done'
}

async function leaveRuns(env) {
  const hive = new Hive({ env })
  return batchOf(() => hive.run('Ask')).finally(() => hive.close())
}

/** From the answer's HTTP request to the model's. The runs are the oldest, which the worker has to replay. */
async function msToGoOn({ api }, runs) {
  const times = []
  for (const { runId } of runs.slice(0, ANSWERS)) {
    const requested = new Promise((resolve) => (onAnswered = resolve))
    const sent = performance.now()
    await api(`/runs/${runId}/answer`, { answer: 'This one' })
    times.push((await requested) - sent)
    await sleep(1000)
  }
  return median(times)
}

async function measureServe(lab, env, serve, idleServer) {
  const own = (
    await repeat(BATCHES, () => batchOf(() => serve.run({ kind: 'agentRun', task: 'Ask' })))
  ).flat()
  const left = (await repeat(BATCHES, () => leaveRuns(env))).flat()
  if ([...own, ...left].some(({ status }) => status !== 'needs_input'))
    throw new Error('Not every run waits.')
  await sleep(SETTLE_MS)

  const [itself, server] = await Promise.all([serve.pid, await serverPid(env)].map(percentOfCore))
  const inboxMs = await serve.msToOpen('/', (page) => page.getByText('Which one?'))
  const countMs = await serve.msToOpen('/', (page) => page.getByRole('link', { name: /Inbox.*1,000/ }))
  const ownMs = await msToGoOn(serve, own)
  const floorMs = (await lab.measure('floor', { turns: FLOOR_TURNS })).totalMs / FLOOR_TURNS
  const leftMs = await msToGoOn(
    serve,
    left.filter((_, index) => index % BATCH === 0),
  )

  printTable(
    ['What', 'Measured'],
    [
      ['`serve`, % of one core', itself.toFixed(1)],
      ['The server, and the same with no runs', `${server.toFixed(1)}, ${idleServer.toFixed(1)}`],
      ['ms until the inbox shows its first questions', inboxMs.toFixed(0)],
      ['ms until it has counted all 1,000', countMs.toFixed(0)],
      ['ms from an answer to the next request, for a run of its own', ownMs.toFixed(0)],
      ['The same, for a run that a script left', leftMs.toFixed(0)],
      ['ms of a bare turn', floorMs.toFixed(1)],
    ],
  )
  return [
    atMost('CPU that `serve` and 1,000 waiting runs add, of one core', itself + server - idleServer, 2, '%'),
    atMost('The inbox opens, with 1,000 runs', inboxMs / 1000, 1, ' s'),
    atMost('From an answer to the next request, in bare turns', ownMs / floorMs, 5),
    atMost('The same, for a run that a script left', leftMs / floorMs, 5),
  ]
}

export default async function serve(lab) {
  const server = await serverPid(lab.env)
  await sleep(SETTLE_MS)
  const idleServer = await percentOfCore(server)
  const root = await lab.newFolder()
  return withWireModel(reply, (model) => {
    const env = { ...lab.env, ...model }
    return withServe(root, env, (served) => measureServe(lab, env, served, idleServer))
  })
}
