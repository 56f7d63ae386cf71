import { hiveFor } from '../open-hive.js'
import type { CommandResult } from '../exit.js'
import { showView } from '../views/show.js'

export default async function show(
  runId: string,
  flags: { steps?: boolean; diff?: boolean; follow?: boolean },
): Promise<CommandResult> {
  if (flags.diff) return (await import('./diff.js')).default(runId)
  if (flags.follow) return (await import('./follow.js')).default(runId)
  const handle = (await hiveFor()).get(runId)
  const [result, steps] = await Promise.all([handle.status(), flags.steps ? handle.steps() : undefined])
  const run = { ...result, steps }
  return { json: run, text: showView(run) }
}
