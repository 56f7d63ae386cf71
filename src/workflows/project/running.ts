import { DEFAULT_PARALLEL, type ProjectInput } from '../../domain/project/input.js'
import type { SessionProgress } from '../../domain/project/progress.js'
import type { Outcome } from '../../domain/run/memo.js'
import { excerpt } from '../../domain/text.js'
import { failure } from '../run/lifecycle.js'
import { updateMemo } from '../run/memo.js'
import type { RootRun } from '../run/root-run.js'
import { ProjectProgressWriter } from './progress.js'
import { Session, type SessionDeps } from './session.js'

const MAX_NOTES = 10

/** All that outlasts a history. What has been done is in the plan and the store. */
export interface Running {
  /** The only sessions that may start. */
  only?: string[]
  /** How many more may start. */
  allowance?: number
  sessions: SessionProgress[]
  notes: string[]
}

function mutex(): SessionDeps['oneAtATime'] {
  let last: Promise<unknown> = Promise.resolve()
  return (work) => {
    const result = last.then(work)
    last = result.catch(() => undefined)
    return result
  }
}

/** Starts what is ready whenever a session ends. Stops once nothing can start, or history is long. */
async function schedule(crew: SessionDeps, state: Running): Promise<'finished' | 'history is long'> {
  const { run, root, board, input } = crew
  const running = new Map<string, Promise<void>>()
  const tidying: Promise<void>[] = []
  function start(key: string): void {
    const session = new Session(crew, key)
    const ended = session.carryOut().then(() => void running.delete(key))
    running.set(key, ended)
    // No other session waits for this. Only a cancel rejects it, and that ends the run by itself.
    tidying.push(ended.then(() => session.tidy()).catch(() => undefined))
  }

  for (let isDraining = false; ; isDraining ||= run.historyIsLong) {
    const busy = [...running.keys()]
    const free = (input.parallel ?? DEFAULT_PARALLEL) - busy.length
    const room = isDraining ? 0 : Math.min(free, state.allowance ?? free)
    const { keys, view } = await run
      .onHost('start what is ready')
      .startSessions({ root, running: busy, room, only: state.only })
    board.show(view)
    if (state.allowance !== undefined) state.allowance -= keys.length
    keys.forEach(start)

    if (busy.length + keys.length === 0) {
      await Promise.all(tidying)
      return isDraining ? 'history is long' : 'finished'
    }
    if (busy.every((key) => running.has(key))) await Promise.race(running.values())
  }
}

/** Runs all the sessions that can be run, and says how the plan stands then. */
export async function runSessions(
  run: RootRun,
  {
    root,
    input,
    state,
    continueAsNew,
  }: { root: string; input: ProjectInput; state: Running; continueAsNew: () => Promise<never> },
): Promise<Outcome> {
  updateMemo({ phase: 'executing' })
  const board = new ProjectProgressWriter(run, root, state.sessions)
  const notesBeyond = (read: string[]) => {
    state.notes = [...state.notes, ...run.takeNotes().map((note) => excerpt(note, 8000))].slice(-MAX_NOTES)
    return state.notes.filter((note) => !read.includes(note))
  }
  const crew = { run, root, input, board, notesBeyond, oneAtATime: mutex() }
  if ((await board.during(schedule(crew, state))) === 'history is long') return continueAsNew()

  const isWhole = state.allowance === undefined && state.only === undefined
  const { view, message, failed } = await run.onHost('sum up').closeProject({ root, isWhole })
  board.show(view)
  if (failed) throw failure(message)
  return { status: 'complete', response: message }
}
