/** Sends a signal to a run, and waits for the workflow's verdict on it. */
import { randomUUID } from 'node:crypto'
import { WorkflowNotFoundError } from '@temporalio/client'
import { commands } from '../../domain/commands.js'
import { WaggleError } from '../../domain/errors.js'
import { isShared } from '../../domain/run/hosts.js'
import type { Server } from '../../temporal/index.js'
import type { ClientContext } from '../context.js'
import { markingUnattended } from '../workers/unattended.js'
import { storeMismatch } from './cluster.js'
import { hasWorker, readRun, type RunView } from './view.js'

const VERDICT_TIMEOUT_MS = 60_000
/** A worker handles a signal within milliseconds, and a person is waiting. */
const FIRST_POLL_MS = 4

export function requireOpen(view: RunView): RunView {
  if (view.open) return view
  const how = view.interrupted?.reason ?? view.status
  throw new WaggleError(`Run ${view.runId} has ended (${how}), and takes nothing more. Start a new run.`, {
    code: 'run_ended',
  })
}

const noWorkerResponds = ({ runId, queue }: RunView) =>
  isShared(queue)
    ? new WaggleError(`Run ${runId} has your request, and acts on it when a worker of ${queue} is back.`, {
        code: 'unavailable',
        next: commands.worker(queue),
      })
    : new WaggleError(
        `Run ${runId} has your request, but its worker does not respond. Wake or end that process.`,
        {
          code: 'unavailable',
        },
      )

/** Waits until `find` gives a value. Where the run has no worker, starts one that runs no steps. */
async function awaitWorkflow<Value>(
  context: ClientContext,
  server: Server,
  view: RunView,
  find: (view: RunView) => Value | undefined,
): Promise<Value> {
  const { env, store, bus, workers } = context
  const { runId, queue } = view
  const deadline = Date.now() + VERDICT_TIMEOUT_MS
  const poll = async () => {
    const value = find(await readRun(server, runId))
    if (value !== undefined || Date.now() < deadline) return value
    throw noWorkerResponds(view)
  }
  const pollWithWorker = async () => {
    if (workers.serves(queue) || (await hasWorker(server, env, queue))) return poll()
    // A temporary worker with a different store could not read or write the run's large payloads.
    if (await storeMismatch(view, store)) throw noWorkerResponds(view)
    const handle = () => workers.withoutSteps(server, queue, () => bus.pollUntil(runId, poll))
    return isShared(queue) ? handle() : markingUnattended(context, queue, handle)
  }
  return bus.pollUntil(runId, pollWithWorker, { firstDelayMs: FIRST_POLL_MS })
}

/** A run that has just closed is reported by the wait that follows. */
const ignoreIfClosed = (error: unknown): void => {
  if (!(error instanceof WorkflowNotFoundError)) throw error
}

export async function sendSignal(
  context: ClientContext,
  server: Server,
  view: RunView,
  name: string,
  payload: object,
): Promise<string> {
  const requestId = randomUUID()
  await server.client.workflow
    .getHandle(requireOpen(view).runId)
    .signal(name, { ...payload, requestId })
    .catch(ignoreIfClosed)
  return awaitVerdict(context, server, view, requestId)
}

/** For a signal that only an open run needs. The run may end before the signal reaches it, which is no error. */
export async function signalUnlessEnded(
  context: ClientContext,
  server: Server,
  view: RunView,
  name: string,
  payload: object = {},
): Promise<void> {
  try {
    await sendSignal(context, server, view, name, payload)
  } catch (error) {
    if ((await readRun(server, view.runId)).open) throw error
  }
}

/** Gives the message of an accepted verdict, and throws that of a refusal. */
export async function awaitVerdict(
  context: ClientContext,
  server: Server,
  view: RunView,
  requestId: string,
): Promise<string> {
  const verdict = await awaitWorkflow(context, server, view, (now) => {
    const mine = now.verdicts?.find((each) => each.requestId === requestId)
    if (!mine) requireOpen(now)
    return mine
  })
  if (!verdict.accepted) throw new WaggleError(verdict.message, { code: 'refused' })
  return verdict.message
}

export const requestCancel = (server: Server, runId: string): Promise<unknown> =>
  server.client.workflow.getHandle(runId).cancel().catch(ignoreIfClosed)

export async function cancelRun(context: ClientContext, server: Server, view: RunView): Promise<RunView> {
  await requestCancel(server, requireOpen(view).runId)
  return awaitWorkflow(context, server, view, (now) => (now.open ? undefined : now))
}
