/** What every activity shares: heartbeats, cancellation, and which failures Temporal retries. */
import { ApplicationFailure, CancelledFailure, Context, type Info } from '@temporalio/activity'
import { isSessionFolder } from '../../adapters/checkpoints/index.js'
import { removeStaleTempFiles, trackingTempFiles } from '../../adapters/fs/temp-files.js'
import { faultPoint } from '../../adapters/fault-points.js'
import { waggleHome } from '../../adapters/fs/paths.js'
import type { Env } from '../../adapters/secrets.js'
import { trackStep, type Work } from '../../adapters/running-steps.js'
import { runData } from '../../adapters/store/run-data.js'
import { stepId, type LiveEvent, type StepEvent } from '../../domain/run/events.js'
import type { StepContext } from '../../domain/run/input.js'
import { oneLine } from '../../domain/text.js'
import { withStepLock } from './lock.js'
import { classify, passesAfterMs, retryDelay } from './failures.js'
import type { WorkerDeps, Step } from './context.js'

export interface WorkerHooks {
  /** Aborted when the worker will wait no longer for its activities. */
  stopping: AbortSignal
  /** Whether the workflow still waits for this activity. */
  isPending: (info: Info) => Promise<boolean>
  emit: (uid: string, event: LiveEvent) => void
}

const idOf = ({ workflowExecution, activityId }: Info): string =>
  stepId(workflowExecution?.runId ?? '', activityId)

/**
 * A workflow keeps the path that it started with. Its activities take that as `root` or as `workspace.root`.
 * A working copy stays where it is.
 */
async function withMovedRoot<Input>(input: Input, root: string | undefined, env: Env): Promise<Input> {
  if (root === undefined || typeof input !== 'object' || input === null) return input
  if ('copy' in input && input.copy) return { ...input, copy: { ...input.copy, of: root } }
  if ('root' in input) return (await isSessionFolder(String(input.root), env)) ? input : { ...input, root }
  return 'workspace' in input
    ? { ...input, workspace: await withMovedRoot(input.workspace, root, env) }
    : input
}

export function createStepWrapper(deps: WorkerDeps, hooks: WorkerHooks) {
  // After a laptop's sleep the server times an attempt out while its command still runs. The retry joins that work.
  const inFlight = new Map<string, Work>()
  const home = waggleHome(deps.env)
  const tempFilesRemoved = removeStaleTempFiles(home)

  function startOrJoin(info: Info, begin: (signal: AbortSignal) => Promise<unknown>): Work {
    const id = idOf(info)
    const joined = inFlight.get(id)
    if (joined) return joined
    const stop = new AbortController()
    const abort = () => stop.abort()
    hooks.stopping.addEventListener('abort', abort)
    if (hooks.stopping.aborted) abort()
    const result = tempFilesRemoved
      .then(() => trackingTempFiles(home, () => begin(stop.signal)))
      .finally(() => {
        inFlight.delete(id)
        hooks.stopping.removeEventListener('abort', abort)
      })
    inFlight.set(id, { result, stop })
    return { result, stop }
  }

  async function stopUnlessRetried(activity: Context, work: Work): Promise<void> {
    const retried = !activity.cancellationDetails?.cancelRequested && (await hooks.isPending(activity.info))
    if (!retried) work.stop.abort()
  }

  /** A suspended worker still receives attempts. By the time it wakes, another worker may have finished them. */
  async function requireStillPending(info: Info): Promise<void> {
    const isLate = Date.now() - info.currentAttemptScheduledTimestampMs > (info.heartbeatTimeoutMs ?? 0)
    if (isLate && !(await hooks.isPending(info)))
      throw new CancelledFailure('Another worker has done this step.')
  }

  return <Input>(perform: (input: Input, step: Step) => Promise<unknown>) =>
    async (input: Input, context: StepContext): Promise<unknown> => {
      const activity = Context.current()
      const emit = (event: StepEvent) => hooks.emit(context.uid, { step: idOf(activity.info), event })
      // Count failures in the heartbeat, since Temporal's attempt number also counts crashes and shutdowns.
      const failures = Number(activity.info.heartbeatDetails ?? 0)
      const heartbeats = setInterval(() => activity.heartbeat(failures), 1000)
      faultPoint(activity.info.attempt > 1 ? 'step.retried' : 'step.started', activity.info.activityType)
      const work = startOrJoin(activity.info, (signal) => {
        // Field by field, since any workflow may write the context, and must not replace what the worker has.
        const { uid, settings, storeId, movedTo, isWoken } = context
        const step = {
          ...deps,
          uid,
          settings,
          storeId,
          movedTo,
          isWoken,
          data: runData(deps.store, uid),
          signal,
          emit,
        }
        return withStepLock(activity.info.activityType, input, step, async () => {
          await requireStillPending(activity.info)
          return perform(await withMovedRoot(input, context.movedTo, deps.env), step)
        })
      })
      trackStep(context.uid, work)
      activity.cancellationSignal.addEventListener('abort', () => void stopUnlessRetried(activity, work))
      try {
        const result = await work.result
        faultPoint('step.finished', activity.info.activityType)
        return result
      } catch (thrown) {
        if (activity.cancellationDetails?.cancelRequested)
          throw new CancelledFailure('The run was cancelled.')
        // The activity has finished its work, and chose this failure as its outcome.
        if (thrown instanceof ApplicationFailure) throw thrown
        if (work.stop.signal.aborted) {
          throw ApplicationFailure.retryable(
            'The worker stopped. The step goes on when the run is resumed.',
            'paused',
          )
        }
        if (thrown instanceof CancelledFailure) throw thrown
        const error = classify(thrown)
        const message = oneLine(deps.redact(error.message), 1000)
        const afterMs = retryDelay(error, failures + 1, context.isWoken)
        if (afterMs === undefined)
          throw ApplicationFailure.nonRetryable(message, error.reason, error.resumeWith, passesAfterMs(error))
        activity.heartbeat(failures + 1)
        const part = /\/(.+)/.exec(activity.info.workflowExecution?.workflowId ?? '')?.[1]
        emit({ type: 'retry', message, afterMs, part })
        throw ApplicationFailure.create({ message, type: error.reason, nextRetryDelay: afterMs })
      } finally {
        clearInterval(heartbeats)
      }
    }
}
