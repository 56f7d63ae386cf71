/** The one place where workflows, activities and adapters are wired together. */
import { activityInfo, type Info } from '@temporalio/activity'
import type { InjectedSinks } from '@temporalio/worker'
import type { WorkflowInfo } from '@temporalio/workflow'
import { durably, type Supervisor } from '../activities/step/wrap.js'
import type { WorkerDeps, Step } from '../activities/step/context.js'
import { withRedactedStream } from '../activities/step/redact-stream.js'
import { Notifier } from '../adapters/notify.js'
import { Relay } from '../adapters/ipc/event-socket.js'
import { redactor } from '../adapters/secrets.js'
import { openStore } from '../adapters/store/store.js'
import { hasSearchAttributes, runUrl } from '../temporal/index.js'
import { recordOrigin } from '../temporal/origins.js'
import { isLive } from '../temporal/workflows.js'
import type { StepContext } from '../domain/run/input.js'
import type { Memo } from '../domain/run/memo.js'
import { isRootMemo } from '../domain/run/root.js'
import type { MemoSinks } from '../workflows/run/memo.js'
import type { WorkerSetup } from './create.js'
import type { ModelCallLimiter } from './model-gate.js'
import { requireRunsStore } from './membership.js'

/** Where word of a run goes, beyond this process's own clients. */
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
): InjectedSinks<MemoSinks> {
  const fn = (info: WorkflowInfo, before: Partial<Memo>) => {
    const { workflowId: runId, workflowType: kind, firstExecutionRunId: execution } = info
    observer.changed(runId)
    const memo: Partial<Memo> = info.memo ?? {}
    if (!isRootMemo(memo)) return
    relay.send(memo.uid ?? '', { type: 'changed' })
    notifier?.notify({ runId, kind, execution, url: runUrl(server, runId) }, before, memo)
  }
  return { face: { changed: { fn } } }
}

export function wireActivities(
  { server, env, defaults, observer }: WorkerSetup,
  { toolbox, membership, load }: Pick<WorkerDeps, 'toolbox' | 'membership'> & { load: ModelCallLimiter },
  stopping: AbortSignal,
  { relay }: EventSinks,
) {
  let searchable: Promise<boolean> | undefined
  const store = openStore(env)
  const host: WorkerDeps = {
    env,
    toolbox,
    defaults,
    membership,
    gate: load,
    store,
    redact: redactor(env),
    recordOrigin: (run) => recordOrigin(server, store, run),
    isLive: (claim) => isLive(server, claim),
    hasSearchAttributes: () => (searchable ??= hasSearchAttributes(server)),
  }
  const isPending = async ({ workflowExecution, activityId }: Info) => {
    const handle = server.client.workflow.getHandle(
      workflowExecution?.workflowId ?? '',
      workflowExecution?.runId,
    )
    const run = await handle.describe().catch(() => undefined)
    // A server that cannot be asked has cancelled nothing.
    if (!run) return true
    return (
      run.status.name === 'RUNNING' &&
      (run.raw.pendingActivities ?? []).some((each) => each.activityId === activityId)
    )
  }
  const emit: Supervisor['emit'] = (uid, event) => {
    observer.emit(uid, event)
    relay.send(uid, event)
  }
  const durable = durably(host, { emit, stopping, isPending })
  // One function for all names, so that the worker can be built before the activities are loaded.
  async function dispatch(input: never, context: StepContext): Promise<unknown> {
    const name = activityInfo().activityType
    const activity = (await loadActivities()).get(name)
    if (!activity) throw new Error(`This worker does not know the step ${name}. Upgrade its Waggle.`)
    const admitted = (given: never, step: Step) =>
      load.step(() => {
        requireRunsStore(step)
        return withRedactedStream(step, (redacted) => activity(given, redacted))
      })
    return durable(admitted)(input, context)
  }
  return { default: dispatch }
}

let activities: Promise<Map<string, (input: never, step: Step) => Promise<unknown>>> | undefined

const loadActivities = () =>
  (activities ??= import('../activities/index.js').then((all) => new Map(Object.entries(all.activities))))

/** Loads what the first steps need. The workflow thread takes as long to start, and needs nothing of this one. */
export async function warmUp({ toolbox, model, env }: WorkerSetup): Promise<void> {
  if (!toolbox) return
  await loadActivities()
  if (model !== undefined) await (await import('../adapters/models/index.js')).preloadModel(model, env)
}
