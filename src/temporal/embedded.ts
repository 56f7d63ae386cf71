import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { msToTs } from '@temporalio/common/lib/time'
import type { Env } from '../adapters/secrets.js'
import { commands } from '../domain/commands.js'
import { WaggleError } from '../domain/errors.js'
import { attributesAreUsable } from './attributes.js'
import { findBinary } from './binary.js'
import { callOnce, ping, type Target } from './connection.js'
import { makeHome, serverDiskProblem, serverFolder } from './home.js'
import { exitReasonFromLog, launch, LOG } from './launch.js'
import { LOOPBACK } from './ports.js'
import { isAlive, terminate } from './process.js'
import { lastStart, markReady, markStopped, type ServerRecord } from './record.js'

// Another process can take a port between choosing and binding it, so a failed start is retried.
const MAX_LAUNCHES = 3
const READY_TIMEOUT_MS = { creating: 60_000, starting: 60_000, ready: 7_000 }

export async function ensureEmbeddedServer(env: Env, print: (line: string) => void): Promise<Target> {
  const folder = serverFolder(env)
  const diskProblem = await serverDiskProblem(env)
  if (diskProblem !== undefined) print(diskProblem)
  let launches = 0
  while (launches < MAX_LAUNCHES) {
    const { record: last, running } = await lastStart(folder)
    const record = running ? last : await start(env, last, print)
    if (!record) continue
    if (!running) launches++
    if (!(await becomesReady(folder, record))) continue
    const target = targetOf(record)
    if (!running)
      print(`Started Temporal in the background, with its UI at ${target.url}. Stop it: ${commands.down}`)
    return target
  }
  throw new WaggleError(
    `The embedded Temporal server stopped while starting (${await exitReasonFromLog(folder)}). See ${join(folder, LOG)}, or set TEMPORAL_ADDRESS to use another server.`,
    { code: 'unavailable' },
  )
}

/** Returns false if no server was running. Runs stay in the database. */
export async function stopEmbeddedServer(env: Env): Promise<boolean> {
  const { record, running } = await lastStart(serverFolder(env))
  // A full disk must not keep the server from being stopped.
  if (record) await markStopped(serverFolder(env), record).catch(() => undefined)
  if (record && running) await terminate(record.process)
  return running
}

export async function inspectEmbeddedServer(env: Env): Promise<string> {
  const folder = serverFolder(env)
  const diskProblem = await serverDiskProblem(env)
  if (diskProblem !== undefined) throw new WaggleError(diskProblem, { code: 'setup' })
  const { record, running } = await lastStart(folder)
  if (record && running) {
    const target = targetOf(record)
    if (record.state !== 'ready') return 'The embedded server is starting'
    if (!(await succeeds(ping(target)))) throw unresponsive(folder, record)
    return `The embedded server runs at ${target.connectionOptions.address}, with its UI at ${target.url}`
  }
  const binary = await findBinary(env)
  return `The embedded server is stopped; the next run ${binary ? `starts ${binary}` : 'fetches the Temporal CLI and starts it'}`
}

async function start(
  env: Env,
  last: ServerRecord | undefined,
  print: (line: string) => void,
): Promise<ServerRecord | undefined> {
  const binary = (await findBinary(env)) ?? (await (await import('./fetch.js')).fetchBinary(env, print))
  await makeHome(env, serverFolder(env))
  return launch(binary, serverFolder(env), last, env)
}

/**
 * Returns false if the process dies first. Any waiting process finishes the set-up, since the starter may have
 * exited.
 */
async function becomesReady(folder: string, record: ServerRecord): Promise<boolean> {
  const target = targetOf(record)
  const deadline = Date.now() + READY_TIMEOUT_MS[record.state]
  do {
    if (record.state === 'ready') {
      if (await succeeds(ping(target))) return true
    } else if ((await attributesAreUsable(target)) && (await succeeds(extendRetention(target)))) {
      await markReady(folder, record)
      return true
    }
    if (Date.now() > deadline) throw unresponsive(folder, record)
    await sleep(30)
  } while (await isAlive(record.process))
  return false
}

/** The dev server has no flag for retention, and its default is a day. */
function extendRetention(target: Target): Promise<unknown> {
  const config = { workflowExecutionRetentionTtl: msToTs('365 days') }
  return callOnce(target, ({ workflowService }) =>
    workflowService.updateNamespace({ namespace: target.namespace, config }),
  )
}

const targetOf = ({ ports }: ServerRecord) => ({
  connectionOptions: { address: `${LOOPBACK}:${ports.grpc}` },
  namespace: 'default',
  url: `http://${LOOPBACK}:${ports.ui}`,
})

const unresponsive = (folder: string, record: ServerRecord): WaggleError =>
  new WaggleError(
    `The embedded Temporal server (process ${record.process.pid}) does not answer. Stop it and try again. Its log is ${join(folder, LOG)}.`,
    { code: 'unavailable', next: commands.down },
  )

const succeeds = (call: Promise<unknown>): Promise<boolean> =>
  call.then(
    () => true,
    () => false,
  )
