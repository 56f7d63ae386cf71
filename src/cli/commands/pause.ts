import { homeStore } from '../../adapters/store/store.js'
import { keeperOf, pauseKeeper } from '../../client/follow/detached.js'
import { requireOpen } from '../../client/runs/signals.js'
import { hasWorker } from '../../client/runs/view.js'
import { WaggleError } from '../../domain/errors.js'
import { isShared } from '../../domain/run/hosts.js'
import { openEngine } from '../open-engine.js'
import type { CommandResult } from '../exit.js'
import { stopView } from '../views/run.js'

export default async function pause(runId: string): Promise<CommandResult> {
  const engine = await openEngine()
  return engine.connected(async (server) => {
    const { queue } = requireOpen(await engine.view(runId))
    if (isShared(queue))
      throw new WaggleError(
        `Run ${runId} is served by the workers of ${queue}, and cannot be paused alone. Cancel it, or stop them.`,
      )
    const keeper = await keeperOf(homeStore(engine.env), runId)
    if (keeper) await pauseKeeper(keeper)
    if (await hasWorker(server, engine.env, queue))
      throw new WaggleError(
        `Run ${runId} is served by a process that is not detached. Press Ctrl-C there to pause it.`,
      )
    const result = await engine.inspect(runId)
    return { json: result, text: stopView(result, { madePlan: false, wasPrompted: true }) }
  })
}
