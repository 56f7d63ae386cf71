import { condition } from '@temporalio/workflow'
import { DEFAULT_PARALLEL } from '../../domain/project/input.js'
import { restoredNotice } from '../../domain/project/session/summary.js'
import type { ProjectDeps } from './session-agent.js'

export interface Limits {
  /** The only sessions that may start. */
  only?: string[]
  /** How many more sessions may start. Unlimited if absent. */
  allowance?: number
}

export interface Sessions {
  create(key: string): { run(): Promise<void>; cleanUp(): Promise<void> }
  /** Whether to stop starting sessions for a continue-as-new that one which waits for a person would hold up. */
  drainsWhileWaiting: boolean
}

/** Starts the ready sessions whenever one ends. Returns once nothing can start, or the history is long. */
export async function schedule(
  { run, root, progress, input }: ProjectDeps,
  limits: Limits,
  sessions: Sessions,
): Promise<'finished' | 'history is long'> {
  const running = new Map<string, Promise<void>>()
  const cleanups: Promise<void>[] = []
  function start(key: string): void {
    const session = sessions.create(key)
    const ended = session.run().then(() => void running.delete(key))
    running.set(key, ended)
    // Cleanup runs in the background. Only a cancel rejects it, and that ends the run anyway.
    cleanups.push(ended.then(() => session.cleanUp()).catch(() => undefined))
  }
  // Children do not survive continue-as-new, so all sessions must end first. One that waits for a person may not.
  const mayDrain = () =>
    sessions.drainsWhileWaiting ||
    run.historyIsNearlyFull ||
    ![...running.keys()].some((key) => run.waitsFor(key))

  for (let isDraining = false; ; isDraining = run.historyIsLong && mayDrain()) {
    const busy = [...running.keys()]
    const free = (input.parallel ?? DEFAULT_PARALLEL) - busy.length
    const slots = isDraining ? 0 : Math.min(free, limits.allowance ?? free)
    const { keys, view, restored } = await run
      .onHost('start what is ready')
      .startSessions({ root, running: busy, room: slots, only: limits.only })
    progress.show(view)
    if (restored) run.notice(restoredNotice(restored))
    if (limits.allowance !== undefined) limits.allowance -= keys.length
    keys.forEach(start)

    if (busy.length + keys.length === 0) {
      await Promise.all(cleanups)
      return isDraining ? 'history is long' : 'finished'
    }
    if (busy.every((key) => running.has(key)))
      await Promise.race([...running.values(), ...(isDraining ? [condition(() => !mayDrain())] : [])])
  }
}
