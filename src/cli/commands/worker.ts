import { resolve } from 'node:path'
import { describeStore } from '../../domain/run/hosts.js'
import { startWorker } from '../../worker.js'
import { EXIT, exitWith, type CommandResult } from '../exit.js'
import { ceilingConfig } from '../flags/ceiling.js'
import type { WorkerFlags } from '../flags/system.js'
import { loadAgent } from '../open-hive.js'
import { say } from '../terminal/screen.js'

/** Resolves `drain` on the first signal and `interrupt` on the second. The third exits. */
function stopSignals(graceSeconds: number) {
  const handlers: (() => void)[] = []
  const nextSignal = () => new Promise<void>((resolve) => handlers.push(resolve))
  const exit = () =>
    void exitWith({ json: { stopped: true }, problem: 'Stopped at once.', code: EXIT.failed })
  const onSignal = () => (handlers.shift() ?? exit)()
  process.on('SIGINT', onSignal).on('SIGTERM', onSignal)
  const drain = nextSignal().then(() =>
    say(`Stopping. Running steps have ${graceSeconds} s to finish. A second signal stops them now.`),
  )
  return { drain, interrupt: nextSignal() }
}

export default async function worker(flags: WorkerFlags): Promise<CommandResult> {
  const { taskQueue, maxModelCalls, grace, metrics } = flags
  const signals = stopSignals(grace)
  const config = flags.agent === undefined ? {} : await loadAgent(resolve(flags.agent))
  const running = await startWorker({
    ...config,
    ...ceilingConfig(flags),
    taskQueue,
    host: flags.host,
    maxModelCalls,
    grace,
    metrics,
  })
  const { host, store, address, namespace } = running
  say(`Host ${host}, with the store ${describeStore(store)}.`)
  if (metrics) say(`Metrics are at http://${metrics}/metrics.`)
  say(`Serving the queue ${taskQueue} at ${address}, namespace ${namespace}. Ctrl-C stops.`)
  await Promise.race([
    running.done,
    signals.drain.then(() => running.stop()),
    signals.interrupt.then(() => running.stop({ grace: 0 })),
  ])
  return {
    json: { taskQueue, host, stopped: true },
    text: 'The worker has stopped. Its runs wait for the next one.',
  }
}
