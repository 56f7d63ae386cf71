/** Holds runs that exist to this process's ceiling. */
import { resolve } from 'node:path'
import { z } from 'zod'
import { projectInputSchema, sourcesIn } from '../../domain/project/input.js'
import { sourceConfigSchema } from '../../domain/research/sources.js'
import { forbidden, refusal } from '../../domain/run/ceiling.js'
import { settingsSchema, withChanges, type Settings } from '../../domain/run/settings.js'
import type { Server } from '../../temporal/index.js'
import { inputOf } from '../../temporal/payloads.js'
import { admitsRun } from '../../worker/guard/runs.js'
import type { ClientContext } from '../context.js'
import type { RunView } from './view.js'

/** A field that is not valid asks for nothing, since the workflow refuses it. */
const lenient = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined)

const { sandbox, allowNetwork, allowHosts, mcpConfig, executor, executorEnv } = settingsSchema.shape
const askedSchema = z
  .object({
    workspace: lenient(z.string()),
    out: lenient(z.string()),
    sources: lenient(sourceConfigSchema),
    from: lenient(projectInputSchema.shape.from),
    sandbox: lenient(sandbox),
    allowNetwork: lenient(allowNetwork),
    allowHosts: lenient(allowHosts),
    mcpConfig: lenient(mcpConfig),
    executor: lenient(executor),
    executorEnv: lenient(executorEnv),
  })
  .catch({})

const askedBy = async ({ store }: ClientContext, server: Server, runId: string) =>
  askedSchema.parse(await inputOf(server, store, runId))

type Placed = Pick<RunView, 'runId' | 'workspace' | 'uid'>

/** True with no ceiling. A run that no worker has opened yet is judged by its input. */
export async function isUnderRoots(context: ClientContext, view: Placed): Promise<boolean> {
  const { ceiling } = context
  if (!ceiling) return true
  if (view.workspace !== undefined) return ceiling.admits(view.workspace)
  const { workspace, out } = await context.connected((server) => askedBy(context, server, view.runId))
  return [workspace, out].every((folder) => folder === undefined || ceiling.admits(folder))
}

/** For a list, which one run must not fail, as when its input is in another machine's store. */
export const isListed = (context: ClientContext, view: Placed): Promise<boolean> =>
  isUnderRoots(context, view).catch(() => false)

/** Whoever starts a run writes its memo, so the uid there may name another run's data. The error names no path. */
export async function requireUnderRoots(context: ClientContext, view: Placed): Promise<void> {
  const { ceiling, store } = context
  if (!ceiling) return
  const isUnder = await isUnderRoots(context, view)
  if (isUnder && (view.uid === undefined || (await admitsRun(ceiling, store, view.uid)))) return
  throw forbidden(refusal('workspace', `the folder of run ${view.runId}`, 'a --root that holds it'))
}

/** Why the run, with these changes, has more than this process was given. */
async function whyMore(context: ClientContext, server: Server, view: RunView, changes: Settings) {
  if (!context.ceiling) return undefined
  const { workspace, out, sources, from, ...started } = await askedBy(context, server, view.runId)
  const { model, planModel, subAgentModel, judgeModel } = view
  const current = { ...(view.settings ?? started), model, planModel, subAgentModel, judgeModel }
  // Hosts that were added since the start only stay blocked, unless the run is another process's.
  const settings = withChanges(
    { ...current, allowHosts: started.allowHosts, grantedHosts: undefined },
    changes,
  )
  return context.ceiling.whyNot({
    ...settings,
    sources: sources ?? { paths: sourcesIn({ from }).map((path) => resolve(workspace ?? '', path)) },
    paths: { workspace: view.workspace ?? workspace ?? out },
  })
}

const withoutSlash = (address = ''): string => address.trim().replace(/\/+$/, '')

/** Throws if this process may not serve the run. */
export async function requireServable(
  context: ClientContext,
  server: Server,
  view: RunView,
  changes: Settings,
): Promise<void> {
  // Another process's run would go on at an address that its user did not choose. Our own follow our environment.
  const address = context.ceiling && view.queue !== context.queue ? view.needs?.endpoint?.baseUrl : undefined
  const isForeign =
    address !== undefined && withoutSlash(address) !== withoutSlash(context.env.WAGGLE_BASE_URL)
  const why =
    (await whyMore(context, server, view, changes)) ??
    (isForeign ? refusal('endpoint', address, 'that address in WAGGLE_BASE_URL') : undefined)
  if (why !== undefined) throw forbidden(why)
}

/** Words or a `resume` to a run that has more would put that to use, whichever process serves it. */
export async function requireSteerable(
  context: ClientContext,
  server: Server,
  view: RunView,
  changes: Settings = {},
): Promise<void> {
  const why = await whyMore(context, server, view, changes)
  if (why !== undefined) throw forbidden(why)
}
