/** The background process of `waggle mcp`. It serves one client, and then stays until its runs have no more work. */
import { Socket } from 'node:net'
import { unattendedRuns, type Hive, type Service } from '../../client/index.js'
import { messageOf } from '../../domain/errors.js'
import { settingsOf } from '../../domain/run/settings.js'
import { serveMcp } from '../../servers/mcp/index.js'
import { RELAY_FD, removeEmptyLog, sendHandoff } from '../background/handoff.js'
import type { CommandResult } from '../exit.js'
import type { McpFlags } from '../flags/mcp.js'
import { abortOnInterrupt } from '../foreground/interrupt.js'
import { envOf, serviceHiveFor } from '../open-hive.js'
import { say } from '../terminal/screen.js'
import { VERSION } from '../version.js'

/** Starts at its first use, so that an editor that never calls a tool costs no worker and no Temporal server. */
function lazyService(hive: Hive) {
  let starting: Promise<Service> | undefined
  let onStarted: (service: Service) => void
  const started = new Promise<Service>((resolve) => (onStarted = resolve))
  return {
    get: (): Promise<Service> =>
      (starting ??= hive.startService().then(
        (service) => (onStarted(service), service),
        (error: unknown) => {
          starting = undefined
          throw error
        },
      )),
    ifStarted: async () => starting?.catch(() => undefined),
    done: started.then(({ done }) => done),
  }
}

export default async function mcp({
  yes = false,
  maxCost,
  approveTools,
  ...flags
}: McpFlags): Promise<CommandResult> {
  // Without the flag, `yes: false` also overrides the config files and an `--agent` module.
  const hive = await serviceHiveFor(
    flags,
    settingsOf({ maxCost, approveTools, yes: yes ? undefined : false }),
  )
  const given = await hive.given()
  const service = lazyService(hive)
  await sendHandoff({ json: {} }, true)
  // Runs that an earlier process had to leave go on with no call.
  if ((await unattendedRuns(envOf(hive))).length > 0)
    service.get().catch((error: unknown) => say(`No run is served for now. ${messageOf(error)}`))

  const { signal } = abortOnInterrupt('Stopping')
  const interrupted = new Promise((resolve) => signal.addEventListener('abort', resolve))
  const client = new Socket({ fd: RELAY_FD, readable: true, writable: true, allowHalfOpen: true })
  const served = serveMcp(client, { hive, ...given, allowsYes: yes, service: service.get, version: VERSION })
  const idle = served.then(async () => (await service.ifStarted())?.stopWhenIdle())
  await Promise.race([idle, interrupted, service.done])

  const started = await service.ifStarted()
  started?.stop()
  await started?.done
  await removeEmptyLog()
  return { json: {} }
}
