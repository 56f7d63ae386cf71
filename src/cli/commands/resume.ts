import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import type { Hive } from '../../client/index.js'
import { WaggleError } from '../../domain/errors.js'
import { shellWord } from '../../domain/text.js'
import type { CommandResult } from '../exit.js'
import type { RunFlags } from '../flags/common.js'
import { resumeRun } from '../foreground/follow-run.js'
import { hiveFor } from '../open-hive.js'

async function openRunIn(workspace: string, hive: Hive): Promise<string> {
  const { runs } = await hive.list({ workspace, open: true })
  const [runId, ...others] = runs.map((run) => run.runId)
  const root = resolve(workspace)
  if (runId === undefined) {
    const lost = (await hive.list({ open: true })).runs.find(
      (run) => run.workspace && !existsSync(run.workspace),
    )
    const hint = lost
      ? ` If this folder was ${lost.workspace ?? ''}: waggle resume ${shellWord(lost.runId)} --workspace ${shellWord(root)}`
      : ''
    throw new WaggleError(`No run is open in ${root}. Name one of those that \`waggle list\` shows.${hint}`, {
      code: 'not_found',
    })
  }
  if (others.length > 0)
    throw new WaggleError(`Several runs are open in ${root}. Name one: ${[runId, ...others].join(', ')}.`)
  return runId
}

export default async function resume(runId: string | undefined, flags: RunFlags): Promise<CommandResult> {
  const hive = await hiveFor(flags)
  return resumeRun(hive, runId ?? (await openRunIn(flags.workspace ?? '.', hive)), flags)
}
