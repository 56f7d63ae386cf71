import { randomUUID } from 'node:crypto'
import { mkdir, readdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { StepError } from '../../domain/errors.js'
import { keyedLimit } from '../keyed-limit.js'
import type { Env } from '../secrets.js'
import { acquireProcessLock, wakeOrEnd } from '../ipc/process-lock.js'

const withinProcess = keyedLimit()

function onSuspended(pid: number): never {
  throw new StepError('suspended', wakeOrEnd(pid, "holds a lock on the workspace's checkpoints"), {})
}

/** `work` gets an empty folder, which goes with the lock. So do the files that a dead holder left in its own. */
export function withLock<T>(env: Env, lock: string, work: (scratch: string) => Promise<T>): Promise<T> {
  return withinProcess(lock, async () => {
    const release = await acquireProcessLock(env, lock, { onSuspended })
    const scratch = join(lock, randomUUID())
    try {
      await mkdir(lock, { recursive: true })
      for (const left of await readdir(lock)) await discard(join(lock, left))
      await mkdir(scratch)
      return await work(scratch)
    } finally {
      await discard(scratch).finally(release)
    }
  })
}

// A dead holder's git may still be writing there. What cannot go now goes with a later lock.
const discard = (scratch: string): Promise<void> =>
  rm(scratch, { recursive: true, force: true }).catch(() => undefined)
