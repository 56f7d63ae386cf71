import type { CommandResult } from '../exit.js'
import { hiveFor } from '../open-hive.js'
import { stopView } from '../views/run.js'

export default async function pause(runId: string): Promise<CommandResult> {
  const result = await (await hiveFor()).get(runId).pause()
  return { json: result, text: stopView(result, { madePlan: false, wasPrompted: true }) }
}
