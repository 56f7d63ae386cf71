import { isDeepStrictEqual } from 'node:util'
import type { ModelReply, ModelRequest } from '../../domain/agent/messages.js'
import type { StepError } from '../../domain/errors.js'
import type { Env } from '../secrets.js'
import { attempt, type Listeners } from './attempt.js'
import { idleSeconds } from './choose.js'
import { connectCustom, type CustomModel } from './connect/custom.js'
import { connect, takesImagesInResults } from './connect/index.js'
import { endpointOf, type Endpoint } from './endpoint.js'
import { detailsOf, failureOf } from './failures.js'
import { PROVIDERS } from './providers.js'
import { constrainedReply, regularReply, type ReplyRuleName } from './reply/rules.js'
import { withCallAfterFailure, withCallsConstrained } from './request/constrained-calls.js'
import { FALLBACKS, type Fallback, type FallbackName, type Outgoing } from './request/fallbacks.js'
import type { ImageData } from './request/options.js'
import { withImagesAfterResults } from './request/result-images.js'
import { servedModel } from './window.js'

export { costOf } from './cost.js'
export type { CustomModel }

interface ModelCall extends Listeners {
  model: string | CustomModel
  request: ModelRequest
  imageData?: ImageData
  env: Env
  signal: AbortSignal
  /** Told each fallback that the request needed, and each rule that changed the reply. */
  onAdjust?: (rule: FallbackName | ReplyRuleName) => void
  onEffortRefused?: (notice: string) => void
}

const fallbacks: Record<FallbackName, Fallback> = FALLBACKS

/** By server and model: the fallbacks that have worked, so that this process need not be refused again. */
const learned = new Map<string, FallbackName[]>()

const effortNotice = (model: string, { effort }: Outgoing): string =>
  effort
    ? `${model} does not take that effort, so it gets ${effort}.`
    : `${model} takes no reasoning effort, so it runs without one.`

/** The next fallback that may mend this failure, and that changes the request. */
function fallbackFor(error: unknown, { reason }: StepError, request: Outgoing, used: FallbackName[]) {
  const { status, text } = detailsOf(error)
  return (Object.keys(fallbacks) as FallbackName[]).find((name) => {
    const { wording, afterServerError, apply } = fallbacks[name]
    const isRefusal = reason === 'bad_request' || (afterServerError && status === 500)
    const mayMend = isRefusal && !used.includes(name) && (wording?.test(text) ?? true)
    return mayMend && !isDeepStrictEqual(apply(request), request)
  })
}

/** Only a self-hosted server may be unable to parse its model's calls. */
async function withCallsAsNeeded(
  request: ModelRequest,
  model: string,
  endpoint: Endpoint | undefined,
  env: Env,
) {
  if (!endpoint || !PROVIDERS[endpoint.provider].isSelfHosted || request.tools.length === 0)
    return { asked: request }
  const isConstrained = (await servedModel(model, env))?.parsesNoCalls
  return { asked: (isConstrained ? withCallsConstrained : withCallAfterFailure)(request), isConstrained }
}

/**
 * Returns a complete reply or throws a `StepError`; the caller does the retrying. It sends one request, and
 * another only after a refusal that a fallback may mend.
 */
export async function callModel(call: ModelCall): Promise<ModelReply> {
  const { model, env, signal, onAdjust, onEffortRefused } = call
  const { effort } = call.request
  const name = typeof model === 'string' ? model : `${model.provider}:${model.modelId}`
  const endpoint = typeof model === 'string' ? endpointOf(model, env) : undefined
  const options = { ...call, idleSeconds: idleSeconds(env) }
  const key = JSON.stringify([name, endpoint?.baseURL, effort])
  const { asked, isConstrained } = await withCallsAsNeeded(call.request, name, endpoint, env)
  const placed = endpoint && takesImagesInResults(endpoint, env) ? asked : withImagesAfterResults(asked)
  const used = [...(learned.get(key) ?? [])]
  for (;;) {
    const request = used.reduce<Outgoing>((fitted, each) => fallbacks[each].apply(fitted), placed)
    try {
      const send = endpoint ? await connect(endpoint, env) : connectCustom(model as CustomModel)
      const reply = await attempt(send, request, options)
      learned.set(
        key,
        used.filter((each) => !fallbacks[each].isOneOff),
      )
      for (const each of used) onAdjust?.(each)
      if (request.effort !== effort) onEffortRefused?.(effortNotice(name, request))
      return (isConstrained ? constrainedReply : regularReply)(reply, request.tools, onAdjust)
    } catch (error) {
      signal.throwIfAborted()
      const failure = failureOf(error, name, endpoint, env)
      const next = fallbackFor(error, failure, request, used)
      if (next === undefined) throw failure
      used.push(next)
    }
  }
}

/** Loads the model's SDK ahead of its first call. */
export async function preloadModel(model: string, env: Env): Promise<void> {
  await connect(endpointOf(model, env), env)
}
