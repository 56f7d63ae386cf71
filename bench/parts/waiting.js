// 1,000 runs that wait on a question, each followed by a call of `hive.run` in this process, which also serves them.
import { setTimeout as sleep } from 'node:timers/promises'
import { Hive } from '../../dist/index.js'
import { atMost, medianMs, printTable } from '../figures.js'
import { modelAnswering } from '../model.js'
import { percentOfCore, serverPid } from '../processes.js'

const [RUNS, BATCH, SETTLE_MS] = [1000, 50, 30_000]

export default async function waiting({ env, waggle }) {
  const server = await serverPid(env)
  const idleServer = await percentOfCore(server)

  const llm = modelAnswering(() => ['__ask_user__', { questions: [{ question: 'Which one?' }] }])
  const hive = new Hive({ env, llm })
  const pause = new AbortController()
  const runs = []
  const ask = () =>
    new Promise((resolve, reject) => {
      const onQuestion = () => new Promise(() => resolve())
      runs.push(hive.run('Ask', { onQuestion, pause: AbortSignal.any([pause.signal]) }).catch(reject))
    })
  while (runs.length < RUNS) await Promise.all(Array.from({ length: BATCH }, ask))
  await sleep(SETTLE_MS)

  const [worker, busyServer] = await Promise.all([process.pid, server].map(percentOfCore))
  const listMs = await medianMs(5, async () => {
    const listed = await waggle(['list', '--limit', String(RUNS)])
    if (listed.runs.filter(({ status }) => status === 'needs_input').length !== RUNS)
      throw new Error(`Not all of ${RUNS} runs are listed as waiting.`)
  })
  pause.abort()
  await Promise.all(runs)

  printTable(
    ['Process', '% of one core'],
    [
      ['The worker and its 1,000 followers', worker.toFixed(1)],
      ['The server', busyServer.toFixed(1)],
      ['The server, with no runs', idleServer.toFixed(1)],
    ],
  )
  return [
    atMost('CPU that 1,000 waiting runs add, of one core', worker + busyServer - idleServer, 5, '%'),
    atMost('`list` of all 1,000', listMs / 1000, 2, ' s'),
  ]
}
