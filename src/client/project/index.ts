/** Starts a project's runs, and tidies its plan. Everything is checked first, so that bad input changes nothing. */
import { resolve } from 'node:path'
import { checkShadow } from '../../adapters/checkpoints/index.js'
import { openCtx, type Ctx } from '../../adapters/project/ctx.js'
import { requireUnclaimed } from '../../adapters/store/claims.js'
import { findWorkspace } from '../../adapters/workspace/folders.js'
import { parseInput } from '../../domain/errors.js'
import { projectInputSchema, type ProjectInput } from '../../domain/project/input.js'
import {
  abandonPlan,
  archivePhase,
  startableSessions,
  type ProjectPlan,
} from '../../domain/project/plan/index.js'
import type { Settings } from '../../domain/run/settings.js'
import type { Engine } from '../engine.js'
import type { Follower } from '../follow/follow.js'
import { requireSandbox, requireSetup } from '../start/launch.js'
import { settingsFor } from '../../worker/config.js'
import { requirePlan, requireRunnablePlan } from './read.js'
import { unlessRefused } from '../start/refusal.js'
import type { RunResult } from '../runs/result.js'
import { isLive } from '../../temporal/workflows.js'

export interface ProjectOptions extends Follower, Settings {
  /** The current folder, unless given. */
  workspace?: { root: string }
  /** The workflow id. */
  id?: string
}

type WorkOptions = ProjectOptions & Pick<ProjectInput, 'parallel' | 'commit'>

export interface RunProjectOptions extends WorkOptions {
  /** Runs only one session that is ready, a partial one first. */
  next?: boolean
}

export interface RecoverProjectOptions extends WorkOptions {
  /** The first blocked one, unless given. */
  session?: string
}

export type ProjectJob = Pick<ProjectInput, 'action' | 'goal' | 'session'>

const rootOf = ({ env }: Engine, workspace: ProjectOptions['workspace']): string =>
  findWorkspace(workspace?.root ?? '.', env).root

const hasWork = (plan: ProjectPlan, { action }: ProjectJob): boolean =>
  action === 'recover' || startableSessions(plan, { running: [], passedOver: [] }).length > 0

export async function startProject(
  engine: Engine,
  job: ProjectJob,
  options: WorkOptions,
): Promise<RunResult> {
  const { env, config, cluster } = engine
  const root = cluster ? resolve(options.workspace?.root ?? '.') : rootOf(engine, options.workspace)
  const whole = {
    ...settingsFor(config, options),
    ...job,
    workspace: root,
    parallel: options.parallel,
    commit: options.commit,
    systemPrompt: config.systemPrompt || undefined,
    disableAskUser: config.disableAskUser,
  }
  const input = parseInput(projectInputSchema, whole, 'project')
  const plan = job.action === 'plan' || cluster ? undefined : await requireRunnablePlan(root)

  if (!cluster && (!plan || hasWork(plan, job))) {
    Object.assign(input, await requireSetup(engine, input))
    await checkShadow(root, env, { commit: input.commit })
    if (plan) await requireSandbox(input, env)
  }
  const task = input.goal ?? (plan?.goal || 'Run the plan')
  return unlessRefused(engine, () =>
    engine.launch({ kind: 'project', prefix: 'project', task, input }, options),
  )
}

/** The server is asked only where a run has ever claimed the folder. */
async function idleCtx(engine: Engine, root: string): Promise<Ctx> {
  await requireUnclaimed(engine.store, root, (claim) => engine.connected((server) => isLive(server, claim)))
  return openCtx(root)
}

/** A plan may be given up for its very faults, so it need not be valid. */
export async function abandonProject(engine: Engine, workspace: ProjectOptions['workspace']): Promise<void> {
  const ctx = await idleCtx(engine, rootOf(engine, workspace))
  await ctx.changePlan(abandonPlan)
  await ctx.changeState({
    mode: 'idle',
    activeSession: '',
    activePhase: '',
    lastAction: 'abandoned the plan',
  })
}

export async function archiveProjectPhase(
  engine: Engine,
  phase: string,
  workspace: ProjectOptions['workspace'],
): Promise<void> {
  const root = rootOf(engine, workspace)
  await requirePlan(root)
  const ctx = await idleCtx(engine, root)
  await ctx.changePlan((text) => archivePhase(text, phase))
}
