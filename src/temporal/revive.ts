import { setTimeout as sleep } from 'node:timers/promises'
import type { Env } from '../adapters/secrets.js'
import { messageOf } from '../domain/errors.js'
import { ensureEmbeddedServer } from './embedded.js'
import { serverFolder } from './home.js'
import { hasCrashed } from './record.js'

const POLL_INTERVAL_MS = 500

/** Restarts the embedded server whenever it dies, for unattended runs. Returns a function that stops watching. */
export function reviveOnCrash(env: Env, print: (line: string) => void): () => Promise<void> {
  const done = new AbortController()
  async function watch(): Promise<void> {
    for (;;) {
      await sleep(POLL_INTERVAL_MS, undefined, { ref: false, signal: done.signal })
      if (!(await hasCrashed(serverFolder(env)))) continue
      print('The embedded Temporal server has died. Starting it again; nothing is lost.')
      await ensureEmbeddedServer(env, () => undefined)
    }
  }
  const watching = watch().catch((error: unknown) => {
    if (!done.signal.aborted) print(messageOf(error))
  })
  return () => {
    done.abort()
    return watching
  }
}
