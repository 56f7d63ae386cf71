/** A lock between the processes of one machine. It is released the moment that its holder dies. */
import { setTimeout as sleep } from 'node:timers/promises'
import { registeredPids, markHeld, findSuspended } from './presence.js'
import type { Env } from '../secrets.js'

const SUSPENDED_CHECK_MS = 1000

interface WaitOptions {
  signal?: AbortSignal
  /** Called about once a second while the holder is suspended. It may throw, to give up. */
  onSuspended: (pid: number) => void
}

/** Waits for the lock, and returns a function that releases it. A suspended holder keeps the lock. */
export async function acquireProcessLock(env: Env, name: string, options: WaitOptions): Promise<() => void> {
  for (let checkedAt = Date.now(); ;) {
    // Each process marks the lock before it checks for others, so in a race at least one backs off.
    const release = await markHeld(env, name)
    const holders = await registeredPids(env, name).catch((error: unknown) => {
      release()
      throw error
    })
    if (holders.length <= 1) return release
    release()
    if (Date.now() - checkedAt > SUSPENDED_CHECK_MS) {
      checkedAt = Date.now()
      const suspended = await findSuspended(holders)
      if (suspended !== undefined) options.onSuspended(suspended)
    }
    await sleep(10 + Math.random() * 60, undefined, { signal: options.signal })
  }
}

export const suspendedMessage = (pid: number, role: string): string =>
  `Process ${pid} ${role}, and is suspended. Wake it with \`fg\` or \`kill -CONT ${pid}\`, or end it with \`kill -KILL ${pid}\`.`
