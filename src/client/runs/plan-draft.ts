import { existsSync } from 'node:fs'
import { writeAtomically } from '../../adapters/fs/atomic.js'
import type { Env } from '../../adapters/secrets.js'
import { planFile, readPlanFile } from '../../adapters/workspace/plan-file.js'
import type { Plan } from '../../domain/run/memo.js'
import { isHeldHere } from './cluster.js'
import type { RunView } from './view.js'

/** The file of a plan under review. An approval carries the user's edit of it. */
export interface PlanDraft {
  read(): Promise<Plan | undefined>
  /** Gives the file's path, having written `plan` there if it was deleted. */
  ensureFile(plan: Plan): Promise<string>
}

/** Undefined where this kind of run takes no edit, or its workspace is on another machine. */
export async function planDraftOf(
  { kind, host, ...run }: Pick<RunView, 'kind' | 'workspace' | 'copy' | 'host'>,
  env: Env,
): Promise<PlanDraft | undefined> {
  const workspace = run.copy ?? run.workspace
  if (kind !== 'planAndExecute' || !workspace || !existsSync(workspace) || !(await isHeldHere({ host }, env)))
    return undefined
  return {
    read: () => readPlanFile(workspace),
    async ensureFile(plan) {
      const file = await planFile(workspace)
      if (!existsSync(file)) await writeAtomically(file, plan.text)
      return file
    },
  }
}
