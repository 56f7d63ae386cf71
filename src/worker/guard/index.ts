/** Holds every step to the worker's ceiling. Any Temporal client can start a workflow on its queue, or signal one. */
import { activityInfo } from '@temporalio/activity'
import { currentExecutor } from '../../activities/executor/live.js'
import type { OpenedRun } from '../../activities/run/open.js'
import type { Step } from '../../activities/step/context.js'
import type { Ceiling } from '../../adapters/ceiling.js'
import { originalOf } from '../../adapters/checkpoints/copies/owner.js'
import { linkedGitDir } from '../../adapters/shell/real/worktree.js'
import { StepError } from '../../domain/errors.js'
import type { HostUse } from '../../domain/network/question.js'
import { hostsWithin, mayGrant, modelsAmong, refusal } from '../../domain/run/ceiling.js'
import { isShared } from '../../domain/run/hosts.js'
import type { WorkspaceRef } from '../../domain/run/input.js'
import type { Origin } from '../../temporal/origins.js'
import { reachOf, type Reach } from './reach.js'
import { admitsRun } from './runs.js'

/** These only tell whether this host would take a run, and ask the ceiling themselves. */
const OFFERS = ['offerHost', 'surveyHosts']

const GO_ON = 'Or resume the run with that change taken back, or cancel it.'

interface StepInput {
  workspace?: string | WorkspaceRef
  inCopy?: WorkspaceRef
  hosts?: string[]
  onceHosts?: string[]
}

interface Guard {
  ceiling: Ceiling
  queue: string
}

/** The user's folders behind a step's workspaces. A copy that Waggle did not make stands for itself. */
async function foldersOf(
  { workspaces }: Reach,
  { env }: Step,
): Promise<{ folders: string[]; forged?: string }> {
  const folders: string[] = []
  for (const workspace of workspaces) {
    const original = await originalOf(workspace, env)
    if (workspace.copy && original === undefined) return { folders, forged: workspace.root }
    folders.push(original ?? workspace.root, ...(workspace.copy ? [workspace.copy.of] : []))
  }
  return { folders }
}

async function foreignRun({ ceiling, queue }: Guard, reach: Reach, isOnHost: boolean, step: Step) {
  const { workflowId = '' } = activityInfo().workflowExecution ?? {}
  // A step that needs no files may belong to a run of this queue on another host. Older origins name no queue.
  const isOfQueue = (origin: Origin) =>
    !isOnHost &&
    isShared(queue) &&
    (origin.queue === undefined ? `${workflowId}/`.startsWith(`${origin.runId}/`) : origin.queue === queue)
  for (const uid of [step.uid, ...reach.earlier])
    if (!(await admitsRun(ceiling, step.store, uid, isOfQueue))) return uid
  return undefined
}

/** A brief's executor stays with its session, even once a `resume` has taken it out of the settings. */
async function agentToStart(name: string, input: unknown, step: Step) {
  if (name !== 'executorStep' && name !== 'executorCall') return {}
  const { path } = input as { path: string }
  return { executor: currentExecutor({ path, spec: await step.data.spec(path).shared() }, step) }
}

async function judge(guard: Guard, name: string, input: unknown, step: Step) {
  const reach = await reachOf(name, input, step)
  const { folders, forged } = await foldersOf(reach, step)
  const { out, sources } = reach
  const isOnHost = name === 'openRun' || reach.workspaces.length > 0 || out !== undefined
  const { sandbox, allowNetwork, allowHosts, mcpConfig, executor, executorEnv } = step.settings
  const why = await guard.ceiling.whyNot({
    ...modelsAmong(step.settings),
    // Only the run's host applies these, and another worker of its queue may have been given less.
    ...(isOnHost && { sandbox, allowNetwork, mcpConfig, executor, executorEnv }),
    ...(await agentToStart(name, input, step)),
    // Later, a host beyond the ceiling only stays blocked.
    ...(name === 'openRun' && { allowHosts }),
    paths: { workspace: folders, out },
    sources,
  })
  if (why !== undefined) return { why }
  if (forged !== undefined) return { why: `workspace: ${forged} is not a working copy that Waggle made.` }
  const uid = await foreignRun(guard, reach, isOnHost, step)
  if (uid !== undefined) return { why: refusal('uid', `the run ${uid}`, 'a --root that holds its workspace') }
  return { isOnHost, folder: folders[0] }
}

/** A worktree's git folder becomes writable, so it counts only if it points back to the workspace. */
const withTrueGitDir = (workspace: WorkspaceRef): WorkspaceRef =>
  workspace.gitDir === undefined || workspace.gitDir === linkedGitDir(workspace.root)
    ? workspace
    : { ...workspace, gitDir: undefined }

function inputWithin(input: StepInput, isGrantable: (host: string) => boolean): StepInput {
  const { workspace, inCopy, hosts, onceHosts } = input
  return {
    ...input,
    ...(typeof workspace === 'object' && { workspace: withTrueGitDir(workspace) }),
    ...(inCopy && { inCopy: withTrueGitDir(inCopy) }),
    ...(hosts && { hosts: hosts.filter(isGrantable) }),
    ...(onceHosts && { onceHosts: onceHosts.filter(isGrantable) }),
  }
}

/** Nobody is asked about a host that no answer could open. */
function resultWithin(result: { hosts?: HostUse }, isGrantable: (host: string) => boolean) {
  const { hosts } = result
  const beyond = hosts?.needed.filter((host) => !isGrantable(host)) ?? []
  if (!hosts || beyond.length === 0) return result
  return { ...result, hosts: { ...hosts, needed: hosts.needed.filter(isGrantable), beyond } }
}

export async function withinCeiling(
  guard: Guard,
  name: string,
  input: unknown,
  step: Step,
  perform: (input: never, step: Step) => Promise<unknown>,
): Promise<unknown> {
  if (OFFERS.includes(name)) return perform(input as never, step)
  const { why, isOnHost, folder } = await judge(guard, name, input, step)
  if (why !== undefined && name === 'openRun') return { refused: why, code: 'forbidden' } satisfies OpenedRun
  if (why !== undefined) throw new StepError('forbidden', `${why} ${GO_ON}`)
  if (!isOnHost) return perform(input as never, step)

  const [limits, saved] = await Promise.all([guard.ceiling.limits(), guard.ceiling.savedHosts(folder)])
  const isGrantable = (host: string) => mayGrant(limits, host, saved)
  const settings = { ...step.settings, ...hostsWithin(step.settings, limits, saved) }
  const result = await perform(inputWithin(input as StepInput, isGrantable) as never, { ...step, settings })
  return name === 'callTool' || name === 'executorCall'
    ? resultWithin(result as { hosts?: HostUse }, isGrantable)
    : result
}
