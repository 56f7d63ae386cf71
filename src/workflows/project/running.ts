import { patched } from '@temporalio/workflow'
import { DEFAULT_PARALLEL, type ProjectInput } from '../../domain/project/input.js'
import type { SessionProgress } from '../../domain/project/progress.js'
import { goesOn, PROJECT_CHECK } from '../../domain/project/session/checks.js'
import type { Outcome } from '../../domain/run/memo.js'
import { excerpt } from '../../domain/text.js'
import { failure } from '../run/lifecycle.js'
import { updateMemo } from '../run/memo.js'
import type { RootRun } from '../run/root-run.js'
import { MergeQueue } from './merge-queue.js'
import { ProjectProgressWriter } from './progress.js'
import { releasedSessions } from './released/session.js'
import { schedule, type Limits } from './schedule.js'
import { SessionRunner, type SessionDeps } from './session.js'

const MAX_NOTES = 10
const MAX_REPAIR_ROUNDS = 2

/** The state passed to continue-as-new. Finished work is recorded in the plan and the store. */
export interface RunningState extends Limits {
  sessions: SessionProgress[]
  notes: string[]
  /** Whether landings must pass the project's check. Absent until that has been tried. */
  projectGates?: boolean
}

const STOPPED: Outcome = {
  status: 'interrupted',
  response: '',
  interrupted: { reason: 'rejected', message: "The project's check fails, and no session was started." },
}

/** Runs the project's check before any work. Returns false if it fails, and the user chooses to stop. */
async function mayBegin({ run, root, input, state }: SessionDeps): Promise<boolean> {
  const { notices, question } = await run
    .onHost('check the project')
    .startProject({ root, commit: input.commit })
  for (const notice of notices) run.notice(notice)
  state.projectGates = question === undefined
  if (!question) return true
  run.notice("The project's check fails before any work.")
  return goesOn(await run.ask(PROJECT_CHECK, [question]))
}

/** Runs all checks on the final tree, and sends back the sessions that broke one. */
async function checkAndRepair(deps: SessionDeps): Promise<void> {
  const { run, root, input } = deps
  const parallel = input.parallel ?? DEFAULT_PARALLEL
  const sentBack = new Set<string>()
  for (let round = 1; ; round++) {
    const { repairs } = await run
      .onHost('run every check on the result')
      .checkProject({ root, round, parallel })
    deps.progress.failing = repairs.flatMap(({ mends }) => mends)
    const due = repairs.filter(({ key, mends }) => !sentBack.has(String([key, ...mends])))
    if (due.length === 0 || round > MAX_REPAIR_ROUNDS) return
    for (const repair of due) {
      sentBack.add(String([repair.key, ...repair.mends]))
      const session = new SessionRunner(deps, repair.key, { ...repair, round })
      await session.run()
      await session.cleanUp()
    }
  }
}

/** Runs every session that can run, checks the result, and returns a summary of the plan. */
export async function runSessions(
  run: RootRun,
  {
    root,
    input,
    state,
    continueAsNew,
  }: { root: string; input: ProjectInput; state: RunningState; continueAsNew: () => Promise<never> },
): Promise<Outcome> {
  updateMemo({ phase: 'executing' })
  const progress = new ProjectProgressWriter(run, root, state.sessions)
  const unreadNotes = (read: string[]) => {
    state.notes = [...state.notes, ...run.takeNotes().map((note) => excerpt(note, 8000))].slice(-MAX_NOTES)
    return state.notes.filter((note) => !read.includes(note))
  }
  const deps = { run, root, input, progress, unreadNotes, state, queue: new MergeQueue() }

  const hasQueue = patched('merge-queue')
  if (hasQueue && state.projectGates === undefined && !(await mayBegin(deps))) return STOPPED
  const sessions = hasQueue
    ? { create: (key: string) => new SessionRunner(deps, key), drainsWhileWaiting: false }
    : releasedSessions(deps)
  if ((await progress.syncRowsDuring(schedule(deps, state, sessions))) === 'history is long')
    return continueAsNew()
  if (patched('final-checks')) await checkAndRepair(deps)

  const isWhole = state.allowance === undefined && state.only === undefined
  const {
    view,
    message,
    failed,
    changed = [],
  } = await run.onHost('summarize the project').closeProject({ root, isWhole })
  for (const outcome of changed) progress.end(outcome)
  progress.failing = []
  progress.show(view)
  if (failed) throw failure(message)
  return { status: 'complete', response: message }
}
