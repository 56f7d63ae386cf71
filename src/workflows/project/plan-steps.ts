import type { PlanProgress } from '../../activities/project/planning/steps.js'
import { repaired } from '../run/repair.js'
import type { Run } from '../run/run.js'

/**
 * Takes the remaining steps of a plan, one activity each, and returns the head of the whole proposal. A step's faults
 * go back to that step only.
 */
export async function takePlanSteps(
  run: Run,
  path: string,
  from: PlanProgress,
  continueAsNew: (progress: PlanProgress) => Promise<never>,
): Promise<string> {
  let progress = from
  while (progress.next !== undefined) {
    if (run.historyIsLong) await continueAsNew(progress)
    const steps = run.anywhere(`plan in steps: ${progress.next}`)
    progress = await repaired(run, progress.next, (repair) => steps.takePlanStep({ path, progress, repair }))
  }
  return progress.head
}
