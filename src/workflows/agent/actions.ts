import { CancellationScope, ChildWorkflowFailure, patched, rootCause } from '@temporalio/workflow'
import { denialIn, matchesTool, TOO_LONG_TO_APPROVE } from '../../domain/agent/approval.js'
import type { Action } from '../../domain/agent/dispatch.js'
import { outputResult } from '../../domain/agent/output.js'
import { judgeRepeats, type Attempt } from '../../domain/agent/repeats.js'
import { applyTaskCall, liveTasks } from '../../domain/agent/tasks.js'
import { TOOL_FAILED } from '../../domain/agent/tool-failure.js'
import type { ToolResult } from '../../domain/agent/transcript.js'
import { HOST_GONE } from '../../domain/run/hosts.js'
import type { Outcome } from '../../domain/run/memo.js'
import { describeAnswer } from '../../domain/run/questions.js'
import { excerpt } from '../../domain/text.js'
import { updateMemo } from '../run/memo.js'
import type { Run } from '../run/run.js'
import { StepFailed } from '../run/step.js'
import { keepForExecutor, type Agent, type Call } from './state.js'
import { askAboutBlockedHosts, noteHostUse } from './hosts.js'
import type { SubAgentJob } from './child-agent.js'

interface CallAt {
  head: string
  index: number
}

/** The patch covers a rolling upgrade, in which a 0.1.0 worker may already have parked the run on this failure. */
const ON_TOOL_FAILURE = {
  giveUpOn: (reason: string) => reason === TOOL_FAILED && patched('failed-tool-calls'),
}

const ON_FAILURE_OR_NO_HOST = { giveUpOn: (reason: string) => reason === TOOL_FAILED || reason === HOST_GONE }

/** Returns an excerpt of the result. The activity stores all of it for the model. */
async function runTool(
  run: Run,
  agent: Agent,
  { summary, runsAnywhere }: Extract<Action, { kind: 'tool' }>,
  at: CallAt,
): Promise<ToolResult> {
  const policy = agent.allowance === undefined ? ON_TOOL_FAILURE : ON_FAILURE_OR_NO_HOST
  try {
    const steps = runsAnywhere ? run.anywhere(summary, policy) : run.onHost(summary, policy)
    const stored = await steps.callTool({ path: agent.path, ...at, onceHosts: agent.onceHosts })
    if (stored.hosts) noteHostUse(run, agent, summary, stored.hosts)
    // In a history of 0.1.0, a failed call is a completed activity.
    return { text: stored.excerpt, isError: stored.isError }
  } catch (error) {
    if (!(error instanceof StepFailed)) throw error
    const result = { text: error.message, isError: true }
    // No activity ran, so the store has no result.
    if (error.reason === HOST_GONE) agent.inbox.push({ call: at.index, ...result })
    return result
  }
}

async function delegate(
  run: Run,
  parent: Agent,
  action: Extract<Action, { kind: 'delegate' }>,
): Promise<ToolResult> {
  const path = `${parent.path}/${action.agent}-${++parent.children}`
  const job: SubAgentJob = {
    path,
    task: action.prompt,
    subAgent: { name: action.agent, parent: parent.path },
  }
  try {
    const { response } = await run.child<Outcome>('agentRun', path, action.summary, job)
    return { text: excerpt(response, 24_000), isError: false }
  } catch (error) {
    if (CancellationScope.current().consideredCancelled || !(error instanceof ChildWorkflowFailure))
      throw error
    return { text: `The sub-agent did not finish. ${rootCause(error) ?? ''}`, isError: true }
  }
}

/** Asks for approval if the call needs it. Returns the action, or a refusal if it is denied. */
async function withApproval(run: Run, agent: Agent, call: Call, head: string): Promise<Action> {
  const { action, index, approval } = call
  const { tool, summary } = action
  if (!tool || action.kind === 'refuse' || approval === 'settled' || agent.allowance !== undefined)
    return action
  const isNamed = run.settings.approveTools?.some((pattern) => matchesTool(pattern, tool.name))
  if (!tool.needsApproval && !isNamed && !approval) return action

  const questions =
    approval ?? (await run.anywhere(`ask to approve ${summary}`).showCall({ head, index })).questions
  call.approval = questions
  const reason = questions ? denialIn(await run.ask(agent.path, questions)) : TOO_LONG_TO_APPROVE
  call.approval = 'settled'
  return reason === undefined ? action : { kind: 'refuse', reason, summary, tool }
}

/** Returns the result, or an excerpt if an activity has stored it. */
async function perform(run: Run, agent: Agent, action: Action, at: CallAt): Promise<ToolResult> {
  switch (action.kind) {
    case 'tool':
      return runTool(run, agent, action, at)
    case 'delegate':
      return delegate(run, agent, action)
    case 'ask': {
      const text = describeAnswer(action.questions, await run.ask(agent.path, action.questions))
      keepForExecutor(agent, text)
      return { text, isError: false }
    }
    case 'task': {
      const { tasks, ...result } = applyTaskCall(agent.tasks, action.call)
      agent.tasks = tasks
      return result
    }
    case 'output': {
      const failed = agent.calls?.attempts.filter(({ failure }) => failure !== undefined) ?? []
      if (failed.length === 0) Object.assign(agent, { output: action.output, outputTries: 0 })
      return outputResult(failed.map(({ summary }) => summary))
    }
    case 'refuse':
      return { text: action.reason, isError: true }
  }
}

async function stopRepeats(run: Run, agent: Agent, attempts: Attempt[]): Promise<void> {
  if (agent.allowance !== undefined) {
    const calls = attempts.map(({ fingerprint }) => fingerprint).join()
    if (calls === agent.lastCalls) agent.allowance = Math.min(agent.allowance, agent.turns + 1)
    agent.lastCalls = calls
    return
  }
  const { failing, warning, park } = judgeRepeats(agent.path, agent.failing ?? [], attempts)
  agent.failing = failing
  if (warning) agent.inbox.push({ say: warning })
  if (park) await run.park(park)
}

/** Runs the next batch of a reply's calls, and gives each exactly one result. */
export async function runNextBatch(
  run: Run,
  agent: Agent,
  calls: NonNullable<Agent['calls']>,
): Promise<void> {
  const { head, batches, attempts } = calls
  // The run may have continued as new while this question was open.
  if (agent.blocked) await askAboutBlockedHosts(run, agent, agent.blocked)
  const [batch = []] = batches
  // One question at a time, so that an answer needs no id.
  for (const call of batch) call.action = await withApproval(run, agent, call, head)
  await Promise.all(
    batch.map(async ({ action, index }) => {
      const { text, isError } = await perform(run, agent, action, { head, index })
      const { kind, tool, summary } = action
      if (kind !== 'tool') agent.inbox.push({ call: index, text, isError })
      if (isError && kind !== 'tool' && kind !== 'delegate') (agent.refused ??= []).push(summary)
      if (tool) attempts.push({ fingerprint: tool.fingerprint, summary, failure: isError ? text : undefined })
    }),
  )
  if (batch.some(({ action }) => action.kind === 'task')) updateMemo({ tasks: liveTasks(agent.tasks) })
  batches.shift()
  if (agent.blocked) await askAboutBlockedHosts(run, agent, agent.blocked)
  if (batches.length > 0) return
  agent.calls = undefined
  await stopRepeats(run, agent, attempts)
}
