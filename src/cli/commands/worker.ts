import { nameHost } from '../../adapters/host-name.js'
import { chooseModel } from '../../adapters/models/choose.js'
import { sandboxProblem } from '../../adapters/shell/index.js'
import { identifyStore } from '../../adapters/store/identity.js'
import type { Engine } from '../../client/engine.js'
import { pollersOf } from '../../temporal/pollers.js'
import type { Server } from '../../temporal/index.js'
import { storeWords, type StoreRef } from '../../domain/run/hosts.js'
import type { WorkerFlags } from '../flags/system.js'
import { openEngine } from '../open-engine.js'
import { EXIT, exitWith, type CommandResult } from '../exit.js'
import { say } from '../terminal/screen.js'

/** The first signal drains, the second stops the steps under way, and the third exits. */
function stopSignals(graceSeconds: number) {
  const [drain, hurry] = [new AbortController(), new AbortController()]
  const onSignal = () => {
    if (!drain.signal.aborted) {
      say(`Stopping. Steps under way have ${graceSeconds} s to finish. A second signal stops them now.`)
      drain.abort()
      setTimeout(() => hurry.abort(), graceSeconds * 1000).unref()
    } else if (!hurry.signal.aborted) {
      hurry.abort()
    } else {
      void exitWith({ json: { stopped: true }, problem: 'Stopped at once.', code: EXIT.failed })
    }
  }
  process.on('SIGINT', onSignal).on('SIGTERM', onSignal)
  return { drain: drain.signal, hurry: hurry.signal }
}

/** What would otherwise show only in someone's run. */
async function warnings({ env, config }: Engine, server: Server, queue: string, store: StoreRef) {
  const stray = (await pollersOf(server, queue)).find(({ storeId }) => storeId !== store.id)
  return [
    stray &&
      `The host ${stray.host} has served this queue with another store (id ${stray.storeId}). Give every worker the same WAGGLE_STORE.`,
    (config.llm ?? chooseModel(undefined, env)) === undefined &&
      'No model is configured here. Research is extractive, and other runs need a key or WAGGLE_MODEL.',
    await sandboxProblem(env),
  ].filter((warning) => typeof warning === 'string')
}

export default async function worker(flags: WorkerFlags): Promise<CommandResult> {
  const { taskQueue, maxModelCalls, metrics } = flags
  const stop = stopSignals(flags.grace)
  const engine = await openEngine(flags)
  const host = await nameHost(engine.env, flags.host)
  const store = await identifyStore(engine.store)
  await engine.connected(async (server) => {
    const doubts = await warnings(engine, server, taskQueue, store)
    await engine.serve({ queue: taskQueue, maxModelCalls, metrics }, stop, () => {
      say(`Host ${host}, with the store ${storeWords(store)}.`)
      if (metrics) say(`Metrics are at http://${metrics}/metrics.`)
      for (const doubt of doubts) say(`Warning: ${doubt}`)
      say(`Serving the queue ${taskQueue} at ${server.address}, namespace ${server.namespace}. Ctrl-C stops.`)
    })
  })
  return {
    json: { taskQueue, host, stopped: true },
    text: 'The worker has stopped. Its runs wait for the next one.',
  }
}
