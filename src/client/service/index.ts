/** What `serve` and `mcp` add to a Hive: a worker that stays, which also carries on the runs that other processes left waiting. */
import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { hashOf } from '../../adapters/hash.js'
import { acquireProcessLock } from '../../adapters/ipc/process-lock.js'
import { serviceEntry } from '../../adapters/services.js'
import { identifyStore } from '../../adapters/store/identity.js'
import { homeStore } from '../../adapters/store/store.js'
import { enabledExecutors } from '../../domain/agent/executor.js'
import { messageOf } from '../../domain/errors.js'
import { SERVE_QUEUE } from '../../domain/run/hosts.js'
import type { Server } from '../../temporal/index.js'
import { checkedDefaults, setupWarnings } from '../../worker/setup.js'
import { needsOf } from '../../worker/toolbox.js'
import { explained, type ClientContext } from '../context.js'
import { RunAttachment } from '../workers/attachment.js'
import { Supervisor } from './supervisor.js'
import { Watcher } from './watcher.js'

const SWEEP_MS = 2000
const IDLE_CHECK_MS = 200
const SWEEPS_PER_LIST = 3
const SWEEPS_PER_FULL_LIST = 450

export interface Service {
  /** The queue of the runs that start here. */
  taskQueue: string
  /** Real paths. */
  roots: string[]
  /** Those that it was given. The first is the default. */
  executors: string[]
  /** Resolves once it has stopped, and rejects if its worker fails. */
  done: Promise<void>
  /** Stops its work. The runs are not paused: they go on with the next process that has their roots. */
  stop(): void
  /** Stops once each run here has ended or waits for a person. */
  stopWhenIdle(): Promise<void>
  /** Takes the run up now if it should go on, where the next sweep would do so in a few seconds. */
  carryOn(runId: string): Promise<void>
}

/** The same home, `key` and tools give the same queue, so that a restart finds its runs. A second such process takes the next name. */
async function claimQueue({ env, toolbox }: ClientContext, key: string[]) {
  const prefix = `${SERVE_QUEUE}${(await identifyStore(homeStore(env))).id}-`
  for (let copy = 0; ; copy++) {
    const queue = prefix + hashOf(JSON.stringify([key, needsOf(toolbox), copy]), 6)
    const lock = `serve ${queue}`
    const signal = AbortSignal.timeout(500)
    const unlock = await acquireProcessLock(env, lock, { signal, onSuspended: () => undefined }).catch(
      (error: unknown) => (signal.aborted ? undefined : Promise.reject(error as Error)),
    )
    if (unlock) return { prefix, queue, lock, unlock }
  }
}

/** Goes on through an outage of Temporal, and reports each once. */
async function watch(
  context: ClientContext,
  server: Server,
  supervisor: Supervisor,
  signal: AbortSignal,
  check: () => void,
) {
  const watcher = new Watcher(context, server)
  let isFailing = false
  for (let sweeps = 0; !signal.aborted; sweeps++) {
    check()
    if (sweeps % SWEEPS_PER_FULL_LIST === 0) {
      watcher.reset()
      supervisor.forgetRefusals()
    }
    try {
      await supervisor.carryOnMarked()
      if (sweeps % SWEEPS_PER_LIST === 0) await watcher.discover()
      await watcher.sweep(supervisor.onTask)
      isFailing = false
    } catch (error) {
      if (!isFailing)
        context.warn(`Waiting runs cannot be checked for now. ${messageOf(explained(error, server))}`)
      isFailing = true
    }
    await sleep(SWEEP_MS, undefined, { signal }).catch(() => undefined)
  }
}

/** Resolves once the worker polls, with a promise of its end. */
async function startWorking(context: ClientContext, server: Server, prefix: string, signal: AbortSignal) {
  const { config, env, toolbox, queue, bus, workers } = context
  const defaults = await checkedDefaults(config, env, toolbox)
  for (const warning of await setupWarnings(defaults, env)) context.warn(`Warning: ${warning}`)
  const supervisor = new Supervisor(context, server, prefix, signal)
  context.refuseStep = supervisor.refuseStep
  const stopListening = bus.listenToChanges(supervisor.onChange)
  const worker = await workers.acquire({ server, env, queue, defaults, model: defaults.settings.model })
  const watching = watch(context, server, supervisor, signal, () => worker.throwIfFailed())
  // A request to a server that is down can take long to fail, so the stop does not wait for the watch.
  const done = Promise.race([watching, aborted(signal)]).finally(async () => {
    await Promise.all([worker.release({ interrupt: true }), RunAttachment.pauseAll(context)]).finally(
      stopListening,
    )
  })
  return { done, supervisor }
}

const aborted = (signal: AbortSignal) =>
  new Promise<void>((resolve) => signal.addEventListener('abort', () => resolve()))

/**
 * `url` is the page's address, which runs then link to. A service with none gets a new queue: many such processes share
 * their roots and differ in their ceilings, so each must take up an earlier one's runs one by one.
 * A cluster's client starts no worker.
 */
export async function startService(context: ClientContext, url?: string): Promise<Service> {
  const { env, cluster, ceiling } = context
  // This also reads the user's config now, so that a later edit cannot raise the ceiling.
  const { roots = [], executor } = (await ceiling?.limits()) ?? {}
  const { resource: server, release } = await context.connect()
  const { prefix, queue, lock, unlock } = await claimQueue(context, url ? roots.toSorted() : [randomUUID()])
  const record = serviceEntry(env, lock)
  await record.write({ lock, url, roots, embedded: server.embedded })
  context.service = { url }
  if (!cluster) context.queue = queue

  const stopping = new AbortController()
  const { signal } = stopping
  const leave = async () => {
    context.close()
    await record.remove()
    unlock()
    await release()
  }
  const { done, supervisor } = cluster
    ? { done: aborted(signal), supervisor: undefined }
    : await startWorking(context, server, prefix, signal).catch(async (error: unknown) => {
        await leave()
        throw error
      })
  return {
    taskQueue: context.queue,
    roots,
    executors: enabledExecutors({ executor }),
    stop: () => stopping.abort(),
    async stopWhenIdle() {
      while (!signal.aborted && supervisor?.isIdle === false) await sleep(IDLE_CHECK_MS)
      stopping.abort()
    },
    carryOn: async (runId) => supervisor?.carryOnMarked(runId),
    done: done.finally(leave),
  }
}
