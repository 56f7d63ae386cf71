import { homeStore } from '../../adapters/store/store.js'
import { pauseEmbeddedKeepers } from '../../client/follow/detached.js'
import { stopEmbeddedServer } from '../../temporal/index.js'
import { commands } from '../../domain/commands.js'
import type { CommandResult } from '../exit.js'
import { lines } from '../views/style.js'

export default async function down(): Promise<CommandResult> {
  const paused = await pauseEmbeddedKeepers(homeStore(process.env))
  const stopped = await stopEmbeddedServer(process.env)
  const text = lines(
    ...paused.map((runId) => `Paused ${runId}. To go on: ${commands.resume(runId)} --detach`),
    stopped
      ? 'Stopped the embedded server. Its runs are kept, and the next command starts it again.'
      : 'The embedded server is not running.',
  )
  return { json: { stopped, ...(paused.length > 0 && { paused }) }, text }
}
