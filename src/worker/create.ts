/** Builds and runs a worker. On a shared queue it serves its host's queue too. */
import { setMaxListeners } from 'node:events'
import { NativeConnection, Worker, type WorkerOptions } from '@temporalio/worker'
import type { Supervisor } from '../activities/step/wrap.js'
import type { RunDefaults, Toolbox } from '../activities/step/context.js'
import type { Logger } from '../adapters/log.js'
import type { NotifySetup } from '../adapters/notify.js'
import { builtFile } from '../adapters/fs/paths.js'
import { register } from '../adapters/ipc/presence.js'
import type { Env } from '../adapters/secrets.js'
import { identityOf } from '../temporal/pollers.js'
import type { Server } from '../temporal/index.js'
import { hostQueueOf, isShared } from '../domain/run/hosts.js'
import { ModelCallLimiter } from './model-gate.js'
import { join } from './membership.js'
import { installRuntime } from './runtime.js'
import { openEventSinks, warmUp, wireActivities, wireSinks } from './wiring.js'

const MAX_STEPS = 500
/** Steps of a shared queue that a worker takes beyond its model calls. The rest are left for other workers. */
const SPARE_STEPS = 16

export interface WorkerSetup {
  server: Server
  queue: string
  env: Env
  logger: Logger
  /** With none, the worker runs no activities: it only lets workflows judge signals. */
  toolbox?: Toolbox
  defaults?: RunDefaults
  /** The model that its first run will call, where that is known. */
  model?: string
  maxModelCalls?: number
  /** The address and port for Prometheus. */
  metrics?: string
  notify?: Pick<NotifySetup, 'command' | 'warn'>
  observer: Pick<Supervisor, 'emit'> & { changed: (runId: string) => void }
}

export interface RunningWorker {
  /** Settles when the worker has stopped, and rejects if it broke down. */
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

export async function createWorker(setup: WorkerSetup): Promise<RunningWorker> {
  const { server, queue, env, toolbox, maxModelCalls = Infinity } = setup
  const load = new ModelCallLimiter(installRuntime(setup.logger, setup.metrics).metricMeter, maxModelCalls)
  const stopping = new AbortController()
  setMaxListeners(0, stopping.signal)
  const outlets = openEventSinks(setup)
  const membership = toolbox && isShared(queue) ? await join(setup, toolbox) : undefined

  const connection = await connectTo(server)
  const forSteps = {
    connection,
    namespace: server.namespace,
    dataConverter: server.client.options.dataConverter,
    ...(membership && { identity: identityOf({ host: membership.host, storeId: membership.store.id }) }),
    ...(toolbox && {
      activities: wireActivities(setup, { toolbox, membership, load }, stopping.signal, outlets),
    }),
    // Heartbeats bring word of cancellation.
    maxHeartbeatThrottleInterval: '1 second',
    maxConcurrentActivityTaskExecutions: MAX_STEPS,
    // `interrupt` ends the grace.
    shutdownGraceTime: '24 hours',
  } satisfies Partial<WorkerOptions>
  const workers: Worker[] = []
  // The step that needs what failed to load reports it.
  const warm = warmUp(setup).catch(() => undefined)
  try {
    if (membership)
      workers.push(await Worker.create({ ...forSteps, taskQueue: hostQueueOf(queue, membership.host) }))
    workers.push(
      await Worker.create({
        ...forSteps,
        taskQueue: queue,
        workflowBundle: { codePath: builtFile('workflow-bundle.js') },
        sinks: wireSinks(setup, outlets),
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
    await connection.close()
    throw error
  }

  await warm
  const withdraw = toolbox && (await register(env, queue, outlets.relay.accept))
  const shutDown = () => {
    withdraw?.()
    for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown()
  }
  // One that breaks down takes the other with it.
  const runs = workers.map((worker) => worker.run().finally(shutDown))
  const done = Promise.allSettled(runs).then(async () => {
    outlets.relay.close()
    await Promise.all([connection.close(), outlets.notifier?.settled()])
    await Promise.all(runs)
  })
  // Whoever stops the worker hears of its failure.
  done.catch(() => undefined)

  const drain = () => {
    shutDown()
    if (membership) load.close(() => stopping.abort())
    return done
  }
  const interrupt = () => {
    const drained = drain()
    stopping.abort()
    return drained
  }
  return { done, drain, interrupt }
}
