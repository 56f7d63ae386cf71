/** The `serve` and `mcp` processes of this home, so that any process can link to a run's page. */
import { join } from 'node:path'
import { z } from 'zod'
import { isWithin, waggleHome } from './fs/paths.js'
import { hashOf } from './hash.js'
import { registeredPids } from './ipc/presence.js'
import type { Env } from './secrets.js'
import { homeStore } from './store/store.js'

const FOLDER = 'services'

const serviceSchema = z.object({
  /** The process lock that it holds while it lives. */
  lock: z.string(),
  /** Absent if it has no page. */
  url: z.string().optional(),
  roots: z.array(z.string()),
  /** Whether it needs the embedded server. */
  embedded: z.boolean(),
})
type ServiceRecord = z.infer<typeof serviceSchema>

export const serviceEntry = (env: Env, lock: string) =>
  homeStore(env).entry(`${FOLDER}/${hashOf(lock)}`, serviceSchema)

export async function liveServices(env: Env): Promise<(ServiceRecord & { pid: number })[]> {
  const records = await homeStore(env).readAll(FOLDER, serviceSchema)
  const live = records.map(async (record) =>
    (await registeredPids(env, record.lock)).map((pid) => ({ ...record, pid })),
  )
  return (await Promise.all(live)).flat()
}

export const runPage = (url: string, runId: string): string => `${url}/#/runs/${encodeURIComponent(runId)}`

/** The run's page, if a live `serve` shows it. A link is never worth a failure. */
export async function pageOf(
  env: Env,
  runId: string,
  workspace: string | undefined,
): Promise<string | undefined> {
  const holds = (root: string) => workspace === undefined || isWithin(workspace, root)
  const services = await liveServices(env).catch(() => [])
  const service = services.find(
    ({ url, roots }) => url && [...roots, join(waggleHome(env), 'scratch')].some(holds),
  )
  return service?.url && runPage(service.url, runId)
}
