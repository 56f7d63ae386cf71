/** Prepares project runs, abandons a plan and archives a phase. Input is checked before anything changes. */
import { resolve } from 'node:path'
import { checkShadow } from '../../adapters/checkpoints/index.js'
import { openCtx, type Ctx } from '../../adapters/project/ctx.js'
import { readExecutors } from '../../adapters/project/executors.js'
import { sessionsByVerdict } from '../../adapters/project/rows.js'
import { requirePlannable } from '../../adapters/project/sources.js'
import { requireUnclaimed } from '../../adapters/store/claims.js'
import { findWorkspace } from '../../adapters/workspace/folders.js'
import { OWN_EXECUTOR } from '../../domain/agent/executor.js'
import { parseInput, WaggleError } from '../../domain/errors.js'
import { goalOf, projectInputSchema, sourcesIn } from '../../domain/project/input.js'
import {
  abandonPlan,
  archivePhase,
  isFinished,
  startableSessions,
  type ProjectPlan,
} from '../../domain/project/plan/index.js'
import { pickBlocked } from '../../domain/project/recovery/choice.js'
import { whyNotEnabled } from '../../domain/project/session/executors.js'
import { settingsOf } from '../../domain/run/settings.js'
import { UNNAMED_TASK } from '../../domain/project/wording.js'
import { requireSuitable, traitsOf } from '../../domain/run/executors.js'
import type { ClientContext } from '../context.js'
import { rootOf, type WorkspaceArgument } from '../options.js'
import type { ProjectJob } from '../start/jobs.js'
import { promptFieldsFor, requireSandbox, requireSetup, type Launch } from '../start/launch.js'
import { settingsToStart } from '../start/settings.js'
import { requirePlan, requireRunnablePlan } from './read.js'
import { isLive } from '../../temporal/workflows.js'

/** The folder as it was named, or the default one. */
async function namedFolder({ ceiling }: ClientContext, given?: WorkspaceArgument): Promise<string> {
  const workspace = rootOf(given ?? ceiling?.defaultFolder ?? '.')
  await ceiling?.require({ paths: { workspace } })
  return workspace
}

const projectRoot = async (context: ClientContext, workspace?: WorkspaceArgument): Promise<string> =>
  findWorkspace(await namedFolder(context, workspace), context.env).root

const hasWork = (plan: ProjectPlan, { action }: ProjectJob): boolean =>
  action === 'recover' || startableSessions(plan, { running: [], passedOver: [] }).length > 0

async function requireRecoverable(root: string, plan: ProjectPlan, session?: string): Promise<void> {
  const ctx = openCtx(root)
  const target = pickBlocked(
    plan,
    await ctx.readState(),
    session,
    (await sessionsByVerdict(ctx, plan)).failing,
  )
  if ('refused' in target) throw new WaggleError(target.refused, { field: 'session' })
}

export async function prepareProject(context: ClientContext, job: ProjectJob): Promise<Launch> {
  const { env, config, cluster } = context
  const { id, action, goal, session, parallel, commit, host, workspace } = job
  const root = cluster
    ? resolve(await namedFolder(context, workspace))
    : await projectRoot(context, workspace)
  await context.ceiling?.require({ ...settingsOf(job), paths: { workspace: root } })
  const given = {
    ...{ action, goal, from: job.from, session, parallel, commit, host, workspace: root },
    ...promptFieldsFor(config, job),
    ...(await settingsToStart(context, job, root)),
  }
  const input = parseInput(projectInputSchema, given, 'project')
  // The caller of a server does not know that process's current folder.
  const from = sourcesIn(input).map((path) => resolve(context.ceiling ? root : '.', path))
  input.from = from.length > 0 ? from : undefined
  const planSources =
    from.length > 0 && !cluster
      ? await (await import('../../adapters/project/read-sources.js')).readSources(from, context)
      : undefined
  const isPlanning = action === 'plan' || (action === undefined && goalOf(input) !== undefined)
  const plan = isPlanning || cluster ? undefined : await requireRunnablePlan(root)
  if (plan && action === 'recover') await requireRecoverable(root, plan, input.session)

  const traits = traitsOf('project', input)
  requireSuitable(traits, input)
  if (!cluster && (!plan || hasWork(plan, job))) {
    const named = plan ? await readExecutors(root, plan.sessions, input) : {}
    const unfinished = plan?.sessions.filter((each) => !isFinished(each)) ?? []
    const refused = whyNotEnabled(named, unfinished, input)
    if (refused !== undefined) throw new WaggleError(refused, { field: 'executor' })
    const hasOwnWork = unfinished.some(({ key }) => named[key] === OWN_EXECUTOR)
    Object.assign(input, await requireSetup(context, { ...traits, hasOwnWork }, input))
    if (planSources) await requirePlannable(planSources, root, input, env)
    await checkShadow(root, env, { commit })
    if (action !== 'plan') await requireSandbox(input, env)
  }
  const task = goalOf(input) ?? (plan?.goal || UNNAMED_TASK)
  return { kind: 'project', id, prefix: 'project', task, input, planSources, mayBeRefused: true }
}

/** Opens `.ctx/`, or throws if a live run holds the folder. Connects to Temporal only if the folder has a claim. */
async function openUnclaimedCtx(context: ClientContext, root: string): Promise<Ctx> {
  await requireUnclaimed(context.store, root, (claim) => context.connected((server) => isLive(server, claim)))
  return openCtx(root)
}

/** The plan need not be valid, since its errors may be the reason to abandon it. */
export async function abandonProject(context: ClientContext, workspace?: WorkspaceArgument): Promise<void> {
  const ctx = await openUnclaimedCtx(context, await projectRoot(context, workspace))
  await ctx.changePlan(abandonPlan)
  await ctx.changeState({
    mode: 'idle',
    activeSession: '',
    activePhase: '',
    lastAction: 'abandoned the plan',
  })
}

export async function archiveProjectPhase(
  context: ClientContext,
  phase: string,
  workspace?: WorkspaceArgument,
): Promise<void> {
  const root = await projectRoot(context, workspace)
  await requirePlan(root)
  const ctx = await openUnclaimedCtx(context, root)
  await ctx.changePlan((text) => archivePhase(text, phase))
}
