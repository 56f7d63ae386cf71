import type { Env } from '../../adapters/secrets.js'
import { liveServices } from '../../adapters/services.js'
import { homeStore } from '../../adapters/store/store.js'
import { connect, stopEmbeddedServer } from '../../temporal/index.js'
import { startTimeOf } from '../../temporal/process.js'
import { uiAnswers } from '../../temporal/ui.js'
import { pauseDetached, pauseDetachedOnEmbedded } from '../workers/detached.js'

/** The addresses of Temporal and its UI. Starts the embedded server if needed, and waits until its UI answers. */
export async function findServer(env: Env, print: (line: string) => void) {
  const server = await connect(env, print)
  await server.close()
  const { address, namespace, url } = server
  return { address, namespace, url, isUiBroken: server.embedded && !(await uiAnswers(server)) }
}

/** Stops the embedded server, after the detached runs and each `serve`, which would start it again. */
export async function stopServer(env: Env): Promise<{ stopped: boolean; paused: string[] }> {
  const paused = await pauseDetachedOnEmbedded(homeStore(env))
  for (const { pid, embedded } of await liveServices(env))
    if (embedded) await pauseDetached({ process: { pid, birth: (await startTimeOf(pid)) ?? '' } })
  return { paused, stopped: await stopEmbeddedServer(env) }
}
