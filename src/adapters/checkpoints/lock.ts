import { randomUUID } from 'node:crypto'
import { mkdirSync, readdirSync, rmdirSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { StepError } from '../../domain/errors.js'
import { keyedLimit } from '../keyed-limit.js'
import type { Env } from '../secrets.js'
import { registeredPids } from '../ipc/presence.js'
import { acquireProcessLock, suspendedMessage } from '../ipc/process-lock.js'

const withinProcess = keyedLimit()

function onSuspended(pid: number): never {
  throw new StepError('suspended', suspendedMessage(pid, "holds a lock on the workspace's checkpoints"), {})
}

/** Locks across processes. `work` gets an empty scratch folder, which is removed afterwards, as are those of dead holders. */
export function withLock<T>(env: Env, lock: string, work: (scratch: string) => Promise<T>): Promise<T> {
  return withinProcess(lock, async () => {
    const release = await acquireProcessLock(env, lock, { onSuspended })
    const scratch = join(lock, randomUUID())
    try {
      mkdirSync(lock, { recursive: true })
      for (const left of readdirSync(lock)) await discard(join(lock, left))
      mkdirSync(scratch)
      return await work(scratch)
    } finally {
      await discard(scratch).finally(release)
    }
  })
}

export const isLocked = async (env: Env, lock: string): Promise<boolean> =>
  (await registeredPids(env, lock)).length > 0

async function discard(scratch: string): Promise<void> {
  try {
    rmdirSync(scratch)
  } catch {
    // A dead holder's git may still be writing there. The next holder removes what is left.
    await rm(scratch, { recursive: true, force: true }).catch(() => undefined)
  }
}
