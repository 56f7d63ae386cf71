/** A step of an outside agent is what it says up to its next call, or up to the end of its work. */
import type { LiveBoundary } from '../../adapters/executors/output-queue.js'
import { executorRecords } from '../../adapters/executors/record.js'
import type { LiveAgent } from '../../adapters/executors/registry.js'
import { faultPoint } from '../../adapters/fault-points.js'
import { withoutSecretsIn } from '../../adapters/secrets.js'
import { requireWorkspace } from '../../adapters/workspace/folders.js'
import { isKnownToAsk } from '../../domain/agent/executor.js'
import { callsOf, textOf } from '../../domain/agent/messages.js'
import { PLAN_CALL } from '../../domain/agent/outside/calls.js'
import { planOf, replyOf } from '../../domain/agent/outside/reply.js'
import { addReported, NOTHING_REPORTED } from '../../domain/agent/outside/usage.js'
import { describeTasks, type Task } from '../../domain/agent/tasks.js'
import { asStored, type Thread, type Turn } from '../../domain/agent/transcript.js'
import { MAX_TEXT_CHARS } from '../../domain/run/input.js'
import { clip, excerpt } from '../../domain/text.js'
import type { Step } from '../step/context.js'
import { findAgent, waitLimitsOf, supervising, type AgentRef } from './live.js'
import { workingAgent } from './prompt.js'
import { spansOf } from './spans.js'

/** Shaped like the result of `callModel`, so that events derive from both in one way. */
export interface ExecutorReply {
  head: string
  /** Whole when it ends the agent's work, else an excerpt for the UI. */
  text: string
  actions: { kind: 'tool'; summary: string; tool: { name: string } }[]
  /** Why the agent's work is not finished though it has stopped, to tell it. */
  problem?: string
  wasRefused?: true
  tasks?: Task[]
}

/** Waits for the end of the next step, and streams its text meanwhile. */
function nextBoundary({ executor, session }: LiveAgent, agent: string, step: Step): Promise<LiveBoundary> {
  return session.until(() => {
    for (const { type, text } of session.queue.newChunks()) step.emit({ type, agent, delta: text })
    return session.queue.boundary(isKnownToAsk(executor) && session.requests.length === 0)
  }, waitLimitsOf(step))
}

async function storeStep(live: LiveAgent, agent: AgentRef & Thread, head: string, step: Step): Promise<Turn> {
  const { session } = live
  const boundary = await nextBoundary(live, agent.path, step)
  const record = executorRecords(step.store, step.uid, agent.path).session
  const [stored, last] = await Promise.all([
    record.require(),
    agent.head === undefined ? undefined : step.data.node(agent.head).require(),
  ])
  const { cost } = session
  const usage = { ...session.takeUsage(), cost: cost > stored.cost ? cost - stored.cost : null }
  // A title is shortened, so its call is redacted first. Text is redacted once its chunks are joined.
  const reply = replyOf(session.queue.chunks, withoutSecretsIn(boundary, step.redact), {
    id: `call_${head.slice(0, 16)}`,
    isFirst: live.promptedAt === head,
    denial: live.denial,
    followsFailure: live.current?.call?.result?.isError,
  })
  const turn = asStored({
    kind: 'turn',
    parent: agent.head,
    inbox: agent.inbox,
    model: live.executor,
    reply: withoutSecretsIn(reply, step.redact),
    usage,
    spent: addReported(last && last.kind !== 'base' ? last.spent : NOTHING_REPORTED, usage),
    at: new Date().toISOString(),
  })
  await step.data.node(head).keep(turn)
  session.queue.shift()
  live.current = { head, call: boundary.type === 'call' ? boundary.call : undefined }
  if (usage.cost !== null) await record.write({ ...stored, cost })
  faultPoint('reply.stored')
  return turn
}

export async function executorStep(input: Thread & { path: string }, step: Step): Promise<ExecutorReply> {
  const { path } = input
  const { data } = step
  const head = data.turnAfter(path, input)
  const spec = await data.spec(path).shared()
  const agent = { ...input, spec }
  let turn = await data.node(head).read()
  if (!turn) {
    const live = await workingAgent(agent, head, step)
    turn = await supervising(live, step, (within) => storeStep(live, agent, head, within))
  }
  if (turn.kind !== 'turn') throw new Error(`Step ${head} holds no reply.`)
  await data.agent(path).write({ path, head, usage: turn.spent, at: turn.at })

  const { parts, finish, problem } = turn.reply
  const text = textOf(parts).trim()
  const [call] = callsOf(parts)
  if (call) {
    const tasks = planOf(call)
    if (tasks && call.name === PLAN_CALL) {
      await data.result(head, 0).create({ text: describeTasks(tasks), isError: false })
      await spansOf(path, spec.workspace, step).leave(head)
    }
    const action = { kind: 'tool' as const, summary: call.title ?? call.name, tool: { name: call.name } }
    return { head, text: clip(text, 300), actions: [action], tasks }
  }
  // None of its processes may touch the files that are checked or landed next.
  await (await findAgent(path, step))?.stop()
  await spansOf(path, spec.workspace, step).close({ head, goesOn: false, closedBy: 'resume' })
  requireWorkspace(spec.workspace.root)
  return {
    head,
    text: excerpt(text, MAX_TEXT_CHARS),
    actions: [],
    problem,
    ...(finish === 'filtered' && { wasRefused: true }),
  }
}
