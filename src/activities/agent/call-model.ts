import { faultPoint } from '../../adapters/fault-points.js'
import { messagesAfter, readTranscript, cacheTranscript } from '../../adapters/store/transcripts.js'
import { requireWorkspace } from '../../adapters/workspace/folders.js'
import { builtInsOf } from '../../adapters/tools/index.js'
import { prepareCalls, type Action } from '../../domain/agent/dispatch.js'
import { withUpdate } from '../../domain/agent/facts.js'
import { fitImages } from '../../domain/agent/images.js'
import { textOf } from '../../domain/agent/messages.js'
import { OUTPUT_TOOL } from '../../domain/agent/output.js'
import { buildRequest } from '../../domain/agent/request.js'
import type { AgentSpec } from '../../domain/agent/spec.js'
import { asStored, replyMessage, spentAfter, type Thread } from '../../domain/agent/transcript.js'
import { withUnknownArguments } from '../../domain/agent/unknown-arguments.js'
import { isFull, type LearnedWindow } from '../../domain/agent/window.js'
import { MAX_TEXT_CHARS } from '../../domain/run/input.js'
import { clip, excerpt } from '../../domain/text.js'
import type { Step } from '../step/context.js'
import { askModel } from '../shared/ask-model.js'
import { agentModel } from './agent-model.js'
import { checkOutput } from './check-output.js'
import { nextUpdate } from './facts.js'
import { snapshotWhileThinking } from './snapshots.js'

/** Turns between writes of an agent's record. Readers find the later turns themselves, at one read each. */
const TURNS_PER_RECORD = 10

export interface Reply {
  head: string
  /** Whole when it ends the agent's work, else an excerpt for the UI. */
  text: string
  actions: Action[]
  wasCut?: true
  /** Why the reply is no last word, to tell the model. `text` is then empty. */
  problem?: string
  /** The agent has an output schema, and this reply tries to end its work: by `__output__`, or in plain text. */
  isOutputTry?: true
  tokens: { in: number; out: number }
  /** For the user. */
  notices?: string[]
}

type CallModel = Thread & { path: string; learned?: LearnedWindow }

/** Undefined where the conversation should be compacted first. */
async function requestTurn(
  head: string,
  input: CallModel,
  spec: AgentSpec,
  step: Step,
  onNotice: (message: string) => void,
) {
  const { model, window, reserve } = await agentModel(spec, input.learned, step)
  const { messages: earlier, last } = await readTranscript(step.data, input.head)
  const [added, update] = await Promise.all([
    messagesAfter(step.data, earlier, input),
    nextUpdate({ path: input.path, spec, window }, earlier, step),
  ])
  const messages = [...earlier, ...withUpdate(added, update)]
  const reported = last?.kind === 'turn' && last.model === model ? last.usage : undefined
  const fitted = fitImages(messages, window)
  const limit = { tokens: window, isCapped: step.settings.maxContextTokens !== undefined }
  if (last?.kind !== 'compaction' && isFull({ ...spec, messages: fitted }, reported, limit)) return undefined

  const request = buildRequest(spec, fitted, model)
  const { reply, usage } = await snapshotWhileThinking(
    spec,
    step,
    askModel(step, { agent: input.path, model, request, reserve, onNotice }),
  )
  const turn = asStored({
    kind: 'turn',
    parent: input.head,
    inbox: input.inbox,
    update,
    model,
    reply: { ...reply, parts: withUnknownArguments(reply.parts, builtInsOf(spec)) },
    usage,
    spent: spentAfter(last, usage),
    at: new Date().toISOString(),
  })
  // If two attempts race, the first to store its turn wins.
  if (!(await step.data.node(head).keep(turn))) return step.data.node(head).require()
  faultPoint('reply.stored')
  cacheTranscript(head, { messages: [...messages, replyMessage(turn)], last: turn }, input.head)
  return turn
}

export async function callModel(input: CallModel, step: Step): Promise<Reply | { isFull: true }> {
  const { path } = input
  const { data } = step
  const head = data.turnAfter(path, input)
  const spec = await data.spec(path).shared()
  // A final reply must not complete a run whose folder is gone. With a shared store, it may be on another machine.
  if (!step.store.host) requireWorkspace(spec.workspace.root)
  const notices: string[] = []
  const turn =
    (await data.node(head).read()) ??
    (await requestTurn(head, input, spec, step, (notice) => notices.push(notice)))
  if (!turn) return { isFull: true }
  if (turn.kind !== 'turn') throw new Error(`Step ${head} holds no model reply.`)

  const { problem } = turn.reply
  const text = problem ? '' : textOf(turn.reply.parts).trim()
  const actions = await Promise.all(
    prepareCalls(spec, turn.reply, builtInsOf(spec)).map((each) => checkOutput(each, spec, step)),
  )
  const isOutputTry =
    spec.output && (actions.length === 0 || actions.some(({ tool }) => tool?.name === OUTPUT_TOOL))
  const isMidway = input.inbox.length === 0 && actions.length > 0
  if (!isMidway || turn.spent.modelCalls % TURNS_PER_RECORD === 1)
    await data.agent(path).write({ path, head, usage: turn.spent, at: turn.at })
  for (const { kind } of actions) if (kind === 'refuse') step.gate.countToolCall(true)
  return {
    head,
    text: actions.length === 0 || isOutputTry ? excerpt(text, MAX_TEXT_CHARS) : clip(text, 300),
    actions,
    ...(turn.reply.finish === 'length' && { wasCut: true }),
    ...(problem && { problem }),
    ...(isOutputTry && { isOutputTry }),
    tokens: { in: turn.usage.inputTokens, out: turn.usage.outputTokens },
    ...(notices.length > 0 && { notices }),
  }
}
