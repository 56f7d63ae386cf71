/** What is checked before a run starts or goes on, so that bad input changes nothing. */
import { randomBytes } from 'node:crypto'
import { resolve } from 'node:path'
import type { Toolbox } from '../../activities/step/context.js'
import { requireNoTemporal } from '../../adapters/hosts/temporal.js'
import { readMcpConfig } from '../../adapters/mcp/config.js'
import { requireModel } from '../../adapters/models/choose.js'
import { MODEL_ROLES, modelsIn, requirePrices } from '../../adapters/models/run-models.js'
import { parseModelName, prefixOf } from '../../adapters/models/providers.js'
import type { Env } from '../../adapters/secrets.js'
import { builtInTools } from '../../adapters/tools/index.js'
import { approvalPatternProblem } from '../../domain/agent/approval.js'
import { outsideExecutor } from '../../domain/agent/executor.js'
import { WaggleError } from '../../domain/errors.js'
import type { Needs } from '../../domain/run/memo.js'
import { settingsOf, type Settings } from '../../domain/run/settings.js'
import { isHeldHere } from '../runs/cluster.js'
import { lacking } from '../../worker/toolbox.js'
import type { RunView } from '../runs/view.js'
import { clip } from '../../domain/text.js'

export function runIdFor(id: string | undefined, prefix: string): string {
  if (id === undefined) return `${prefix}-${randomBytes(4).toString('hex')}`
  if (/^[^\s/-][^/\p{Cc}]{0,199}$/u.test(id)) return id
  throw new WaggleError(
    `The run id ${JSON.stringify(clip(id, 220))} cannot be used. Give up to 200 characters with no "/", not starting with a space or "-".`,
    { field: 'id' },
  )
}

/** A URL that could hold a secret is not recorded. */
export function endpointOf(model: string | undefined, { WAGGLE_BASE_URL: baseUrl }: Env): Needs['endpoint'] {
  return model && baseUrl && !/[@?]/.test(baseUrl) ? { provider: prefixOf(model), baseUrl } : undefined
}

/** Gives its absolute path, since the run may be resumed from another folder. */
export async function requireMcpConfig({ mcpConfig }: Settings, env: Env): Promise<string | undefined> {
  if (mcpConfig === undefined) return undefined
  await readMcpConfig(mcpConfig, env)
  return resolve(mcpConfig)
}

/** The tools of MCP servers are checked when an agent starts, since that starts the servers. */
export function requireApprovable(
  { approveTools = [] }: Settings,
  toolbox: Toolbox,
  more: string[] = [],
): void {
  const own = [toolbox, ...toolbox.agents].flatMap(({ tools }) => tools.map((tool) => tool.definition.name))
  const problem = approvalPatternProblem(
    approveTools.filter((pattern) => !/^mcp/i.test(pattern)),
    builtInTools,
    [...new Set([...own, ...more])],
  )
  if (problem) throw new WaggleError(problem, { field: 'approveTools' })
}

/** Only a new turn of an agent takes images. A note, an answer or a revision is text. */
export function requireNoImages({ runId, kind }: RunView, { images }: { images?: string[] }): void {
  if (!images?.length) return
  if (kind === 'project' || kind === 'research')
    throw new WaggleError(`Run ${runId} is a ${kind} run, which takes no images. Send the text alone.`)
  throw new WaggleError(
    `Run ${runId} is still open, and only a new turn takes images, so nothing was sent. Send them once it has ended or you have stopped it, or put them in the workspace and name them in the text.`,
    { code: 'conflict' },
  )
}

/** A `resume`'s changes as the run should record them. These checks hold whichever process serves the run. */
export async function requireChanges(
  view: RunView,
  given: Settings,
  { env, toolbox }: { env: Env; toolbox: Toolbox },
): Promise<Settings> {
  requireApprovable(given, toolbox, view.needs?.tools)
  await requireNoTemporal(given, env)
  const changes = { ...given }
  for (const role of MODEL_ROLES) {
    const name = given[role]
    if (name === undefined || toolbox.models.has(name) || view.needs?.models.includes(name)) continue
    const { provider, modelId } = parseModelName(name)
    changes[role] = `${provider}:${modelId}`
  }
  if (given.mcpConfig !== undefined && (await isHeldHere(view, env)))
    changes.mcpConfig = await requireMcpConfig(given, env)
  const after = { ...view, ...changes }
  await requirePrices(modelsIn(after, toolbox.agents), after)
  return changes
}

/** A new run that continues `view` needs its custom tools and sub-agents. `method` starts such a run from a script. */
export function requireToolsOf(view: RunView, toolbox: Toolbox, what: string, method: string): void {
  const missing = lacking(view.needs && { ...view.needs, models: [] }, toolbox)
  if (missing.length > 0) {
    throw new WaggleError(
      `${what} ${view.runId} needs ${missing.join(', ')}. Use \`${method}\` in the script that started it, or add --agent MODULE.`,
      { code: 'setup' },
    )
  }
}

/** The environment in which this process can take a run over. Throws where it cannot. */
export function envToServe(view: RunView, changes: Settings, env: Env, toolbox: Toolbox): Env {
  const { runId, needs } = view
  const after = { ...view, ...settingsOf(changes) }
  const models = modelsIn(after, toolbox.agents)
  const replaced = modelsIn(view).filter((name) => !models.includes(name))
  const missing = lacking(
    needs && { ...needs, models: needs.models.filter((name) => !replaced.includes(name)) },
    toolbox,
  )
  if (missing.length > 0) {
    throw new WaggleError(
      `Run ${runId} needs ${missing.join(', ')}. Go on with \`hive.resume(id)\` in the script that started it, or add --agent MODULE.`,
      { code: 'setup' },
    )
  }
  if (after.model === undefined) return env
  const endpoint = needs?.endpoint?.provider === prefixOf(after.model) ? needs.endpoint.baseUrl : undefined
  const runEnv = { ...env, WAGGLE_BASE_URL: env.WAGGLE_BASE_URL || endpoint }
  const hasPlanned = view.kind === 'agentRun' || view.phase === 'executing'
  if (hasPlanned && outsideExecutor(after) !== undefined) return runEnv
  for (const model of models) requireModel(model, runEnv, toolbox.models)
  return runEnv
}
