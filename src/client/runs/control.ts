/** What a handle does to a run: resume, reply and go on, pause and cancel. None of these waits for the run's work. */
import { untilAgentsGone } from '../../adapters/executors/registry.js'
import { faultPoint } from '../../adapters/fault-points.js'
import { stopStepsOf } from '../../adapters/running-steps.js'
import { stopProcessesOfRun } from '../../adapters/shell/background/registry.js'
import { homeStore } from '../../adapters/store/store.js'
import { WaggleError, withNext } from '../../domain/errors.js'
import type { Settings } from '../../domain/run/settings.js'
import type { ClientContext } from '../context.js'
import { RunAttachment } from '../workers/attachment.js'
import { detachedProcessOf, pauseDetached } from '../workers/detached.js'
import { serveAndWake, requireResumableHere, wake } from '../workers/resume.js'
import { cancelRun, requireOpen, signalUnlessEnded } from './signals.js'
import { goesOnByItself, hasWorker, readRun } from './view.js'

/** Resolves once the run is served. A run that has ended is left as it is. */
export const resume = (context: ClientContext, runId: string, settings: Settings): Promise<void> =>
  RunAttachment.during(context, runId, async (attachment, server) => {
    const view = await readRun(server, runId)
    if (!view.open) return
    const changes = await requireResumableHere(context, view, settings)
    await attachment.serve(view, { changes })
    await wake(context, server, view, changes)
    attachment.keep()
  })

/** Sends a reply, and serves the run if it waited for that and no process serves it. */
export const replyAndGoOn = (
  context: ClientContext,
  runId: string,
  reply: () => Promise<string>,
): Promise<string> =>
  RunAttachment.during(context, runId, async (attachment, server) => {
    const before = await readRun(server, runId)
    if (attachment.servesInBackground && before.open) await attachment.serve(before)
    if (attachment.isServing || before.status !== 'needs_input') return reply()
    // Otherwise one worker would start to get the verdict, and another to go on. `serveAndWake` reports a refusal.
    if (context.service && !context.workers.serves(before.queue))
      await attachment.serve(before).catch(() => undefined)
    const verdict = await reply()

    const view = await readRun(server, runId)
    if (!view.open || view.interrupted) return verdict
    try {
      // Even if this Hive's worker polls the queue for another run, since it stops when that run does.
      await serveAndWake(context, attachment, view)
      attachment.keep()
    } catch (error) {
      // The reply stands, so this must not look like its failure.
      if (!(error instanceof WaggleError)) throw error
      context.warn(`The reply is recorded, and the run is paused. ${withNext(error)}`)
    }
    return verdict
  })

/**
 * Stops a detached process, as Ctrl-C would. The signal parks the run, so that no other worker goes on with it.
 * A detached run that waits for a person is left waiting.
 */
export const pause = (context: ClientContext, runId: string): Promise<void> =>
  RunAttachment.during(context, runId, async (attachment, server) => {
    const view = requireOpen(await readRun(server, runId))
    const detached = await detachedProcessOf(homeStore(context.env), runId)
    if (detached) await pauseDetached(detached)
    if (!detached || goesOnByItself(view) || (await hasWorker(server, context.env, view.queue)))
      await signalUnlessEnded(context, server, view, 'pause')
    await attachment.pause()
  })

export const cancel = (context: ClientContext, runId: string): Promise<void> =>
  RunAttachment.during(context, runId, async (attachment, server) => {
    const before = await readRun(server, runId)
    // A cancel that was killed has left the folder unsettled, so the release settles it though this one is refused.
    if (!before.open) attachment.lastSeen = before
    const view = await cancelRun(context, server, before)
    faultPoint('run.cancelled')
    attachment.lastSeen = view
    const { uid } = view
    if (uid !== undefined)
      await Promise.all([stopStepsOf(uid), stopProcessesOfRun(uid), untilAgentsGone(context.env, uid)])
  })
