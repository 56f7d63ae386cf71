import { LRUCache } from 'lru-cache'
import { faultPoint } from '../../adapters/fault-points.js'
import { priceProblem } from '../../adapters/models/cost.js'
import { callModel, costOf } from '../../adapters/models/index.js'
import { forgetServerWindows, serverWindow } from '../../adapters/models/window.js'
import { charges } from '../../adapters/store/charges.js'
import { shownImages } from '../../domain/agent/images.js'
import type { Message, ModelReply, ModelRequest, TokenCounts } from '../../domain/agent/messages.js'
import { estimateTokens, requestTokens } from '../../domain/agent/request.js'
import { sentIfCut } from '../../domain/agent/window.js'
import { StepError } from '../../domain/errors.js'
import { isCapped, spendOf } from '../../domain/run/budget.js'
import { modelInfoFlag } from '../../domain/run/model-info.js'
import { totalUsage, type Usage } from '../../domain/run/usage.js'
import { count } from '../../domain/text.js'
import { checkBudget } from './budget.js'
import { noVisionNotice, sendWithImages } from './send-images.js'
import type { Step } from '../step/context.js'

interface AgentModelCall {
  agent: string
  model: string
  request: ModelRequest
  /** The fraction of the run's budget that this call must leave for later calls. */
  reserve?: number
  /** Takes what the user should know. By default it is only a live event. */
  onNotice?: (message: string) => void
}

const usageWithCost = async (model: string, tokens: TokenCounts, { settings }: Step): Promise<Usage> => ({
  ...tokens,
  modelCalls: 1,
  cost: (await costOf(model, tokens, settings.modelInfo)) ?? null,
})

async function requireBudget({ model, reserve }: AgentModelCall, step: Step): Promise<void> {
  // A raw `resume` signal can set a cost limit or a model that no client has validated.
  const problem =
    step.settings.maxCost === undefined ? undefined : await priceProblem(model, step.settings.modelInfo)
  if (problem !== undefined) throw new StepError('unpriced', problem)
  const overBudget = await checkBudget({ reserve }, step)
  if (overBudget) throw new StepError(overBudget.reason, overBudget.message, false, overBudget.resumeWith)
}

/**
 * Records the cost before the reply is stored, so that a crash cannot hide it. Missing token counts are
 * estimated.
 */
async function charge(
  { model, request }: AgentModelCall,
  { tokens, parts }: ModelReply,
  step: Step,
): Promise<void> {
  const inputTokens = tokens.inputTokens || requestTokens(request)
  const outputTokens = tokens.outputTokens || estimateTokens(parts)
  const usage = await usageWithCost(model, { ...tokens, inputTokens, outputTokens }, step)
  await charges(step.store, step.uid).add(spendOf(usage))
}

/** A reply that the provider filtered is billed but appears in no transcript, so record its usage separately. */
async function recordWithheld(agent: string, usage: Usage, { data }: Step): Promise<void> {
  const path = `${agent} (withheld)`
  const earlier = await data.agent(path).read()
  const spent = totalUsage(earlier ? [earlier.usage, usage] : [usage])
  await data.agent(path).write({ path, usage: spent, at: new Date().toISOString() })
}

/** Refuses a request that is over the user's limit, or that the server would cut in silence. */
async function requireRoom({ model, request }: AgentModelCall, { settings, env }: Step): Promise<void> {
  const { maxContextTokens } = settings
  if (maxContextTokens !== undefined && requestTokens(request) > maxContextTokens) {
    throw new StepError(
      'context_overflow',
      `The next request is over maxContextTokens (${maxContextTokens}). Raise it to go on.`,
    )
  }
  const window = await serverWindow(model, settings, env)
  if (!window?.dropsOverflow || requestTokens(request) <= window.tokens) return
  forgetServerWindows()
  throw new StepError(
    'context_overflow',
    `${model} is served with a context length of ${count(window.tokens, 'token')}, and would drop part of the next request. ${window.fix}.`,
  )
}

function cutNotice({ model, request }: AgentModelCall, { inputTokens }: TokenCounts): string | undefined {
  const sent = sentIfCut(request, inputTokens)
  return sent === undefined
    ? undefined
    : `${model} counted ${count(inputTokens, 'token')} in a request of about ${count(sent, 'token')}, so its server may have dropped the rest. ` +
        `If so, give it a larger context window, or state the one that it has with ${modelInfoFlag(model, 'window=N')}.`
}

const noticed = new LRUCache<string, true>({ max: 1000 })

/** Tells the user once in a run, and not at every turn. */
function noticeOnce(
  { model, onNotice }: AgentModelCall,
  { uid, emit }: Step,
  subject: string,
  message: string | undefined,
): void {
  const key = `${uid} ${model} ${subject}`
  if (message === undefined || noticed.has(key)) return
  noticed.set(key, true)
  if (onNotice) onNotice(message)
  else emit({ type: 'notice', message })
}

/** Sends one model request: checks the budget, emits progress events and records the cost. */
export async function askModel(
  step: Step,
  call: AgentModelCall,
): Promise<{ reply: Omit<ModelReply, 'tokens'>; usage: Usage }> {
  const { agent, model, request } = call
  const notify = (subject: string, message: string) => noticeOnce(call, step, subject, message)
  const send = (messages: Message[], imageData?: ReadonlyMap<string, string>) =>
    callModel({
      model: step.toolbox.models.get(model) ?? model,
      request: { ...request, messages, effort: step.settings.effort },
      imageData,
      env: step.env,
      signal: step.signal,
      onText: (delta) => step.emit({ type: 'text', agent, delta }),
      onReasoning: (delta) => step.emit({ type: 'reasoning', agent, delta }),
      onEffortRefused: (notice) => notify('effort', notice),
      onAdjust(rule) {
        if (rule === 'noImages' && shownImages(messages).length > 0) notify('vision', noVisionNotice(model))
      },
    })
  await requireRoom(call, step)
  await requireBudget(call, step)
  const { tokens, ...reply } = await step.gate.call(model, step.signal, () => {
    step.emit({ type: 'model_start', agent })
    return sendWithImages({ model, messages: request.messages, send, notify }, step)
  })
  faultPoint('reply.received')
  noticeOnce(call, step, 'cut', cutNotice(call, tokens))
  if (isCapped(step.settings)) await charge(call, { tokens, ...reply }, step)
  const usage = await usageWithCost(model, tokens, step)
  step.gate.spent(model, usage)
  if (reply.finish === 'filtered') {
    await recordWithheld(agent, usage, step)
    throw new StepError(
      'filtered',
      `The provider of ${model} withheld its reply. Try again, or use another model.`,
    )
  }
  return { reply, usage }
}
