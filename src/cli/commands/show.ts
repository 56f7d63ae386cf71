import { openEngine } from '../open-engine.js'
import type { CommandResult } from '../exit.js'
import { showView } from '../views/show.js'

export default async function show(
  runId: string,
  flags: { steps?: boolean; diff?: boolean; follow?: boolean },
): Promise<CommandResult> {
  if (flags.diff) return (await import('./diff.js')).default(runId)
  if (flags.follow) return (await import('./follow.js')).default(runId)
  const engine = await openEngine()
  const [{ task, phase, model, startedAt, closedAt }, result, steps] = await Promise.all([
    engine.view(runId),
    engine.inspect(runId),
    flags.steps ? engine.steps(runId) : undefined,
  ])
  const run = { ...result, task, phase, model, startedAt, closedAt, steps }
  return { json: run, text: showView(run) }
}
