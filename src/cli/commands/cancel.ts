import { openEngine } from '../open-engine.js'
import type { CommandResult } from '../exit.js'
import { statusView } from '../views/run.js'

export default async function cancel(runId: string): Promise<CommandResult> {
  const result = await (await openEngine()).cancel(runId)
  return { json: result, text: statusView(result) }
}
