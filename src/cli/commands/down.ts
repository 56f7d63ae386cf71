import { stopServer } from '../../client/index.js'
import { commands } from '../../domain/commands.js'
import type { CommandResult } from '../exit.js'
import { lines } from '../views/style.js'

export default async function down(): Promise<CommandResult> {
  const { paused, stopped } = await stopServer(process.env)
  const text = lines(
    ...paused.map((runId) => `Paused ${runId}. To resume: ${commands.resume(runId)} --detach`),
    stopped
      ? 'Stopped the embedded server. Its runs are kept, and the next command starts it again.'
      : 'The embedded server is not running.',
  )
  return { json: { stopped, ...(paused.length > 0 && { paused }) }, text }
}
