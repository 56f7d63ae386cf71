/** Turns between the processes of one machine. A turn lapses the moment its holder dies. */
import { setTimeout as sleep } from 'node:timers/promises'
import { registeredPids, markHeld, suspendedAmong } from './presence.js'
import type { Env } from '../secrets.js'

const LOOK_FOR_SLEEPER_MS = 1000

interface Patience {
  signal?: AbortSignal
  /** Called about once a second while the holder is suspended. It may throw, to give up. */
  onSuspended: (pid: number) => void
}

/** Waits until no other process has the turn, and gives the function that ends it. A suspended holder keeps its turn. */
export async function acquireProcessLock(env: Env, name: string, patience: Patience): Promise<() => void> {
  for (let lookedAt = Date.now(); ;) {
    // Each shows itself before it looks for others, so of two that race at least one steps back.
    const withdraw = await markHeld(env, name)
    const present = await registeredPids(env, name).catch((error: unknown) => {
      withdraw()
      throw error
    })
    if (present.length <= 1) return withdraw
    withdraw()
    if (Date.now() - lookedAt > LOOK_FOR_SLEEPER_MS) {
      lookedAt = Date.now()
      const sleeper = await suspendedAmong(present)
      if (sleeper !== undefined) patience.onSuspended(sleeper)
    }
    await sleep(10 + Math.random() * 60, undefined, { signal: patience.signal })
  }
}

export const wakeOrEnd = (pid: number, role: string): string =>
  `Process ${pid} ${role}, and is suspended. Wake it with \`fg\` or \`kill -CONT ${pid}\`, or end it with \`kill -KILL ${pid}\`.`
