/**
 * The ledger is the whole state of a research. The other state files are derived from it, and a run can
 * resume from it.
 */
import { z } from 'zod'
import { oneLine } from '../../text.js'
import { briefSchema, type Brief } from '../brief/index.js'
import { coverageSchema, measureReport } from '../coverage.js'
import { reportInputSchema } from '../report/input.js'
import { quotesOf, type CitedQuote } from '../findings.js'
import { taskOutcomeSchema } from '../investigation/log.js'
import { roundPlanSchema } from '../planning/plan-json.js'
import { depthOf } from '../brief/scope.js'
import { sessionSchema, type ResearchPhase } from './session-json.js'
import { gapSchema, sourceConfigSchema } from '../sources.js'
import { researchTaskSchema, type ResearchTask } from '../task.js'

export const LEDGER_FORMAT = 1

const taskRecordSchema = z.object({
  task: researchTaskSchema,
  pass: z.int(),
  /** A task is dropped when an edit replaces its plan. It stays listed, so that its id is not reused. */
  status: z.enum(['pending', 'completed', 'failed', 'dropped']),
  ...taskOutcomeSchema.shape,
})
export type TaskRecord = z.infer<typeof taskRecordSchema>

export const ledgerSchema = z.looseObject({
  format: z.literal(LEDGER_FORMAT),
  sources: sourceConfigSchema,
  /** What the latest reading of the sources skipped. */
  sourceGaps: z.array(gapSchema).default([]),
  /** 0 for the first report, and n for the nth continuation. */
  pass: z.int().default(0),
  session: sessionSchema,
  brief: briefSchema.optional(),
  plan: roundPlanSchema.optional(),
  coverage: coverageSchema.optional(),
  /** Every task of every pass, with its findings. */
  work: z.array(taskRecordSchema).default([]),
  rounds: reportInputSchema.shape.rounds.default([]),
  written: reportInputSchema.shape.written,
  additionalContext: z.array(z.string()).default([]),
  /** What the user has told this pass's planner. */
  notes: z.array(z.string()).default([]),
  /** The brief that was passed to this run, for the next pass. */
  given: briefSchema.optional(),
  /** The user's edit of brief.json, not yet applied. */
  edit: briefSchema.optional(),
  /** Continuation context that an earlier run queued and did not use. */
  waiting: z.array(z.string()).default([]),
})
export type Ledger = z.infer<typeof ledgerSchema>

export const isFinished = (phase: ResearchPhase): boolean => phase === 'complete' || phase === 'failed'

export function briefOf({ brief }: Ledger): Brief {
  if (!brief) throw new Error('The research has no brief yet.')
  return brief
}

export const ledgerDepth = (ledger: Ledger) => depthOf(briefOf(ledger), ledger.session)

export const tasksOfPass = ({ work, pass }: Ledger): TaskRecord[] =>
  work.filter((entry) => entry.pass === pass && entry.status !== 'dropped')

/** Every quote of every finding and lead, with the id of that. */
export const quotesIn = ({ work }: Ledger): (CitedQuote & { id: string })[] =>
  work
    .flatMap(({ findings, leads = [] }) => [...findings, ...leads])
    .flatMap((finding) => quotesOf<CitedQuote>(finding).map((quote) => ({ ...quote, id: finding.id })))

/** Whether the judge failed on a finding or on the report's text. */
export const hasUnjudged = ({ work, written }: Ledger): boolean =>
  written?.hasUnjudged === true ||
  work.some(({ findings }) => findings.some(({ verdict }) => verdict === 'unjudged'))

export const pendingRecord = (task: ResearchTask, pass: number): TaskRecord => ({
  task,
  pass,
  status: 'pending',
  findings: [],
  gaps: [],
})

export const dropPending = (work: TaskRecord[]): TaskRecord[] =>
  work.map((entry) => (entry.status === 'pending' ? { ...entry, status: 'dropped' } : entry))

/** The summary of the ledger that the workflow needs. Kept small, since it is stored in the history. */
export function statusOf(ledger: Ledger) {
  const { phase, execution, coverage } = ledger.session
  const hasReport = phase === 'reporting' || isFinished(phase)
  const findings = ledger.work.flatMap((entry) => entry.findings)
  const whole =
    hasReport && ledger.coverage ? measureReport(briefOf(ledger), ledger.coverage, findings) : undefined
  return {
    phase,
    pass: ledger.pass,
    round: execution.iteration,
    maxRounds: execution.max_iterations,
    coverage: whole?.percent ?? coverage.current,
    ...(whole && { answered: whole.answered, questions: whole.questions }),
    target: coverage.target,
    hasBrief: ledger.brief !== undefined,
    tasks: tasksOfPass(ledger)
      .filter(({ task }) => task.round === execution.iteration)
      .map(({ task, status }) => ({
        id: task.id,
        status: status as Exclude<TaskRecord['status'], 'dropped'>,
        description: oneLine(task.description, 100),
        dependsOn: task.depends_on,
      })),
  }
}

export type ResearchStatus = ReturnType<typeof statusOf> & { revision: number }

/** Whether two values would be the same JSON, in any order of keys. */
export function sameJson(a: unknown, b: unknown): boolean {
  const sorted = (_: string, value: unknown) =>
    typeof value === 'object' && value !== null && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([x], [y]) => (x < y ? -1 : 1)))
      : value
  return JSON.stringify(a, sorted) === JSON.stringify(b, sorted)
}
