/** Gets a run that is paused, parked or answered going again. */
import { requireExecutors } from '../../adapters/run-setup.js'
import { planAndExecuteInputSchema } from '../../domain/agent/input.js'
import { WaggleError } from '../../domain/errors.js'
import { requireResumableWith, traitsOf } from '../../domain/run/executors.js'
import { isShared } from '../../domain/run/hosts.js'
import type { RunInput } from '../../domain/run/input.js'
import { settingsOf, withChanges, type Settings } from '../../domain/run/settings.js'
import type { Server } from '../../temporal/index.js'
import { inputOf } from '../../temporal/payloads.js'
import type { ClientContext } from '../context.js'
import { requireServable, requireSteerable } from '../runs/ceiling.js'
import { requireOpen, signalUnlessEnded } from '../runs/signals.js'
import { hasWorker, readRun, type RunView } from '../runs/view.js'
import { envToServe, requireChanges } from '../start/preflight.js'
import type { RunAttachment } from './attachment.js'
import { mayServe } from './take-over.js'

async function requireNoWorkspaceCheck(context: ClientContext, { runId }: RunView): Promise<void> {
  const input = await context.connected((server) => inputOf(server, context.store, runId))
  const { checkFile } = planAndExecuteInputSchema.pick({ checkFile: true }).parse(input)
  if (checkFile === undefined) return
  throw new WaggleError(
    `Run ${runId} has a check from ${checkFile}, which may not run outside the sandbox. Resume it with the sandbox on, or cancel it and start again with --sandbox off and --check.`,
  )
}

async function requireExecutorsToResume(
  context: ClientContext,
  server: Server,
  view: RunView,
  changes: Settings,
) {
  if ((changes.executor ?? view.executor) === undefined) return
  const input = (await inputOf(server, context.store, view.runId)) as RunInput
  const traits = traitsOf(view.kind, input)
  const current = { ...settingsOf(view.settings ?? input), ...settingsOf(view) }
  requireResumableWith(traits, { ...current, phase: view.phase }, changes)
  // Only the process that will serve the run can tell what is installed and logged in.
  if (!(await mayServe(context, server, view))) return
  if (context.workers.serves(view.queue) || !(await hasWorker(server, context.env, view.queue)))
    await requireExecutors(traits, withChanges(current, changes), context.env, view.workspace)
}

/** Gives the changes as the run should record them. */
export async function requireResumableHere(
  context: ClientContext,
  view: RunView,
  changes: Settings,
): Promise<Settings> {
  if (context.cluster && !isShared(view.queue))
    throw new WaggleError(
      `Run ${view.runId} was not sent to a shared queue. Resume it on the machine that started it, without WAGGLE_TASK_QUEUE or taskQueue.`,
      { code: 'setup' },
    )
  if (context.ceiling) await context.connected((server) => requireSteerable(context, server, view, changes))
  if (changes.sandbox === 'off') await requireNoWorkspaceCheck(context, view)
  await context.connected((server) => requireExecutorsToResume(context, server, view, changes))
  return requireChanges(view, changes, context)
}

/** Throws where a resume would refuse, so that a caller can check before it signals. */
export function requireResumable(
  context: ClientContext,
  runId: string,
  changes: Settings = {},
): Promise<void> {
  return context.connected(async (server) => {
    const view = requireOpen(await readRun(server, runId))
    await requireResumableHere(context, view, changes)
    if ((await mayServe(context, server, view)) && !(await hasWorker(server, context.env, view.queue))) {
      await requireServable(context, server, view, changes)
      envToServe(view, changes, context.env, context.toolbox)
    }
  })
}

/** Sends `resume` where the run needs it. */
export async function wake(
  context: ClientContext,
  server: Server,
  view: RunView,
  changes: Settings,
): Promise<void> {
  // Always signal a project: the client marked its rows partial on a pause, and the workflow does not know.
  if (!view.interrupted && Object.keys(changes).length === 0 && view.kind !== 'project') return
  await signalUnlessEnded(context, server, view, 'resume', changes)
}

/** Serves a run whose process has left. A parked one stays parked. */
export async function serveAndWake(
  context: ClientContext,
  attachment: RunAttachment,
  view: RunView,
): Promise<boolean> {
  const isServed = await attachment.serve(view)
  if (isServed && !view.interrupted) await wake(context, attachment.server, view, {})
  return isServed
}
