/** A long-lived worker with a connection of its own, which serves a queue for any client. */
import { setTimeout as sleep } from 'node:timers/promises'
import { nameHost } from '../adapters/host-name.js'
import { stderrLogger } from '../adapters/log.js'
import { identifyStore } from '../adapters/store/identity.js'
import { openStore } from '../adapters/store/store.js'
import { messageOf, WaggleError } from '../domain/errors.js'
import { isShared, type StoreRef } from '../domain/run/hosts.js'
import { connect, type Server } from '../temporal/index.js'
import { pollersOf } from '../temporal/pollers.js'
import { ceilingOf, unknownConfigKeys, type HiveConfig } from './config.js'
import { createWorker, type RunningWorker, type WorkerSetup } from './create.js'
import { checkedDefaults, setupWarnings } from './setup.js'
import { makeToolbox } from './toolbox.js'

export interface WorkerConfig extends HiveConfig {
  /** The queue to serve. */
  taskQueue: string
  /** This host's name. It is saved in `WAGGLE_HOME`. */
  host?: string
  /** Model calls under way at once. 16 unless set. */
  maxModelCalls?: number
  /** Seconds that steps may go on after `stop()`. 30 unless set. */
  grace?: number
  /** Serves Prometheus metrics at `address:port`, or at a port of 127.0.0.1. */
  metrics?: string | number
}

export interface WaggleWorker {
  /**
   * Takes no more work, and resolves once the worker has fully stopped. Steps that outlast the grace period are
   * handed back for the next worker. A later call can shorten the grace period.
   */
  stop(options?: { grace?: number }): Promise<void>
  /** Resolves when the worker has stopped, and rejects if it failed. */
  done: Promise<void>
  host: string
  store: StoreRef
  /** The Temporal server that it polls. */
  address: string
  namespace: string
}

/** A queue with several partitions may not list a poller for a minute, though it polls. */
const LISTING_TIMEOUT_MS = 3000

async function untilListed(server: Server, queue: string, host: string): Promise<void> {
  const deadline = Date.now() + LISTING_TIMEOUT_MS
  const isListed = async () => (await pollersOf(server, queue)).some((poller) => poller.host === host)
  while (Date.now() < deadline && !(await isListed())) await sleep(20)
}

async function storeWarnings({ server, queue }: WorkerSetup, store: StoreRef): Promise<string[]> {
  const other = (await pollersOf(server, queue)).find(({ storeId }) => storeId !== store.id)
  if (!other) return []
  return [
    `The host ${other.host} has served this queue with another store (id ${other.storeId}). Give every worker the same WAGGLE_STORE.`,
  ]
}

function stopWithin(worker: RunningWorker, graceSeconds: number): Promise<void> {
  // `done` reports a failure.
  const timer = setTimeout(() => void worker.interrupt().catch(() => undefined), graceSeconds * 1000)
  return worker.drain().finally(() => clearTimeout(timer))
}

export async function serveQueue(workerConfig: WorkerConfig): Promise<WaggleWorker> {
  const { maxModelCalls = 16, grace = 30, metrics, ...config } = workerConfig
  const { taskQueue: queue, env = process.env, logger = stderrLogger(env) } = config
  const toolbox = makeToolbox(config)
  const defaults = await checkedDefaults(config, env, toolbox)
  const ceiling = ceilingOf(config)
  await ceiling?.limits()

  const print = (line: string) => void process.stderr.write(`${line}\n`)
  const info = (line: string) => (config.logger ? logger.info({}, line) : print(line))
  const warn = (line: string) => (config.logger ? logger.warn({}, line) : print(`Warning: ${line}`))
  for (const key of unknownConfigKeys(config)) warn(`The worker has no option "${key}", and ignores it.`)
  if (config.allowSources && !ceiling)
    warn('With no root (--root) there is no ceiling, so runs may read any source.')
  const command = (config.notify ?? env.WAGGLE_NOTIFY)?.trim()

  const host = await nameHost(env, config.host)
  const store = await identifyStore(openStore(env))
  const server = await connect(env, info, { revive: true })
  const setup: WorkerSetup = {
    server,
    queue,
    env,
    logger,
    toolbox,
    defaults,
    ceiling,
    maxModelCalls,
    metrics: metrics === undefined ? undefined : String(metrics).replace(/^\d+$/, '127.0.0.1:$&'),
    notify: command ? { command, warn } : undefined,
    observer: { emit: () => undefined, changed: () => undefined },
  }
  let worker: RunningWorker | undefined
  try {
    for (const warning of await storeWarnings(setup, store)) warn(warning)
    for (const warning of await setupWarnings(defaults, env)) warn(warning)
    worker = await createWorker(setup)
    if (isShared(queue)) await untilListed(server, queue, host)
  } catch (error) {
    await Promise.allSettled([worker?.interrupt()])
    await server.close()
    if (error instanceof WaggleError) throw error
    throw new WaggleError(
      `The worker cannot poll ${queue} at ${server.address} (${messageOf(error)}). Check the server.`,
      { code: 'unavailable', cause: error },
    )
  }

  const running = worker
  const done = running.done.finally(() => server.close())
  done.catch((error: unknown) => logger.error({}, `The worker of ${queue} failed: ${messageOf(error)}`))
  return {
    stop: (options) => stopWithin(running, options?.grace ?? grace).finally(() => done),
    done,
    host,
    store,
    address: server.address,
    namespace: server.namespace,
  }
}
