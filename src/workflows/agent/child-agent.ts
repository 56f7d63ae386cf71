import { workflowInfo } from '@temporalio/workflow'
import type { RunLink } from '../../domain/run/input.js'
import type { Outcome } from '../../domain/run/memo.js'
import { excerpt } from '../../domain/text.js'
import { ChildRun } from '../run/child-run.js'
import type { Run } from '../run/run.js'
import { runAgent } from './executor.js'
import { newAgent, type Agent } from './state.js'

export interface SubAgentJob {
  path: string
  task: string
  subAgent: { name: string; parent: string }
}

/** An agent whose spec the parent has stored under its path. */
interface StoredAgentJob {
  agent: Agent
}

type StoredAgentOutcome = Outcome & StoredAgentJob

export type ChildAgentInput = (SubAgentJob | StoredAgentJob) & {
  parent: RunLink
  carried?: { agent: Agent; maxTurns?: number }
}

/** Whether Waggle started this workflow as a child. A user's workflow can be a parent too, with any input. */
export const isChildAgentInput = (input: unknown): input is ChildAgentInput =>
  workflowInfo().parent !== undefined &&
  (input as { parent?: Partial<RunLink> | null } | null | undefined)?.parent?.rootId !== undefined

async function startAgent(
  run: Run,
  job: SubAgentJob | StoredAgentJob,
): Promise<{ agent: Agent; maxTurns?: number }> {
  if ('agent' in job) return { agent: job.agent }
  const { path, task, subAgent } = job
  return {
    agent: newAgent(path, task),
    ...(await run.onHost(`start ${subAgent.name}`).openSubAgent({ path, ...subAgent })),
  }
}

/** `agentRun` as a child. It clears no plan and claims no workspace: both are its parent's. */
export async function childAgent(input: ChildAgentInput): Promise<Outcome | StoredAgentOutcome> {
  const run = new ChildRun(input.parent)
  const carried = input.carried ?? (await startAgent(run, input))
  const response = await runAgent(run, carried.agent, {
    ownMaxTurns: carried.maxTurns,
    continueAsNew: () => run.continueAsNew({ ...input, carried }),
  })
  return 'agent' in input
    ? { status: 'complete', response: excerpt(response, 1000), agent: carried.agent }
    : { status: 'complete', response }
}

/** Runs an agent with a stored spec as a child. Returns its final state, so that its conversation can continue. */
export async function runChildAgent(run: Run, path: string, summary: string, agent: Agent): Promise<Agent> {
  const job: StoredAgentJob = { agent }
  return (await run.child<StoredAgentOutcome>('agentRun', path, summary, job)).agent
}
