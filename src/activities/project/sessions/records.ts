/** The store entries of a project run, and helpers that read and update its plan. */
import { z } from 'zod'
import { openCtx } from '../../../adapters/project/ctx.js'
import { hashOf } from '../../../adapters/hash.js'
import { setRows, type SessionUpdate } from '../../../adapters/project/rows.js'
import { WaggleError } from '../../../domain/errors.js'
import type { ProjectPlan } from '../../../domain/project/plan/index.js'
import { checksSchema } from '../../../domain/project/session/checks.js'
import { sessionOutcomeSchema } from '../../../domain/project/session/outcome.js'
import { whyInvalid } from '../../../domain/project/session/summary.js'
import { checkResultSchema } from '../../../domain/checks/result.js'
import type { Step } from '../../step/context.js'

export interface SessionRef {
  root: string
  key: string
}

export interface SessionStep extends SessionRef {
  /** The step's sequence number within the session, in this run. */
  number: number
  /** The latest node of the session's transcript. */
  head?: string
}

export function projectRecords(root: string, { store, uid }: Step) {
  const [project, run] = [`projects/${hashOf(root)}`, `runs/${uid}/project`]
  return {
    /** The checks that this run started with. */
    pinnedChecks: store.entry(`${run}/checks`, checksSchema),
    /** The checks as the user approved them. Kept across runs while a session may have changed one in a brief. */
    approvedChecks: store.entry(`${project}/checks`, checksSchema),
    /** Keys of the sessions that a run set to `waiting` for a question. The user may have set others. */
    askingSessions: store.entry(`${project}/asking`, z.array(z.string())),
    lastCheck: (key: string) => store.entry(`${run}/last-checks/${hashOf(key)}`, checkResultSchema),
    outcome: (key: string) => store.entry(`${run}/endings/${hashOf(key)}`, sessionOutcomeSchema),
    outcomes: () => store.readAll(`${run}/endings`, sessionOutcomeSchema),
  }
}

export const stepEntry = <Value>(
  { key, number }: SessionStep,
  name: string,
  schema: z.ZodType<Value>,
  step: Step,
) => step.store.step(step.uid, ['session', key, number, name], schema)

/** Throws, which parks the run, if an edit has made the plan invalid since the run started. */
export async function readValidPlan(root: string): Promise<ProjectPlan> {
  const plan = await openCtx(root).readPlan()
  const problem = whyInvalid(plan)
  if (problem !== undefined)
    throw new WaggleError(problem.message, { code: 'invalid_plan', next: problem.next })
  return plan
}

export async function changeRows(root: string, rows: SessionUpdate[], step: Step, lastAction?: string) {
  const askingSessions = (await projectRecords(root, step).askingSessions.read()) ?? []
  return setRows(openCtx(root), rows, { asking: askingSessions, lastAction })
}
