import { condition, patched, rootCause } from '@temporalio/workflow'
import type { EndedTask } from '../../activities/research/rounds.js'
import { messageOf } from '../../domain/errors.js'
import type { TaskAssignment } from '../../domain/research/assignment.js'
import type { ResearchStatus } from '../../domain/research/ledger/index.js'
import { isCapped } from '../../domain/run/budget.js'
import { oneLine } from '../../domain/text.js'
import { repaired } from '../run/repair.js'
import { FAIL_OVER_BUDGET, unlessOverBudget } from './budget.js'
import { noticeGuessedEncodings } from './guessed-encodings.js'
import { judge, judgeFailed } from './judge.js'
import { readSources } from './read-sources.js'
import type { ResearchRun } from './research-run.js'
import type { TaskResult } from './task/input.js'

const MAX_CONCURRENT_TASKS = 24
/** Lower, since each running task can overrun the budget by one call. */
const MAX_CONCURRENT_TASKS_WITH_BUDGET = 8
const RECORD_DELAY_MS = 1000

/** Returns false if the budget ran out before the round was planned. */
export async function planRound(research: ResearchRun): Promise<boolean> {
  const { run, ledgerRef } = research
  const { notes } = research.state
  const corpus = research.input.planOnly ? undefined : research.state.material?.corpus
  notes.push(...run.takeNotes())
  if (notes.length > 0 && !research.hasModel)
    run.notice(
      'With no model, a note only adds a search of the web or an API. To add a question, continue the research.',
    )
  const proposal = research.hasModel
    ? await unlessOverBudget(
        research.continuingAsNew(() =>
          repaired(run, 'plan', (repair) =>
            run
              .anywhere('model: plan the round', FAIL_OVER_BUDGET)
              .proposePlan({ ...ledgerRef, repair, notes, corpus }),
          ),
        ),
      )
    : undefined
  if (research.hasModel && !proposal) return false
  research.update(await run.onHost('write the plan').planTasks({ ...ledgerRef, proposal, notes }))
  research.state.notes = []
  return true
}

/** `tasks` is in priority order. A task whose dependency failed still runs. */
function startableTasks(
  tasks: ResearchStatus['tasks'],
  running: ReadonlySet<string>,
  maxRunning: number,
): string[] {
  const pending = tasks.filter(({ status }) => status === 'pending')
  const pendingIds = new Set(pending.map(({ id }) => id))
  return pending
    .filter(({ id, dependsOn = [] }) => !running.has(id) && !dependsOn.some((other) => pendingIds.has(other)))
    .slice(0, Math.max(0, maxRunning - running.size))
    .map(({ id }) => id)
}

type StoppedTask = EndedTask & Pick<TaskResult, 'wasCut'>

async function runTask(
  { run, state, ledgerRef }: ResearchRun,
  assignment: TaskAssignment,
): Promise<StoppedTask> {
  const { id, description } = assignment.task
  const input = { ...assignment, sources: state.sources, ...state.material, dir: ledgerRef.dir }
  try {
    const { wasCut, guessed } = await run.child<TaskResult>(
      'researchTask',
      id,
      oneLine(`${id}: ${description}`, 120),
      input,
    )
    noticeGuessedEncodings(run, guessed)
    return { id, wasCut }
  } catch (error) {
    return { id, error: oneLine(rootCause(error) ?? messageOf(error), 500) }
  }
}

/**
 * First judges the findings that have no verdict: those that the judge failed on, and those of research with no model or
 * of 0.1.0. Returns false if the budget ran out.
 */
async function measureRound(research: ResearchRun): Promise<boolean> {
  const { run, ledgerRef } = research
  const isJudged = research.hasModel && patched('judge-claims')
  if (isJudged) {
    const { wasCut, failure } = await judge(
      run,
      'judge',
      await run.anywhere('list the unjudged claims').queueLedgerClaims(ledgerRef),
    )
    if (wasCut) return false
    if (failure) run.notice(judgeFailed(research, failure))
  }
  research.update(await run.onHost('measure coverage').measureRound({ ...ledgerRef, isJudged }))
  return true
}

/**
 * Runs the round's tasks and measures coverage. If the history grows long or the budget runs out, waits for
 * the running tasks and leaves the rest pending. Returns false if the budget ran out.
 */
export async function runRound(research: ResearchRun): Promise<boolean> {
  const { run } = research
  const running = new Set<string>()
  const unrecorded: StoppedTask[] = []
  let hasBudget = true

  async function startMore(): Promise<void> {
    const maxRunning = isCapped(run.settings) ? MAX_CONCURRENT_TASKS_WITH_BUDGET : MAX_CONCURRENT_TASKS
    const ids = startableTasks(research.status.tasks, running, maxRunning)
    if (ids.length === 0) return
    for (const assignment of await run
      .anywhere(`assign ${ids.join(', ')}`)
      .assignTasks({ ...research.ledgerRef, ids })) {
      running.add(assignment.task.id)
      void runTask(research, assignment).then((stoppedTask) => unrecorded.push(stoppedTask))
    }
    research.update({}, running)
  }

  await startMore()
  while (running.size > 0) {
    await condition(() => unrecorded.length > 0)
    // Each record rewrites the ledger, and tasks tend to end together.
    const allHaveStopped = () => unrecorded.length === running.size
    const mayWait = research.status.tasks.every(({ id, status }) => status !== 'pending' || running.has(id))
    if (mayWait && !allHaveStopped() && patched('record-tasks-together'))
      await condition(allHaveStopped, RECORD_DELAY_MS)
    const stopped = unrecorded.splice(0)
    const ended = stopped.filter(({ wasCut }) => !wasCut)
    hasBudget &&= ended.length === stopped.length
    const recorded =
      ended.length > 0
        ? await run
            .onHost(`record ${ended.map(({ id }) => id).join(', ')}`)
            .recordTasks({ ...research.ledgerRef, ended })
        : {}
    for (const { id } of stopped) running.delete(id)
    for (const { id, error } of ended) {
      const task = research.status.tasks.find((entry) => entry.id === id)
      if (task) task.status = error === undefined ? 'completed' : 'failed'
      if (error !== undefined) run.notice(`Task ${id} failed, and the research goes on without it: ${error}`)
    }
    research.update(recorded, running)
    if (hasBudget && !run.historyIsLong) await startMore()
  }
  const isOver = research.status.tasks.every(({ status }) => status !== 'pending')
  return (!isOver || (await measureRound(research))) && hasBudget
}

/** The sources are read again, since a refused finding may call for another round. */
export async function reopenForJudge(research: ResearchRun): Promise<void> {
  await readSources(research, research.status.pass)
  research.update(await research.run.onHost('reopen the last round').reopenRound(research.ledgerRef))
}
