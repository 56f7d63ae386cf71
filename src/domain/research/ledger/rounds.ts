/** How a pass moves the ledger on: plan, ended tasks, coverage, dossier. */
import { oneLine } from '../../text.js'
import { exhausted, measureCoverage, percentByScope, unchosenItems, type Coverage } from '../coverage.js'
import type { ReportInput } from '../report/input.js'
import { briefOf, depthIn, pendingWork, workOfPass, type Ledger, type Work } from './index.js'
import type { Planning } from '../planning/open-questions.js'
import { renderPlan } from '../planning/plan-json.js'
import { changesIn } from '../brief/from-rules.js'
import { inPhase, withCoverage, withEndedTasks, withPlan, type Phase } from './session-json.js'
import type { ResearchTask } from '../task.js'

export const atPhase = (ledger: Ledger, phase: Phase, now: string): Ledger => ({
  ...ledger,
  session: inPhase(ledger.session, phase, now),
})

function measure(ledger: Ledger, round: number): Coverage {
  const findings = workOfPass(ledger).flatMap((work) => work.findings)
  // Items outside a continuation keep their coverage, so the latest holds what the last pass left.
  return measureCoverage({
    brief: briefOf(ledger),
    depth: depthIn(ledger),
    round,
    findings,
    earlier: ledger.coverage,
  })
}

/** Makes the ledger ready for round 1 of its brief. */
export function beforeFirstRound(ledger: Ledger, now: string): Ledger {
  const coverage = measure(ledger, 0)
  return atPhase(
    { ...ledger, coverage, session: withCoverage(ledger.session, coverage, now) },
    'planning',
    now,
  )
}

export function planningOf(ledger: Ledger): Planning {
  const { sources, coverage, work } = ledger
  return {
    brief: briefOf(ledger),
    depth: depthIn(ledger),
    round: (coverage?.iteration ?? 0) + 1,
    sources,
    coverage,
    earlier: workOfPass(ledger).map(({ task }) => task),
    usedIds: work.map(({ task }) => task.id),
  }
}

/** With no model to read a note, it becomes a search: of the item that it names, or else of the first task. */
export function searchingFor(notes: string[], tasks: ResearchTask[], { brief }: Planning): ResearchTask[] {
  const taskFor = (note: string) =>
    tasks.find((task) => task.scope_item_id === changesIn(note, brief)[0]?.id) ?? tasks[0]
  return tasks.map((task) => {
    const own = notes.filter((note) => taskFor(note) === task).map((note) => oneLine(note, 400))
    return { ...task, search_queries: [...own, ...task.search_queries] }
  })
}

/** No tasks means that nothing new is left to try, which ends the rounds. */
export function withRound(ledger: Ledger, tasks: ResearchTask[], now: string): Ledger {
  if (tasks.length === 0)
    return atPhase({ ...ledger, coverage: ledger.coverage && exhausted(ledger.coverage) }, 'aggregation', now)
  const { brief, depth, round } = planningOf(ledger)
  const planned = { brief, depth, round, tasks }
  const session = withPlan(ledger.session, planned, now)
  return {
    ...ledger,
    // Nothing is measured before the first round of all.
    session:
      ledger.rounds.length > 0 ? session : { ...session, coverage: { ...session.coverage, by_scope: {} } },
    plan: renderPlan({ ...planned, sessionId: session.id, now }),
    work: [...ledger.work, ...tasks.map((task) => pendingWork(task, ledger.pass))],
  }
}

export type TaskEnd = Omit<Work, 'task' | 'pass'>

export function withEnded(ledger: Ledger, ended: Map<string, TaskEnd>, now: string): Ledger {
  const idsOf = (status: Work['status']) =>
    [...ended].filter(([, end]) => end.status === status).map(([id]) => id)
  const session = withEndedTasks(
    ledger.session,
    { completed: idsOf('completed'), failed: idsOf('failed') },
    now,
  )
  const work = ledger.work.map((each) => ({ ...each, ...ended.get(each.task.id) }))
  const isDrained = work.every(({ status }) => status !== 'pending')
  return atPhase({ ...ledger, session, work }, isDrained ? 'questions_review' : 'execution', now)
}

export function measured(ledger: Ledger, now: string): Ledger {
  const { pass, rounds, session } = ledger
  const round = session.execution.iteration
  const coverage = measure(ledger, round)
  const mark = { pass, round, overall: coverage.overall_coverage, by_scope: percentByScope(coverage) }
  return atPhase(
    { ...ledger, coverage, rounds: [...rounds, mark], session: withCoverage(session, coverage, now) },
    coverage.decision === 'continue' ? 'planning' : 'aggregation',
    now,
  )
}

export function dossierOf(ledger: Ledger, extractive: boolean): ReportInput {
  const { coverage = measure(ledger, 0), rounds, additionalContext, sourceGaps } = ledger
  const brief = briefOf(ledger)
  const work = ledger.work.filter(({ task }) => brief.scope_items.some(({ id }) => id === task.scope_item_id))
  const gaps = [...sourceGaps, ...work.flatMap((each) => each.gaps)]
  return {
    brief,
    depth: depthIn(ledger),
    extractive,
    findings: work.flatMap((each) => each.findings),
    gaps: [...new Map(gaps.map((gap) => [JSON.stringify(gap), gap])).values()],
    coverage,
    rounds,
    unchosen: unchosenItems(brief, coverage).map(({ id }) => id),
    additionalContext,
  }
}

/** Why this pass could look nowhere, if so. Looking and finding nothing is a result, not a breakdown. */
export function breakdownOf(ledger: Ledger, hadDocuments: boolean): string | undefined {
  const work = workOfPass(ledger)
  const causeIn = ({ gaps }: Work) => gaps.find(({ kind }) => kind === 'failed')?.reason
  const wasBlocked = (each: Work) =>
    each.status === 'failed' ||
    (!hadDocuments && causeIn(each) !== undefined && each.gaps.every(({ kind }) => kind !== 'empty'))
  const [first] = work
  return first && work.every((each) => each.findings.length === 0 && wasBlocked(each))
    ? causeIn(first)
    : undefined
}
