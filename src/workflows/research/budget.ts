/** Research that reaches its budget publishes what it has and parks. It completes only after a resume. */
import { isCapped, OVER_BUDGET } from '../../domain/run/budget.js'
import type { Run } from '../run/run.js'
import { StepFailed } from '../run/step.js'
import type { ResearchRun } from './research-run.js'

/** Step options that throw `StepFailed` at the budget limit instead of parking the run. */
export const FAIL_OVER_BUDGET = { giveUpOn: (reason: string) => reason === OVER_BUDGET }

/** A task ends at the budget, and fails if the provider rejects its request, since other tasks may succeed. */
export const endsTask = (reason: string): boolean => [OVER_BUDGET, 'bad_request', 'filtered'].includes(reason)

export const isOverBudget = (error: unknown): boolean =>
  error instanceof StepFailed && error.reason === OVER_BUDGET

/** With a budget set, does one part at a time, so that at most one call can overrun it. */
export async function eachWithinBudget<Part, Result>(
  run: Run,
  parts: Part[],
  work: (part: Part) => Promise<Result>,
): Promise<Result[]> {
  if (!isCapped(run.settings)) return Promise.all(parts.map(work))
  const results: Result[] = []
  for (const part of parts) results.push(await work(part))
  return results
}

export const unlessOverBudget = <Value>(work: Promise<Value>): Promise<Value | undefined> =>
  work.catch((error: unknown) => {
    if (isOverBudget(error)) return undefined
    throw error
  })

/** Parks until the budget has room beyond `reserve`. `progressNote` tells the user what is available so far. */
export const awaitBudget = (research: ResearchRun, progressNote: string, reserve = 0): Promise<void> =>
  research.continuingAsNew(async () => {
    for (const { run } = research; ;) {
      const { resumes } = run
      const overBudget = await run.anywhere('check the budget').checkBudget({ reserve })
      if (!overBudget) return
      if (run.resumes === resumes)
        await run.park({ ...overBudget, message: `${progressNote} ${overBudget.message}` })
    }
  })
