/** What the steps of a project's run keep in the store, and how they read and change the plan. */
import { z } from 'zod'
import { openCtx } from '../../../adapters/project/ctx.js'
import { hashOf } from '../../../adapters/hash.js'
import { setRows, type Row } from '../../../adapters/project/rows.js'
import { WaggleError } from '../../../domain/errors.js'
import type { ProjectPlan } from '../../../domain/project/plan/index.js'
import { checksSchema } from '../../../domain/project/session/checks.js'
import { endingSchema } from '../../../domain/project/session/endings.js'
import { whyInvalid } from '../../../domain/project/session/summary.js'
import type { Step } from '../../step/context.js'

export interface SessionAt {
  root: string
  key: string
}

export interface SessionStep extends SessionAt {
  /** Counts the session's steps in this run. */
  number: number
  /** Where its conversation stands. */
  head?: string
}

export const checkResultSchema = z.object({
  command: z.string(),
  exitCode: z.int().optional(),
  output: z.string(),
  passed: z.boolean(),
})

export function records(root: string, { store, uid }: Step) {
  const [project, run] = [`projects/${hashOf(root)}`, `runs/${uid}/project`]
  return {
    /** The checks that this run started with. */
    pinned: store.entry(`${run}/checks`, checksSchema),
    /** Checks as they were approved, for as long as a run may have changed their briefs. */
    watched: store.entry(`${project}/checks`, checksSchema),
    /** The rows that a run, and not a person, set to `waiting`. */
    asking: store.entry(`${project}/asking`, z.array(z.string())),
    lastCheck: (key: string) => store.entry(`${run}/last-checks/${hashOf(key)}`, checkResultSchema),
    ending: (key: string) => store.entry(`${run}/endings/${hashOf(key)}`, endingSchema),
    endings: () => store.readAll(`${run}/endings`, endingSchema),
  }
}

export const stepEntry = <Value>(
  { key, number }: SessionStep,
  name: string,
  schema: z.ZodType<Value>,
  step: Step,
) => step.store.step(step.uid, ['session', key, number, name], schema)

/** Throws, so that the run parks, where an edit has broken the plan since it started. */
export async function soundPlan(root: string): Promise<ProjectPlan> {
  const plan = await openCtx(root).readPlan()
  const fault = whyInvalid(plan)
  if (fault !== undefined) throw new WaggleError(fault)
  return plan
}

export async function changeRows(root: string, rows: Row[], step: Step, lastAction?: string) {
  const asking = (await records(root, step).asking.read()) ?? []
  return setRows(openCtx(root), rows, { asking, lastAction })
}
