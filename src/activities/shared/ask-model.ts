import { faultPoint } from '../../adapters/fault-points.js'
import { priceProblem } from '../../adapters/models/cost.js'
import { callModel, costOf } from '../../adapters/models/index.js'
import { charges } from '../../adapters/store/charges.js'
import type { ModelReply, ModelRequest, TokenCounts } from '../../domain/agent/messages.js'
import { estimateTokens } from '../../domain/agent/request.js'
import { StepError } from '../../domain/errors.js'
import { isCapped, spendOf } from '../../domain/run/budget.js'
import { totalUsage, type Usage } from '../../domain/run/usage.js'
import { checkBudget } from './budget.js'
import type { Step } from '../step/context.js'

interface Ask {
  agent: string
  model: string
  request: ModelRequest
  /** The share of the run's cap that this call must leave for later ones. */
  reserve?: number
}

const priced = async (model: string, tokens: TokenCounts): Promise<Usage> => ({
  ...tokens,
  modelCalls: 1,
  cost: (await costOf(model, tokens)) ?? null,
})

async function requireBudget({ model, reserve }: Ask, step: Step): Promise<void> {
  // A bare `resume` signal can bring a cap or a model that no client has checked.
  const problem = step.settings.maxCost === undefined ? undefined : await priceProblem(model)
  if (problem !== undefined) throw new StepError('unpriced', problem)
  const cause = await checkBudget({ reserve }, step)
  if (cause) throw new StepError(cause.reason, cause.message, false, cause.resumeWith)
}

/** Stored before the reply is, so that a crash hides no spending. Tokens that a server leaves uncounted are estimated. */
async function charge({ model, request }: Ask, { tokens, parts }: ModelReply, step: Step): Promise<void> {
  const inputTokens = tokens.inputTokens || estimateTokens(request)
  const outputTokens = tokens.outputTokens || estimateTokens(parts)
  const usage = await priced(model, { ...tokens, inputTokens, outputTokens })
  await charges(step.store, step.uid).add(spendOf(usage))
}

/** A withheld reply is paid for, and is in no transcript. */
async function recordWithheld(agent: string, usage: Usage, { data }: Step): Promise<void> {
  const path = `${agent} (withheld)`
  const earlier = await data.agent(path).read()
  const spent = totalUsage(earlier ? [earlier.usage, usage] : [usage])
  await data.agent(path).write({ path, usage: spent, at: new Date().toISOString() })
}

/** One request to a model, within the run's budget, with its progress and its price. */
export async function askModel(
  step: Step,
  ask: Ask,
): Promise<{ reply: Omit<ModelReply, 'tokens'>; usage: Usage }> {
  const { agent, model, request } = ask
  const { maxContextTokens } = step.settings
  if (maxContextTokens !== undefined && estimateTokens(request) > maxContextTokens) {
    throw new StepError(
      'context_overflow',
      `The next request is over maxContextTokens (${maxContextTokens}). Raise it to go on.`,
    )
  }
  await requireBudget(ask, step)
  const { tokens, ...reply } = await step.gate.call(model, step.signal, () => {
    step.emit({ type: 'model_start', agent })
    return callModel({
      model: step.toolbox.models.get(model) ?? model,
      request,
      env: step.env,
      signal: step.signal,
      onText: (delta) => step.emit({ type: 'text', agent, delta }),
    })
  })
  faultPoint('reply.received')
  if (isCapped(step.settings)) await charge(ask, { tokens, ...reply }, step)
  const usage = await priced(model, tokens)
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
