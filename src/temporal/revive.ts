import { setTimeout as sleep } from 'node:timers/promises'
import type { Env } from '../adapters/secrets.js'
import { messageOf } from '../domain/errors.js'
import { ensureEmbeddedServer } from './embedded.js'
import { serverFolder } from './home.js'
import { hasCrashed } from './record.js'

const LOOK_EVERY_MS = 500

/** Starts the embedded server again whenever it dies, since nobody may be there to. Gives the function that ends this. */
export function reviveOnCrash(env: Env, say: (line: string) => void): () => Promise<void> {
  const done = new AbortController()
  async function watch(): Promise<void> {
    for (;;) {
      await sleep(LOOK_EVERY_MS, undefined, { ref: false, signal: done.signal })
      if (!(await hasCrashed(serverFolder(env)))) continue
      say('The embedded Temporal server has died. Starting it again; nothing is lost.')
      await ensureEmbeddedServer(env, () => undefined)
    }
  }
  const watching = watch().catch((error: unknown) => {
    if (!done.signal.aborted) say(messageOf(error))
  })
  return () => {
    done.abort()
    return watching
  }
}
