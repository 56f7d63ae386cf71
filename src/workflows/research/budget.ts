/** Research that reaches its cap publishes what it has and parks. It is complete only once it has gone on. */
import { OVER_BUDGET } from '../../domain/run/budget.js'
import { StepFailed } from '../run/run.js'
import type { ResearchRun } from './research-run.js'

/** For a step that research can do without: at the cap it throws `StepFailed`, where it would park the run. */
export const ON_BUDGET = { giveUpOn: (reason: string) => reason === OVER_BUDGET }

export const isOverBudget = (error: unknown): boolean =>
  error instanceof StepFailed && error.reason === OVER_BUDGET

export const unlessOverBudget = <Value>(work: Promise<Value>): Promise<Value | undefined> =>
  work.catch((error: unknown) => {
    if (isOverBudget(error)) return undefined
    throw error
  })

/** Parks until the cap leaves room beyond the reserve. `state` says what the person has meanwhile. */
export const awaitBudget = (study: ResearchRun, state: string, reserve = 0): Promise<void> =>
  study.continuingAsNew(async () => {
    for (const { run } = study; ;) {
      const { resumes } = run
      const cause = await run.anywhere('check the budget').checkBudget({ reserve })
      if (!cause) return
      if (run.resumes === resumes) await run.park({ ...cause, message: `${state} ${cause.message}` })
    }
  })
