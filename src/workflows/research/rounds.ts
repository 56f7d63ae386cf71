import { condition, rootCause } from '@temporalio/workflow'
import type { Ended } from '../../activities/research/rounds.js'
import { messageOf } from '../../domain/errors.js'
import type { Assignment } from '../../domain/research/extraction/assignment.js'
import type { ResearchStatus } from '../../domain/research/ledger/index.js'
import { isCapped } from '../../domain/run/budget.js'
import { oneLine } from '../../domain/text.js'
import { repaired } from '../run/repair.js'
import { ON_BUDGET, unlessOverBudget } from './budget.js'
import { noticeGuessedEncodings } from './guessed-encodings.js'
import type { ResearchRun } from './research-run.js'
import type { TaskResult } from './task/index.js'

const MAX_CONCURRENT = 24
/** Each task at work may overrun a cap by one call. */
const MAX_CONCURRENT_UNDER_CAP = 8

/** False where the budget allows no plan. */
export async function planRound(study: ResearchRun): Promise<boolean> {
  const { run, at } = study
  const { notes } = study.state
  notes.push(...run.takeNotes())
  if (notes.length > 0 && !study.hasModel)
    run.notice(
      'With no model, a note only adds a search of the web or an API. To add a question, continue the research.',
    )
  const proposal = study.hasModel
    ? await unlessOverBudget(
        study.continuingAsNew(() =>
          repaired(run, 'plan', (repair) =>
            run.anywhere('model: plan the round', ON_BUDGET).proposePlan({ ...at, repair, notes }),
          ),
        ),
      )
    : undefined
  if (study.hasModel && !proposal) return false
  study.update(await run.onHost('write the plan').planTasks({ ...at, proposal, notes }))
  study.state.notes = []
  return true
}

/** The tasks are in priority order. One whose dependency failed still runs, with what there is. */
function startable(tasks: ResearchStatus['tasks'], running: ReadonlySet<string>, most: number): string[] {
  const pending = tasks.filter(({ status }) => status === 'pending')
  const unended = new Set(pending.map(({ id }) => id))
  return pending
    .filter(({ id, dependsOn = [] }) => !running.has(id) && !dependsOn.some((other) => unended.has(other)))
    .slice(0, Math.max(0, most - running.size))
    .map(({ id }) => id)
}

type Stopped = Ended & Pick<TaskResult, 'wasCut'>

async function perform({ run, state }: ResearchRun, assignment: Assignment): Promise<Stopped> {
  const { id, description } = assignment.task
  const input = { ...assignment, sources: state.sources, ...state.material }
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
 * Runs the round's tasks and measures it. When history grows long it only drains, and leaves the rest pending.
 * So it does when the budget cuts a task short, and then gives false.
 */
export async function carryOutRound(study: ResearchRun): Promise<boolean> {
  const { run, state } = study
  const running = new Set<string>()
  const unrecorded: Stopped[] = []
  let hasBudget = true

  async function startMore(): Promise<void> {
    const most = isCapped(run.settings) ? MAX_CONCURRENT_UNDER_CAP : MAX_CONCURRENT
    const ids = startable(state.standing.tasks, running, most)
    if (ids.length === 0) return
    for (const assignment of await run
      .anywhere(`assign ${ids.join(', ')}`)
      .assignTasks({ ...study.at, ids })) {
      running.add(assignment.task.id)
      void perform(study, assignment).then((end) => unrecorded.push(end))
    }
    study.update({}, running)
  }

  await startMore()
  while (running.size > 0) {
    await condition(() => unrecorded.length > 0)
    const stopped = unrecorded.splice(0)
    const ended = stopped.filter(({ wasCut }) => !wasCut)
    hasBudget &&= ended.length === stopped.length
    const recorded =
      ended.length > 0
        ? await run
            .onHost(`record ${ended.map(({ id }) => id).join(', ')}`)
            .recordTasks({ ...study.at, ended })
        : {}
    for (const { id } of stopped) running.delete(id)
    for (const { id, error } of ended) {
      const task = state.standing.tasks.find((each) => each.id === id)
      if (task) task.status = error === undefined ? 'completed' : 'failed'
      if (error !== undefined) run.notice(`Task ${id} failed, and the research goes on without it: ${error}`)
    }
    study.update(recorded, running)
    if (hasBudget && !run.historyIsLong) await startMore()
  }
  if (state.standing.tasks.every(({ status }) => status !== 'pending'))
    study.update(await run.onHost('measure coverage').measureRound(study.at))
  return hasBudget
}
