import { resolve } from 'node:path'
import type { Toolbox } from '../../activities/step/context.js'
import type { Env } from '../../adapters/secrets.js'
import { requireRunModels } from '../../adapters/models/run-models.js'
import { planFile } from '../../adapters/workspace/plan-file.js'
import { sandboxProblem } from '../../adapters/shell/index.js'
import { findWorkspace } from '../../adapters/workspace/folders.js'
import { agentRunInputSchema, type AgentRunInput } from '../../domain/agent/input.js'
import { parseInput, WaggleError } from '../../domain/errors.js'
import type { RunInput, RunKind } from '../../domain/run/input.js'
import type { Settings } from '../../domain/run/settings.js'
import type { Cluster } from '../runs/cluster.js'
import { settingsFor, type HiveConfig } from '../../worker/config.js'
import { requireApprovable, requireMcpConfig } from './preflight.js'

/** A workflow to start, with input that has been checked. */
export interface Launch {
  kind: RunKind
  /** Starts the id of a run that is given none. */
  prefix: string
  /** What the run is for, as lists show it. */
  task: string
  input: RunInput
  /** The folder that the run claims, where that is not `input.workspace`. */
  folder?: string
}

export interface Launcher {
  env: Env
  config: HiveConfig
  toolbox: Toolbox
  /** With one, the workers check whatever depends on a machine. */
  cluster?: Cluster
}

export type AgentKind = 'agentRun' | 'planAndExecute'
export type AgentLaunch = AgentRunInput

/** The settings that depend on this machine, checked and in the form that a run records. */
export async function requireSetup(
  { env, toolbox, cluster }: Launcher,
  settings: Settings,
  options?: { modelOptional: boolean },
): Promise<Settings> {
  requireApprovable(settings, toolbox)
  if (cluster) return {}
  const models = await requireRunModels(settings, env, toolbox, options)
  return { ...models, mcpConfig: await requireMcpConfig(settings, env) }
}

export async function requireSandbox({ sandbox }: Settings, env: Env): Promise<void> {
  const problem = sandbox === 'off' ? undefined : await sandboxProblem(env)
  if (problem !== undefined) throw new WaggleError(problem)
}

export async function launchAgent(launcher: Launcher, kind: AgentKind, given: AgentLaunch): Promise<Launch> {
  const { env, config } = launcher
  const { systemPrompt, disableAskUser } = config
  const whole = {
    systemPrompt: systemPrompt || undefined,
    disableAskUser,
    ...given,
    ...settingsFor(config, given),
  }
  const input = parseInput(agentRunInputSchema, whole, 'run')
  const launch = { kind, prefix: input.mode ?? 'run', task: input.task }
  if (launcher.cluster)
    return { ...launch, input: { ...input, workspace: input.workspace && resolve(input.workspace) } }
  const workspace = input.workspace === undefined ? undefined : findWorkspace(input.workspace, env)
  const setup = await requireSetup(launcher, input)
  if (workspace) await planFile(workspace.root)
  if (workspace && !workspace.scratch && input.mode !== 'plan') await requireSandbox(input, env)
  return { ...launch, input: { ...input, ...setup, workspace: workspace?.root } }
}
