import { DEFAULT_PARALLEL, type ProjectInput } from '../../domain/project/input.js'
import type { SessionProgress } from '../../domain/project/progress.js'
import type { Outcome } from '../../domain/run/memo.js'
import { excerpt } from '../../domain/text.js'
import { failure } from '../run/lifecycle.js'
import { updateMemo } from '../run/memo.js'
import type { RootRun } from '../run/root-run.js'
import { ProjectProgressWriter } from './progress.js'
import { SessionRunner, type SessionDeps } from './session.js'

const MAX_NOTES = 10

/** The state passed to continue-as-new. Finished work is recorded in the plan and the store. */
export interface RunningState {
  /** The only sessions that may start. */
  only?: string[]
  /** How many more sessions may start. Unlimited if absent. */
  allowance?: number
  sessions: SessionProgress[]
  notes: string[]
}

function mutex(): SessionDeps['withMergeLock'] {
  let last: Promise<unknown> = Promise.resolve()
  return (work) => {
    const result = last.then(work)
    last = result.catch(() => undefined)
    return result
  }
}

/** Starts the ready sessions whenever one ends. Returns once nothing can start, or the history is long. */
async function schedule(deps: SessionDeps, state: RunningState): Promise<'finished' | 'history is long'> {
  const { run, root, progress, input } = deps
  const running = new Map<string, Promise<void>>()
  const cleanups: Promise<void>[] = []
  function start(key: string): void {
    const session = new SessionRunner(deps, key)
    const ended = session.run().then(() => void running.delete(key))
    running.set(key, ended)
    // Cleanup runs in the background. Only a cancel rejects it, and that ends the run anyway.
    cleanups.push(ended.then(() => session.cleanUp()).catch(() => undefined))
  }

  for (let isDraining = false; ; isDraining ||= run.historyIsLong) {
    const busy = [...running.keys()]
    const free = (input.parallel ?? DEFAULT_PARALLEL) - busy.length
    const slots = isDraining ? 0 : Math.min(free, state.allowance ?? free)
    const { keys, view } = await run
      .onHost('start what is ready')
      .startSessions({ root, running: busy, room: slots, only: state.only })
    progress.show(view)
    if (state.allowance !== undefined) state.allowance -= keys.length
    keys.forEach(start)

    if (busy.length + keys.length === 0) {
      await Promise.all(cleanups)
      return isDraining ? 'history is long' : 'finished'
    }
    if (busy.every((key) => running.has(key))) await Promise.race(running.values())
  }
}

/** Runs every session that can run, and returns a summary of the plan. */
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
  const deps = { run, root, input, progress, unreadNotes, withMergeLock: mutex() }
  if ((await progress.syncRowsDuring(schedule(deps, state))) === 'history is long') return continueAsNew()

  const isWhole = state.allowance === undefined && state.only === undefined
  const { view, message, failed } = await run.onHost('summarize the project').closeProject({ root, isWhole })
  progress.show(view)
  if (failed) throw failure(message)
  return { status: 'complete', response: message }
}
