/** Sends a person's word to a run, and waits for the workflow's verdict on it. */
import { randomUUID } from 'node:crypto'
import { WorkflowNotFoundError } from '@temporalio/client'
import type { Env } from '../../adapters/secrets.js'
import { openStore } from '../../adapters/store/store.js'
import { commands } from '../../domain/commands.js'
import { WaggleError } from '../../domain/errors.js'
import { isShared } from '../../domain/run/hosts.js'
import { storeMismatch } from './cluster.js'
import type { RunEventBus } from '../follow/event-bus.js'
import type { Server } from '../../temporal/index.js'
import { hasWorker, readRun, type RunView } from './view.js'
import type { WorkerPool } from '../follow/worker-pool.js'

export interface Line {
  server: Server
  env: Env
  pulse: RunEventBus
  workers: WorkerPool
}

const VERDICT_WITHIN_MS = 60_000

export function requireOpen(view: RunView): RunView {
  if (view.open) return view
  const how = view.interrupted?.reason ?? view.status
  throw new WaggleError(`Run ${view.runId} has ended (${how}), and takes nothing more. Start a new run.`)
}

/** Waits until the workflow has done something. With no worker around, one that runs no steps is started for that. */
async function awaitWorkflow<Value>(
  line: Line,
  view: RunView,
  find: (view: RunView) => Value | undefined,
): Promise<Value> {
  const { server, env, pulse, workers } = line
  const { runId, queue } = view
  const deadline = Date.now() + VERDICT_WITHIN_MS
  const forItsWorker = () =>
    new WaggleError(
      isShared(queue)
        ? `Run ${runId} has your request, and takes it up when a worker of ${queue} is back. Start one with \`${commands.worker(queue)}\`.`
        : `Run ${runId} has your request, but its worker does not respond. Wake or end that process.`,
    )
  const look = async () => {
    const value = find(await readRun(server, runId))
    if (value !== undefined || Date.now() < deadline) return value
    throw forItsWorker()
  }
  return pulse.until(runId, async () => {
    if (workers.serves(queue) || (await hasWorker(server, env, queue))) return look()
    // With another store it could neither read the run's long payloads nor leave any for the run's own workers.
    if (await storeMismatch(view, openStore(env))) throw forItsWorker()
    return workers.listen(server, queue, () => pulse.until(runId, look))
  })
}

const unlessClosed = (error: unknown): void => {
  if (!(error instanceof WorkflowNotFoundError)) throw error
}

export async function sendSignal(line: Line, view: RunView, name: string, payload: object): Promise<string> {
  const requestId = randomUUID()
  await line.server.client.workflow
    .getHandle(requireOpen(view).runId)
    .signal(name, { ...payload, requestId })
    .catch(unlessClosed)
  return awaitVerdict(line, view, requestId)
}

/** Gives the words of an accepted verdict, and throws those of a refusal. */
export async function awaitVerdict(line: Line, view: RunView, requestId: string): Promise<string> {
  const verdict = await awaitWorkflow(line, view, (now) => {
    const mine = now.verdicts?.find((each) => each.requestId === requestId)
    if (!mine) requireOpen(now)
    return mine
  })
  if (!verdict.accepted) throw new WaggleError(verdict.message)
  return verdict.message
}

export const requestCancel = (server: Server, runId: string): Promise<unknown> =>
  server.client.workflow.getHandle(runId).cancel().catch(unlessClosed)

export async function cancelRun(line: Line, view: RunView): Promise<RunView> {
  await requestCancel(line.server, requireOpen(view).runId)
  return awaitWorkflow(line, view, (now) => (now.open ? undefined : now))
}
