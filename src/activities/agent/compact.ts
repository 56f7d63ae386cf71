import { faultPoint } from '../../adapters/fault-points.js'
import { forgetServerWindows, serverWindow } from '../../adapters/models/window.js'
import { stepKey } from '../../adapters/store/store.js'
import {
  evictTranscript,
  messagesAfter,
  readChain,
  readTranscript,
} from '../../adapters/store/transcripts.js'
import { planCompaction, sizeOfPinned, type Conversation } from '../../domain/agent/compaction.js'
import { fitImages } from '../../domain/agent/images.js'
import { callsOf, textOf } from '../../domain/agent/messages.js'
import type { AgentSpec } from '../../domain/agent/spec.js'
import { summaryRequest } from '../../domain/agent/summary.js'
import type { Task } from '../../domain/agent/tasks.js'
import {
  spentAfter,
  type Compacted,
  type Thread,
  type TranscriptNode,
} from '../../domain/agent/transcript.js'
import { sizeOf, sizeOfPrompt, windowNamedIn, type LearnedWindow } from '../../domain/agent/window.js'
import { StepError } from '../../domain/errors.js'
import { planProposalSchema } from '../../domain/project/planner/proposal.js'
import { readProposal } from '../../domain/run/proposals.js'
import { totalUsage } from '../../domain/run/usage.js'
import { count } from '../../domain/text.js'
import type { Step } from '../step/context.js'
import { askModel } from '../shared/ask-model.js'
import { agentModel } from './agent-model.js'
import { readPlan } from './plans.js'

/** With fewer free tokens than this, an agent would compact endlessly. */
const MIN_ROOM_TOKENS = 200
/** The share of an overflowing request that is assumed to fit, if the provider's error names no limit. */
const SHARE_THAT_FITS = 0.75
const MAX_SUMMARY_TRIES = 4

export interface Compact extends Thread {
  path: string
  tasks: Task[]
  /** The hash of the stored draft plan. */
  draft?: string
  learned?: LearnedWindow
  /** The error, where the model refused the request. */
  overflow?: string
}

/** Stores the draft plan. It is separate from `compact`, since only the workspace's host can read the plan file. */
export async function keepDraftPlan({ path }: { path: string }, step: Step): Promise<{ draft?: string }> {
  const { access, workspace } = await step.data.spec(path).require()
  return access === 'plan' ? { draft: (await readPlan(workspace, step)).plan?.hash } : {}
}

/** A project's planner has no plan file: it gives its plan as a reply. */
function proposedPlan({ access, subAgent }: AgentSpec, nodes: TranscriptNode[]): string | undefined {
  if (access !== 'read' || subAgent !== undefined) return undefined
  const replies = nodes.flatMap((node) =>
    node.kind === 'turn' && callsOf(node.reply.parts).length === 0 ? [textOf(node.reply.parts)] : [],
  )
  return replies.findLast((text) => readProposal(text, planProposalSchema).value) ?? replies.findLast(Boolean)
}

async function readConversation(input: Compact, spec: AgentSpec, window: number, { data }: Step) {
  const { messages, last } = await readTranscript(data, input.head)
  const nodes = (await readChain(data, input.head)).map(({ node }) => node)
  const { inbox } = nodes.find((node) => node.kind !== 'base') ?? input
  const conversation: Conversation = {
    messages: fitImages([...messages, ...(await messagesAfter(data, messages, input))], window),
    request: inbox.find((entry) => 'say' in entry)?.say,
    tasks: input.tasks,
    draft: input.draft === undefined ? proposedPlan(spec, nodes) : await data.plan(input.draft).require(),
  }
  return { conversation, last }
}

async function noRoom(
  path: string,
  model: string,
  pinned: number,
  { settings, env }: Step,
): Promise<StepError> {
  const served = await serverWindow(model, settings, env)
  forgetServerWindows()
  const fix = served
    ? `It is served with ${count(served.tokens, 'token')}. ${served.fix}`
    : 'Choose a model with a larger window'
  return new StepError(
    'context_overflow',
    `The instructions, task, plan and task list of ${path} take about ${count(pinned, 'token')}, which leaves no room in the window of ${model}. ` +
      `${fix}, or raise --max-context-tokens if it is set.`,
  )
}

async function buildCompaction(input: Compact, step: Step): Promise<Compacted> {
  const { path, overflow } = input
  const spec = await step.data.spec(path).require()
  const { model, stated, reserve, window: assumedWindow } = await agentModel(spec, input.learned, step)
  const { conversation, last } = await readConversation(input, spec, assumedWindow, step)
  const pinned = sizeOfPrompt(spec) + sizeOfPinned(conversation)
  const size = sizeOfPrompt(spec) + sizeOf(conversation.messages)
  const windowFromOverflow = (error: string) =>
    Math.min(size, windowNamedIn(error) ?? pinned + (size - pinned) * SHARE_THAT_FITS)
  // Do not stream the summary, which would look like a reply from the agent.
  const quietStep: Step = {
    ...step,
    emit: (event) => (event.type === 'retry' || event.type === 'notice' ? step.emit(event) : undefined),
  }

  let window = Math.min(assumedWindow, overflow === undefined ? Infinity : windowFromOverflow(overflow))
  for (let tries = 1; ; tries++) {
    if (window - pinned < MIN_ROOM_TOKENS) throw await noRoom(path, model, pinned, step)
    const { older, summaryTokens, withSummary } = planCompaction(conversation, window - pinned)
    try {
      const request = summaryRequest(older, summaryTokens, window)
      const { reply, usage = totalUsage([]) } =
        older.length > 0 ? await askModel(quietStep, { agent: path, model, request, reserve }) : {}
      return {
        kind: 'compaction',
        parent: input.head,
        inbox: input.inbox,
        messages: withSummary(textOf(reply?.parts ?? []).trim()),
        learned: window < (stated ?? Infinity) ? { model, stated, tokens: Math.floor(window) } : undefined,
        model,
        usage,
        spent: spentAfter(last, usage),
        at: new Date().toISOString(),
      }
    } catch (error) {
      const overflowed = error instanceof StepError && error.reason === 'context_overflow'
      if (!overflowed || tries === MAX_SUMMARY_TRIES) throw error
      window = (window + pinned) / 2
    }
  }
}

/** Replaces the older turns with a summary, and returns the transcript's new head. */
export async function compact(
  input: Compact,
  step: Step,
): Promise<{ head: string; learned?: LearnedWindow }> {
  const { path } = input
  const head = stepKey(step.uid, [path, 'compaction', input.head, input.inbox])
  const node = await step.data.node(head).once(() => buildCompaction(input, step))
  faultPoint('reply.stored')
  evictTranscript(input.head)
  if (node.kind !== 'compaction') throw new Error(`Step ${head} holds no compaction.`)
  await step.data.agent(path).write({ path, head, usage: node.spent, at: node.at })
  step.emit({ type: 'notice', message: `Compacted the conversation of ${path} to fit its model's window.` })
  return { head, learned: node.learned }
}
