/** Holds runs that exist to this process's ceiling. */
import { z } from 'zod'
import { sourceConfigSchema } from '../../domain/research/sources.js'
import { refusal } from '../../domain/run/ceiling.js'
import { settingsSchema } from '../../domain/run/settings.js'
import type { Server } from '../../temporal/index.js'
import { inputOf } from '../../temporal/payloads.js'
import type { ClientContext } from '../context.js'
import type { RunView } from './view.js'

/** A field that is not valid asks for nothing, since the workflow refuses it. */
const lenient = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined)

const { sandbox, allowNetwork, allowHosts, mcpConfig } = settingsSchema.shape
const askedSchema = z
  .object({
    workspace: lenient(z.string()),
    out: lenient(z.string()),
    images: lenient(z.array(z.string())),
    sources: lenient(sourceConfigSchema),
    sandbox: lenient(sandbox),
    allowNetwork: lenient(allowNetwork),
    allowHosts: lenient(allowHosts),
    mcpConfig: lenient(mcpConfig),
  })
  .catch({})

const askedBy = async ({ store }: ClientContext, server: Server, { runId }: RunView) =>
  askedSchema.parse(await inputOf(server, store, runId))

/** True with no ceiling. A run that no worker has opened yet is judged by its input. */
export async function isUnderRoots(context: ClientContext, view: RunView): Promise<boolean> {
  const { ceiling } = context
  if (!ceiling) return true
  if (view.workspace !== undefined) return ceiling.admits(view.workspace)
  const { workspace, out } = await context.connected((server) => askedBy(context, server, view))
  return [workspace, out].every((folder) => folder === undefined || ceiling.admits(folder))
}

/** Why this process may not serve the run, or undefined if it may. */
export async function beyondCeiling(
  context: ClientContext,
  server: Server,
  view: RunView,
): Promise<string | undefined> {
  const { ceiling, env } = context
  if (!ceiling) return undefined
  const { workspace, out, images, ...asked } = await askedBy(context, server, view)
  const why = await ceiling.whyNot({
    ...asked,
    paths: { workspace: view.workspace ?? workspace ?? out, images },
  })
  const address = view.needs?.endpoint?.baseUrl
  if (why !== undefined || address === undefined || address === env.WAGGLE_BASE_URL) return why
  return refusal('endpoint', address, 'that address in WAGGLE_BASE_URL')
}
