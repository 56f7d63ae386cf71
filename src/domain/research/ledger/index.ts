/** All that research knows, in one value. The other state files are views of it, and a run can start from it. */
import { z } from 'zod'
import { oneLine } from '../../text.js'
import { briefSchema, type Brief } from '../brief/index.js'
import { coverageSchema } from '../coverage.js'
import { dossierSchema } from '../report/input.js'
import { findingSchema } from '../findings.js'
import { planSchema } from '../planning/plan-json.js'
import { depthOf } from '../brief/scope.js'
import { sessionSchema, type Phase } from './session-json.js'
import { gapSchema, sourceConfigSchema } from '../sources.js'
import { researchTaskSchema, type ResearchTask } from '../task.js'

export const LEDGER_FORMAT = 1

const workSchema = z.object({
  task: researchTaskSchema,
  pass: z.int(),
  /** A task is dropped when an edit replaces its plan. It stays listed, so that its id is not reused. */
  status: z.enum(['pending', 'completed', 'failed', 'dropped']),
  findings: z.array(findingSchema),
  gaps: z.array(gapSchema),
})
export type Work = z.infer<typeof workSchema>

export const ledgerSchema = z.looseObject({
  format: z.literal(LEDGER_FORMAT),
  sources: sourceConfigSchema,
  /** What the latest reading of the sources skipped. */
  sourceGaps: z.array(gapSchema).default([]),
  /** 0 for the first report, and n for the nth continuation. */
  pass: z.int().default(0),
  session: sessionSchema,
  brief: briefSchema.optional(),
  plan: planSchema.optional(),
  coverage: coverageSchema.optional(),
  work: z.array(workSchema).default([]),
  rounds: dossierSchema.shape.rounds.default([]),
  additionalContext: z.array(z.string()).default([]),
  /** What the user has told this pass's planner. */
  notes: z.array(z.string()).default([]),
  /** What asks for another pass: a brief given to the run, an edit of brief.json, and context that a run left. */
  given: briefSchema.optional(),
  edit: briefSchema.optional(),
  waiting: z.array(z.string()).default([]),
})
export type Ledger = z.infer<typeof ledgerSchema>

export const isFinished = (phase: Phase): boolean => phase === 'complete' || phase === 'failed'

export function briefOf({ brief }: Ledger): Brief {
  if (!brief) throw new Error('The research has no brief yet.')
  return brief
}

export const depthIn = (ledger: Ledger) => depthOf(briefOf(ledger), ledger.session)

export const workOfPass = ({ work, pass }: Ledger): Work[] =>
  work.filter((each) => each.pass === pass && each.status !== 'dropped')

export const pendingWork = (task: ResearchTask, pass: number): Work => ({
  task,
  pass,
  status: 'pending',
  findings: [],
  gaps: [],
})

export const withoutPending = (work: Work[]): Work[] =>
  work.map((each) => (each.status === 'pending' ? { ...each, status: 'dropped' } : each))

/** As much of the ledger as the workflow needs, and so as history holds. */
export function standingOf(ledger: Ledger) {
  const { phase, execution, coverage } = ledger.session
  return {
    phase,
    pass: ledger.pass,
    round: execution.iteration,
    maxRounds: execution.max_iterations,
    coverage: coverage.current,
    target: coverage.target,
    hasBrief: ledger.brief !== undefined,
    tasks: workOfPass(ledger)
      .filter(({ task }) => task.round === execution.iteration)
      .map(({ task, status }) => ({
        id: task.id,
        status: status as Exclude<Work['status'], 'dropped'>,
        description: oneLine(task.description, 100),
        dependsOn: task.depends_on,
      })),
  }
}

export type ResearchStatus = ReturnType<typeof standingOf> & { revision: number }

/** Whether two values would be the same JSON, in any order of keys. */
export function sameJson(a: unknown, b: unknown): boolean {
  const sorted = (_: string, value: unknown) =>
    typeof value === 'object' && value !== null && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([x], [y]) => (x < y ? -1 : 1)))
      : value
  return JSON.stringify(a, sorted) === JSON.stringify(b, sorted)
}
