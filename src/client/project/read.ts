/** Reads a project from its files alone: no server, worker or model is loaded. */
import { openCtx } from '../../adapters/project/ctx.js'
import { findWorkspace } from '../../adapters/workspace/folders.js'
import { commands } from '../../domain/commands.js'
import { WaggleError } from '../../domain/errors.js'
import type { ProjectPlan } from '../../domain/project/plan/index.js'
import { InvalidPlan } from '../../domain/project/plan/invalid-plan.js'

const needsNewPlan = (message: string) =>
  new WaggleError(message, { code: 'invalid_plan', next: commands.projectPlan })

/** The plan of a workspace, with its errors. `missing` is set if there is no plan file. */
export async function readProject(workspace: { root: string } = { root: '.' }): Promise<ProjectPlan> {
  return openCtx(findWorkspace(workspace.root, process.env).root).readPlan()
}

export async function requirePlan(root: string): Promise<ProjectPlan> {
  const plan = await readProject({ root })
  if (plan.missing) throw needsNewPlan('There is no plan in .ctx/plan.md. Make one.')
  if (plan.errors.length > 0) throw new InvalidPlan(plan.errors)
  return plan
}

export async function requireRunnablePlan(root: string): Promise<ProjectPlan> {
  const plan = await requirePlan(root)
  if (plan.status !== 'abandoned') return plan
  throw needsNewPlan('The plan is abandoned. Set its Status to active, or plan again.')
}
