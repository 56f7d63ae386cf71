import { hiveFor } from '../open-hive.js'
import type { CommandResult } from '../exit.js'
import { statusView } from '../views/run.js'

export default async function cancel(runId: string): Promise<CommandResult> {
  const result = await (await hiveFor()).get(runId).cancel()
  return { json: result, text: statusView(result) }
}
