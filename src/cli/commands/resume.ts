import { findWorkspace } from '../../adapters/workspace/folders.js'
import type { Engine } from '../../client/engine.js'
import { isIn } from '../../client/runs/view.js'
import { WaggleError } from '../../domain/errors.js'
import { resumeRun } from '../foreground/attend.js'
import type { RunFlags } from '../flags/common.js'
import { openEngine } from '../open-engine.js'
import type { CommandResult } from '../exit.js'

async function openRunIn(folder: string, engine: Engine): Promise<string> {
  const { root } = findWorkspace(folder, engine.env)
  const open = await engine.list({ openOnly: true })
  const [runId, ...others] = open.filter((run) => isIn(root, run)).map((run) => run.runId)
  if (runId === undefined)
    throw new WaggleError(`No run is open in ${root}. Name one of those that \`waggle list\` shows.`)
  if (others.length > 0)
    throw new WaggleError(`Several runs are open in ${root}. Name one: ${[runId, ...others].join(', ')}.`)
  return runId
}

export default async function resume(runId: string | undefined, flags: RunFlags): Promise<CommandResult> {
  const engine = await openEngine(flags)
  return resumeRun(engine, runId ?? (await openRunIn(flags.workspace ?? '.', engine)), flags)
}
