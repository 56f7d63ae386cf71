/** Builds and runs a worker. On a shared queue it serves its host's queue too. */
import { setMaxListeners } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { NativeConnection, Worker, type WorkerOptions } from '@temporalio/worker'
import type { WorkerHooks } from '../activities/step/wrap.js'
import type { RunDefaults, Toolbox } from '../activities/step/context.js'
import type { Ceiling } from '../adapters/ceiling.js'
import type { Logger } from '../adapters/log.js'
import type { NotifySetup } from '../adapters/notify.js'
import { builtFile } from '../adapters/fs/paths.js'
import { register } from '../adapters/ipc/presence.js'
import type { Env } from '../adapters/secrets.js'
import { stopAgentsOfWorker } from '../adapters/executors/registry.js'
import { stopWarmUpsOfWorker } from '../adapters/running-steps.js'
import { stopProcessesOfWorker } from '../adapters/shell/background/lifetime.js'
import { identityOf } from '../temporal/pollers.js'
import type { Server } from '../temporal/index.js'
import { hostQueueOf, isShared } from '../domain/run/hosts.js'
import type { MemoChange } from '../domain/run/unattended.js'
import { ModelCallLimiter } from './model-gate.js'
import { joinQueue } from './membership.js'
import { installRuntime } from './runtime.js'
import { openEventSinks, preload, wireActivities, wireSinks } from './wiring.js'

const MAX_STEPS = 500
/** Activity slots beyond `maxModelCalls` on a shared queue. Further steps are left for other workers. */
const SPARE_STEPS = 16
/** Loading blocks this thread, so the workflow thread is sent its code first, and both then work at once. */
const PRELOAD_AFTER_MS = 10

export interface ScheduledStep {
  workflowId: string
  queue: string
  attempt: number
  scheduledAt: number
}

export interface WorkerSetup {
  server: Server
  queue: string
  env: Env
  logger: Logger
  /** Without it, the worker runs no activities, and only lets workflows handle signals. */
  toolbox?: Toolbox
  defaults?: RunDefaults
  ceiling?: Ceiling
  /** The model that its first run will call, where that is known. */
  model?: string
  maxModelCalls?: number
  /** The address and port for Prometheus. */
  metrics?: string
  notify?: Pick<NotifySetup, 'command' | 'warn'>
  observer: Pick<WorkerHooks, 'emit'> & { changed: (runId: string, change?: MemoChange) => void }
  /** Fails the step in place of doing it. That pauses its run, or if it may be retried, leaves it to another worker. */
  refuseStep?: (step: ScheduledStep) => Promise<{ message: string; nonRetryable: boolean } | undefined>
}

export interface RunningWorker {
  /** Settles when the worker has stopped, and rejects if it failed. */
  done: Promise<void>
  /** Takes no more work. Steps under way may finish. */
  drain(): Promise<void>
  /** Stops the steps under way, too. */
  interrupt(): Promise<void>
}

/** A native connection fails at once where the server is restarting. The client's calls wait for it. */
async function connectTo({ client, connectionOptions }: Server): Promise<NativeConnection> {
  const connect = () => NativeConnection.connect(connectionOptions)
  return connect().catch(() => client.workflowService.getSystemInfo({}).then(connect))
}

/** The SDK leaves a closed connection's AsyncLocalStorage enabled, and each such one slows every promise in the process. */
async function disconnect(connection: NativeConnection): Promise<void> {
  await connection.close()
  connection.callContextStorage.disable()
}

export async function createWorker(setup: WorkerSetup): Promise<RunningWorker> {
  const { server, queue, env, toolbox, maxModelCalls = Infinity } = setup
  const limiter = new ModelCallLimiter(installRuntime(setup.logger, setup.metrics).metricMeter, maxModelCalls)
  const stopping = new AbortController()
  setMaxListeners(0, stopping.signal)
  const eventSinks = openEventSinks(setup)
  const membership = toolbox && isShared(queue) ? await joinQueue(setup, toolbox) : undefined

  const connection = await connectTo(server)
  const activityOptions = {
    connection,
    namespace: server.namespace,
    dataConverter: server.client.options.dataConverter,
    ...(membership && { identity: identityOf({ host: membership.host, storeId: membership.store.id }) }),
    ...(toolbox && {
      activities: wireActivities(setup, { toolbox, membership, limiter }, stopping.signal, eventSinks),
    }),
    // Cancellation reaches an activity only through its heartbeats.
    maxHeartbeatThrottleInterval: '1 second',
    maxConcurrentActivityTaskExecutions: MAX_STEPS,
    // Effectively unlimited: `interrupt` ends the grace period.
    shutdownGraceTime: '24 hours',
  } satisfies Partial<WorkerOptions>
  const workers: Worker[] = []
  // Ignore a failed preload. The step that needs the module reports the error.
  const preloaded = sleep(PRELOAD_AFTER_MS).then(() => preload(setup).catch(() => undefined))
  try {
    if (membership)
      workers.push(
        await Worker.create({ ...activityOptions, taskQueue: hostQueueOf(queue, membership.host) }),
      )
    workers.push(
      await Worker.create({
        ...activityOptions,
        taskQueue: queue,
        workflowBundle: { codePath: builtFile('workflow-bundle.js') },
        sinks: wireSinks(setup, eventSinks),
        maxCachedWorkflows: toolbox ? 200 : 0,
        // So that a run whose worker was killed moves to the next one at once.
        stickyQueueScheduleToStartTimeout: '1 second',
        ...(membership && {
          maxConcurrentActivityTaskExecutions: Math.min(maxModelCalls + SPARE_STEPS, MAX_STEPS),
          // Eager steps would all stay with the worker that has the workflow.
          maxEagerActivityReservationsPerWorkflowTask: 0,
        }),
      }),
    )
  } catch (error) {
    for (const worker of workers) await worker.runUntil(Promise.resolve())
    await disconnect(connection)
    throw error
  }

  await preloaded
  const unregister = toolbox && (await register(env, queue, eventSinks.relay.accept))
  const shutDown = () => {
    unregister?.()
    for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown()
  }
  // If one worker fails, shut the other down too.
  const runs = workers.map((worker) => worker.run().finally(shutDown))
  const done = Promise.allSettled(runs).then(async () => {
    await Promise.all([
      stopProcessesOfWorker(stopping.signal),
      stopAgentsOfWorker(stopping.signal),
      stopWarmUpsOfWorker(stopping.signal),
    ])
    eventSinks.relay.close()
    await Promise.all([disconnect(connection), eventSinks.notifier?.settled()])
    await Promise.all(runs)
  })
  // Avoids an unhandled rejection. The caller of `drain` or `interrupt` still gets the error.
  done.catch(() => undefined)

  const drain = () => {
    shutDown()
    if (membership) limiter.close(() => stopping.abort())
    return done
  }
  const interrupt = () => {
    const drained = drain()
    stopping.abort()
    return drained
  }
  return { done, drain, interrupt }
}
