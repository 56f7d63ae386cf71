/**
 * The ledger's transitions within a pass: plan a round, record its tasks, measure coverage, build the
 * report's input.
 */
import { oneLine } from '../../text.js'
import { markExhausted, measureCoverage, percentByScope, unchosenItems, type Coverage } from '../coverage.js'
import type { ReportInput } from '../report/input.js'
import { briefOf, ledgerDepth, pendingRecord, tasksOfPass, type Ledger, type TaskRecord } from './index.js'
import type { RoundContext } from '../planning/open-questions.js'
import { renderPlan } from '../planning/plan-json.js'
import { scopeChangesIn } from '../brief/from-rules.js'
import { inPhase, withCoverage, withEndedTasks, withPlan, type ResearchPhase } from './session-json.js'
import type { ResearchTask } from '../task.js'

export const withPhase = (ledger: Ledger, phase: ResearchPhase, now: string): Ledger => ({
  ...ledger,
  session: inPhase(ledger.session, phase, now),
})

function measure(ledger: Ledger, round: number): Coverage {
  const findings = tasksOfPass(ledger).flatMap((work) => work.findings)
  // Items outside a continuation keep their coverage, so the current value still has the last pass's.
  return measureCoverage({
    brief: briefOf(ledger),
    depth: ledgerDepth(ledger),
    round,
    findings,
    earlier: ledger.coverage,
    standing: ledger.work.flatMap((work) => work.findings),
  })
}

/** Makes the ledger ready for round 1 of its brief. */
export function beforeFirstRound(ledger: Ledger, now: string): Ledger {
  const coverage = measure(ledger, 0)
  return withPhase(
    { ...ledger, coverage, session: withCoverage(ledger.session, coverage, now) },
    'planning',
    now,
  )
}

export function roundContextOf(ledger: Ledger): RoundContext {
  const { sources, coverage, work } = ledger
  return {
    brief: briefOf(ledger),
    depth: ledgerDepth(ledger),
    round: (coverage?.iteration ?? 0) + 1,
    sources,
    coverage,
    earlier: tasksOfPass(ledger).map(({ task }) => task),
    work,
    usedIds: work.map(({ task }) => task.id),
  }
}

/**
 * With no model to read notes, each becomes a search query of the task for the item it names, or of the
 * first task.
 */
export function withNotesAsQueries(
  notes: string[],
  tasks: ResearchTask[],
  { brief }: RoundContext,
): ResearchTask[] {
  const taskFor = (note: string) =>
    tasks.find((task) => task.scope_item_id === scopeChangesIn(note, brief)[0]?.id) ?? tasks[0]
  return tasks.map((task) => {
    const queries = notes.filter((note) => taskFor(note) === task).map((note) => oneLine(note, 400))
    return { ...task, search_queries: [...queries, ...task.search_queries] }
  })
}

/** No tasks means that nothing new is left to try, which ends the rounds. */
export function withRound(ledger: Ledger, tasks: ResearchTask[], now: string): Ledger {
  if (tasks.length === 0)
    return withPhase(
      { ...ledger, coverage: ledger.coverage && markExhausted(ledger.coverage) },
      'aggregation',
      now,
    )
  const { brief, depth, round } = roundContextOf(ledger)
  const planned = { brief, depth, round, tasks }
  const session = withPlan(ledger.session, planned, now)
  return {
    ...ledger,
    // There is no coverage by item until the very first round has been measured.
    session:
      ledger.rounds.length > 0 ? session : { ...session, coverage: { ...session.coverage, by_scope: {} } },
    plan: renderPlan({ ...planned, sessionId: session.id, now }),
    work: [...ledger.work, ...tasks.map((task) => pendingRecord(task, ledger.pass))],
  }
}

export type FinishedTask = Omit<TaskRecord, 'task' | 'pass'>

export function withFinishedTasks(ledger: Ledger, ended: Map<string, FinishedTask>, now: string): Ledger {
  const idsOf = (status: TaskRecord['status']) =>
    [...ended].filter(([, outcome]) => outcome.status === status).map(([id]) => id)
  const session = withEndedTasks(
    ledger.session,
    { completed: idsOf('completed'), failed: idsOf('failed') },
    now,
  )
  const work = ledger.work.map((entry) => ({ ...entry, ...ended.get(entry.task.id) }))
  const allEnded = work.every(({ status }) => status !== 'pending')
  return withPhase({ ...ledger, session, work }, allEnded ? 'questions_review' : 'execution', now)
}

export function withMeasuredRound(ledger: Ledger, now: string): Ledger {
  const { pass, rounds, session } = ledger
  const round = session.execution.iteration
  const coverage = measure(ledger, round)
  const roundCoverage = {
    pass,
    round,
    overall: coverage.overall_coverage,
    by_scope: percentByScope(coverage),
  }
  return withPhase(
    {
      ...ledger,
      coverage,
      // A round is measured again once its unjudged findings have their verdicts.
      rounds: [...rounds.filter((other) => other.pass !== pass || other.round !== round), roundCoverage],
      session: withCoverage(session, coverage, now),
    },
    coverage.decision === 'continue' ? 'planning' : 'aggregation',
    now,
  )
}

export function reportInputOf(ledger: Ledger, extractive: boolean): ReportInput {
  const { coverage = measure(ledger, 0), rounds, additionalContext, sourceGaps } = ledger
  const brief = briefOf(ledger)
  const work = ledger.work.filter(({ task }) => brief.scope_items.some(({ id }) => id === task.scope_item_id))
  const gaps = [...sourceGaps, ...work.flatMap((entry) => entry.gaps)]
  return {
    brief,
    depth: ledgerDepth(ledger),
    extractive,
    findings: work.flatMap((entry) => entry.findings),
    gaps: [...new Map(gaps.map((gap) => [JSON.stringify(gap), gap])).values()],
    coverage,
    rounds,
    unchosen: unchosenItems(brief, coverage).map(({ id }) => id),
    additionalContext,
    refused: work.flatMap(({ refused = [] }) => refused).length,
    written: ledger.written,
  }
}

/**
 * The first error, if failures kept every task from reading a source. A search that finds nothing is not a
 * failure.
 */
export function whyAllTasksFailed(ledger: Ledger, hadDocuments: boolean): string | undefined {
  const work = tasksOfPass(ledger)
  const causeIn = ({ gaps }: TaskRecord) => gaps.find(({ kind }) => kind === 'failed')?.reason
  const wasBlocked = (entry: TaskRecord) =>
    entry.status === 'failed' ||
    (!hadDocuments && causeIn(entry) !== undefined && entry.gaps.every(({ kind }) => kind !== 'empty'))
  const [first] = work
  return first && work.every((entry) => entry.findings.length === 0 && wasBlocked(entry))
    ? causeIn(first)
    : undefined
}
