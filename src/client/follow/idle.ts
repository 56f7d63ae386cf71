/** One agent may wait for a person while others work on. Only the server knows whether any does. */
import { setTimeout as sleep } from 'node:timers/promises'
import type { Server } from '../../temporal/index.js'
import { describe } from '../../temporal/workflows.js'
import type { RunView } from '../runs/view.js'

// The server lists no signal that is on its way from one workflow to another.
const SIGNAL_MS = 250

/** The history length of a workflow and of each below it, or undefined where one of them has work. */
async function idleHistoryLengths(server: Server, workflowId: string): Promise<number[] | undefined> {
  const info = await describe(server, workflowId)
  if (info?.status.name !== 'RUNNING') return undefined
  const { pendingWorkflowTask, pendingActivities, pendingChildren } = info.raw
  if (pendingWorkflowTask || pendingActivities?.length) return undefined
  const below = await Promise.all(
    (pendingChildren ?? []).map((child) => idleHistoryLengths(server, child.workflowId ?? '')),
  )
  return below.every((lengths) => lengths !== undefined) ? [info.historyLength, ...below.flat()] : undefined
}

/** Whether a run is still as `view` shows it, with nothing left that it can do by itself. */
export async function isIdle(server: Server, { runId, historyLength }: RunView): Promise<boolean> {
  const lengths = await idleHistoryLengths(server, runId)
  if (lengths?.[0] !== historyLength) return false
  if (lengths.length === 1) return true
  await sleep(SIGNAL_MS)
  return String(await idleHistoryLengths(server, runId)) === String(lengths)
}
