/** Starting: puts a prepared run on the server. The functions here differ in how long they stay with it. */
import { randomUUID } from 'node:crypto'
import { parseInput } from '../../domain/errors.js'
import { settingsOf, settingsSchema, type Settings } from '../../domain/run/settings.js'
import type { ClientContext } from '../context.js'
import type { Follower } from '../follow/follower.js'
import { waitForRun, type WaitSetup } from '../follow/wait.js'
import { readResult, type RunResult } from '../runs/result.js'
import { awaitVerdict } from '../runs/signals.js'
import { readRun, type RunView } from '../runs/view.js'
import { RunAttachment } from '../workers/attachment.js'
import { requireResumableHere, wake } from '../workers/resume.js'
import { mayServe } from '../workers/take-over.js'
import type { Launch } from './launch.js'
import { runIdFor } from './preflight.js'
import { refusalOf } from './refusal.js'
import { startWorkflow } from './start-workflow.js'

interface Started {
  view: RunView
  /** False where the launch only signalled a run that was open. */
  isNew: boolean
  requestId: string
}

async function submit(context: ClientContext, launch: Launch): Promise<Started> {
  const requestId = randomUUID()
  const signal = launch.signal && { ...launch.signal, payload: { ...launch.signal.payload, requestId } }
  if (!context.cluster) context.workers.preload()
  let run: { runId: string; uid: string }
  try {
    const runId = runIdFor(launch.id, context.config.agentName ?? launch.prefix)
    const uid = await context.connected((server) =>
      startWorkflow(server, context, { ...launch, runId, signal }),
    )
    run = { runId, uid }
  } catch (error) {
    await launch.removeFolder?.()
    throw error
  }
  if (launch.outputSchema && !context.cluster) context.toolbox.outputSchemas.set(run.uid, launch.outputSchema)
  await launch.onStarted?.(run)
  const view = await context.connected((server) => readRun(server, run.runId))
  return { view, isNew: view.uid === run.uid, requestId }
}

/** Gives the run's id once Temporal has it and, unless this is a cluster's client, a worker here polls for it. */
export async function startRun(context: ClientContext, launch: Launch): Promise<string> {
  const { view, isNew, requestId } = await submit(context, launch)
  await RunAttachment.during(context, view.runId, async (attachment, server) => {
    await attachment.serve(view, { isNew })
    attachment.keep()
    if (!isNew && launch.signal) await awaitVerdict(context, server, view, requestId)
  })
  return view.runId
}

/** Starts a run, and serves and follows it until it stops. Throws where the workflow refuses its input. */
export async function startAndWait(
  context: ClientContext,
  launch: Launch,
  options: Follower & Settings,
): Promise<RunResult> {
  const { view, isNew, requestId } = await submit(context, launch)
  return context.connected(async (server) => {
    const verdict = async () => launch.signal && awaitVerdict(context, server, view, requestId)
    if (!isNew) return resumeAndWait(context, view.runId, options, await verdict())

    const result = await driveToStop(context, view, options, 'start', async (attachment, notice) => {
      await attachment.serve(view, { isNew })
      notice(await verdict())
    })
    const refusal = launch.mayBeRefused ? await refusalOf(server, result) : undefined
    if (!refusal) return result
    await launch.removeFolder?.()
    throw refusal
  })
}

/** Wakes a run with any changes to its settings, and follows it until it stops. One that has ended gives its result. */
export async function resumeAndWait(
  context: ClientContext,
  runId: string,
  options: Follower & Settings,
  firstNotice?: string,
): Promise<RunResult> {
  const settings = settingsOf(parseInput(settingsSchema, options, 'settings'))
  return context.connected(async (server) => {
    const view = await readRun(server, runId)
    if (!view.open) return readResult(context, server, view)
    const changes = await requireResumableHere(context, view, settings)
    return driveToStop(context, view, options, 'now', async (attachment, notice) => {
      notice(firstNotice)
      if (!(await attachment.serve(view, { changes })) && (await mayServe(context, server, view)))
        notice('Another process serves this run. Following it.')
      await wake(context, server, view, changes)
    })
  })
}

function driveToStop(
  context: ClientContext,
  view: RunView,
  follower: Follower,
  eventsFrom: WaitSetup['eventsFrom'],
  begin: (attachment: RunAttachment, notice: (message?: string) => void) => Promise<void>,
): Promise<RunResult> {
  return context.connected(async (server) => {
    const last = await RunAttachment.during(context, view.runId, (attachment) =>
      waitForRun(context, attachment, view, follower, {
        eventsFrom,
        mayTakeOver: true,
        begin: (feed) => begin(attachment, (message) => message !== undefined && feed.notice(message)),
      }),
    )
    return readResult(context, server, last.open ? await readRun(server, view.runId) : last)
  })
}
