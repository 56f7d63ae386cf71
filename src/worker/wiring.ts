/** The one place where workflows, activities and adapters are wired together. */
import { setTimeout as sleep } from 'node:timers/promises'
import { activityInfo, ApplicationFailure, type Info } from '@temporalio/activity'
import type { InjectedSinks } from '@temporalio/worker'
import type { WorkflowInfo } from '@temporalio/workflow'
import { createStepWrapper, type WorkerHooks } from '../activities/step/wrap.js'
import type { WorkerDeps, Step } from '../activities/step/context.js'
import { withRedactedStream } from '../activities/step/redact-stream.js'
import { Notifier } from '../adapters/notify.js'
import { Relay } from '../adapters/ipc/event-socket.js'
import { redactor } from '../adapters/secrets.js'
import { wholeField } from '../adapters/store/memo-fields.js'
import { openStore } from '../adapters/store/store.js'
import { hasSearchAttributes, runUrl } from '../temporal/index.js'
import { recordOrigin } from '../temporal/origins.js'
import { isLive, isOpenIn } from '../temporal/workflows.js'
import type { StepContext } from '../domain/run/input.js'
import type { Memo } from '../domain/run/memo.js'
import { isRootMemo } from '../domain/run/root.js'
import type { MemoSinks } from '../workflows/run/memo.js'
import type { ExcerptSinks } from '../workflows/run/memo-fitter.js'
import type { WorkerSetup } from './create.js'
import type { ModelCallLimiter } from './model-gate.js'
import { requireSameStore } from './membership.js'

/** A workflow task has 5 s, and must be able to report that the store is down. A slower write goes on after it. */
const STORE_WAIT_MS = 2000

/** Where a run's events go outside this process. */
interface EventSinks {
  relay: Relay
  notifier?: Notifier
}

export function openEventSinks({ env, notify }: WorkerSetup): EventSinks {
  return { relay: new Relay(), notifier: notify && new Notifier({ ...notify, env }) }
}

export function wireSinks(
  { server, observer }: WorkerSetup,
  { relay, notifier }: EventSinks,
): InjectedSinks<MemoSinks & ExcerptSinks> {
  const fn = (info: WorkflowInfo, before: Partial<Memo>) => {
    const { workflowId: runId, workflowType: kind, firstExecutionRunId: execution } = info
    const memo: Partial<Memo> = info.memo ?? {}
    observer.changed(runId, isRootMemo(memo) ? { queue: info.taskQueue, before, after: memo } : undefined)
    if (!isRootMemo(memo)) return
    relay.send(memo.uid ?? '', { type: 'changed' })
    notifier?.notify({ runId, kind, execution, url: runUrl(server, runId) }, before, memo)
  }
  const keepWhole = async ({ workflowId, memo }: WorkflowInfo, hash: string, value: unknown) => {
    // Nothing reads a child's memo.
    if (!isRootMemo(memo)) return
    const writing = wholeField(server.store, workflowId, hash).create(value)
    await Promise.race([writing, sleep(STORE_WAIT_MS, undefined, { ref: false })])
  }
  return { memo: { changed: { fn } }, excerpts: { keepWhole: { fn: keepWhole } } }
}

export function wireActivities(
  { server, queue, env, defaults, ceiling, observer, refuseStep }: WorkerSetup,
  {
    toolbox,
    membership,
    limiter,
  }: Pick<WorkerDeps, 'toolbox' | 'membership'> & { limiter: ModelCallLimiter },
  stopping: AbortSignal,
  { relay }: EventSinks,
) {
  let searchable: Promise<boolean> | undefined
  const store = openStore(env)
  const deps: WorkerDeps = {
    env,
    toolbox,
    defaults,
    ceiling,
    membership,
    gate: limiter,
    store,
    redact: redactor(env),
    recordOrigin: (run) => recordOrigin(server, store, { ...run, queue }),
    isLive: (claim) => isLive(server, claim),
    lifetime() {
      const { workflowId = '' } = activityInfo().workflowExecution ?? {}
      // If the server cannot be asked, assume that the workflow is still open.
      return { worker: stopping, isOpen: (uid) => isOpenIn(server, workflowId, uid).catch(() => true) }
    },
    hasSearchAttributes: () => (searchable ??= hasSearchAttributes(server)),
  }
  const isPending = async ({ workflowExecution, activityId }: Info) => {
    const handle = server.client.workflow.getHandle(
      workflowExecution?.workflowId ?? '',
      workflowExecution?.runId,
    )
    const run = await handle.describe().catch(() => undefined)
    // If the server cannot be asked, assume that the activity is still pending.
    if (!run) return true
    return (
      run.status.name === 'RUNNING' &&
      (run.raw.pendingActivities ?? []).some((each) => each.activityId === activityId)
    )
  }
  const emit: WorkerHooks['emit'] = (uid, event) => {
    observer.emit(uid, event)
    relay.send(uid, event)
  }
  const wrapStep = createStepWrapper(deps, { emit, stopping, isPending })
  // One function for all names, so that the worker can be built before the activities are loaded.
  async function dispatch(input: never, context: StepContext): Promise<unknown> {
    const { activityType: name, ...info } = activityInfo()
    const refusal = await refuseStep?.({
      workflowId: info.workflowExecution?.workflowId ?? '',
      queue: info.taskQueue,
      attempt: info.attempt,
      scheduledAt: info.scheduledTimestampMs,
    })
    if (refusal) throw ApplicationFailure.create({ ...refusal, type: 'paused' })
    const activity = await findActivity(name)
    if (!activity) throw new Error(`This worker does not know the step ${name}. Upgrade its Waggle.`)
    const perform = (given: never, step: Step) =>
      withRedactedStream(step, (redacted) => activity(given, redacted))
    const guarded = (given: never, step: Step) =>
      limiter.step(async () => {
        requireSameStore(step)
        if (!ceiling) return perform(given, step)
        const { withinCeiling } = await (guard ??= import('./guard/index.js'))
        return withinCeiling({ ceiling, queue }, name, given, step, perform)
      })
    return wrapStep(guarded)(input, context)
  }
  return { default: dispatch }
}

let guard: Promise<typeof import('./guard/index.js')> | undefined

type Module = Promise<{ activities: Record<string, (input: never, step: Step) => Promise<unknown>> }>
let common: Module | undefined
let all: Module | undefined

const loadCommon = () => (common ??= import('../activities/common.js'))

async function findActivity(name: string) {
  const findIn = ({ activities }: Awaited<Module>) =>
    Object.hasOwn(activities, name) ? activities[name] : undefined
  return findIn(await loadCommon()) ?? findIn(await (all ??= import('../activities/index.js')))
}

/** Preloads what the first steps need, while the workflow thread starts in parallel. */
export async function preload({ toolbox, model, env }: WorkerSetup): Promise<void> {
  if (!toolbox) return
  await loadCommon()
  if (model !== undefined) await (await import('../adapters/models/index.js')).preloadModel(model, env)
}
