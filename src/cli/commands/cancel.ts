import { openEngine } from '../open-engine.js'
import type { Report } from '../exit.js'
import { statusView } from '../views/run.js'

export default async function cancel(runId: string): Promise<Report> {
  const result = await (await openEngine()).cancel(runId)
  return { json: result, text: statusView(result) }
}
