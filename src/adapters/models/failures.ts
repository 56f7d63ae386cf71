import { z } from 'zod'
import { messageOf, StepError, type StopReason } from '../../domain/errors.js'
import { oneLine } from '../../domain/text.js'
import { type Env, redactor } from '../secrets.js'
import type { Endpoint } from './providers.js'

const optional = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined)

/** The fields that we read from an SDK's error or a provider's error event. */
const providerErrorSchema = z
  .object({
    name: optional(z.string()),
    type: optional(z.string()),
    code: optional(z.union([z.string(), z.number()])),
    statusCode: optional(z.number()),
    responseBody: optional(z.string()),
    responseHeaders: optional(z.record(z.string(), z.string())),
  })
  .catch({})
type ProviderError = z.infer<typeof providerErrorSchema>

const OVERFLOW = anyOf(
  /prompt is too long|exceed context limit|request_too_large/, // Anthropic
  /context_length_exceeded|maximum context length|exceeds the context window/, // OpenAI, vLLM
  /input token count.* exceeds the maximum/, // Gemini
  /exceed_context_size|exceeds the available context size|context size has been exceeded/, // llama.cpp
  /exceeds the context length|exceeded max context length/, // Ollama
)
// Gemini also says "exceeded your current quota", but about per-minute rate limits.
const OUT_OF_CREDIT = anyOf(
  /insufficient[_ ](quota|credits|balance)|credit balance is too low|credits are depleted/,
  /^(?![^]*RESOURCE_EXHAUSTED)[^]*exceeded your current quota/,
)
// Gemini answers a wrong key with 400.
const WRONG_KEY = /API_KEY_INVALID|API key not valid|API key expired/i
const REFUSED_BY_SDK = /^AI_(InvalidPrompt|InvalidArgument|UnsupportedFunctionality)Error$/

const MAX_CAUSE_CHARS = 300

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join('|'), 'i')
}

/** Says why a call failed, how to fix it, and whether trying again can help. A custom model has no endpoint. */
export function failureOf(
  error: unknown,
  model: string,
  endpoint: Endpoint | undefined,
  env: Env,
): StepError {
  const details = providerErrorSchema.parse(error)
  // An error event in a stream that began with 200 has no status of its own.
  const status =
    details.statusCode !== undefined && details.statusCode >= 400 ? details.statusCode : undefined
  const errorText = [messageOf(error), details.type, details.code, details.responseBody].join(' ')
  const detail = oneLine(redactor(env)(messageOf(error) || (details.responseBody ?? '')), MAX_CAUSE_CHARS)
  const cause = [status && `HTTP ${status}`, detail].filter(Boolean).join(': ')
  const at = endpoint ? ` at ${endpoint.baseURL}` : ''
  const failure = (reason: StopReason, what: string, fix: string, retry: StepError['retry'] = false) =>
    new StepError(reason, `${model} ${what} (${cause}). ${fix}.`, retry)

  if (status === 402 || OUT_OF_CREDIT.test(errorText)) {
    return failure('quota', 'is out of credit', 'Add credit, or choose another model')
  }
  if (
    status === 401 ||
    status === 403 ||
    WRONG_KEY.test(errorText) ||
    details.name === 'AI_LoadAPIKeyError'
  ) {
    return failure('auth', 'refused access', `Set ${endpoint?.keyVariable ?? 'its key'} to a valid key`)
  }
  if (status === 429) {
    return failure('rate_limit', 'is rate limited', 'Wait, or choose another model', retryOf(details))
  }
  if (status === 413 || OVERFLOW.test(errorText)) {
    return failure('context_overflow', 'cannot fit the request', 'Choose a model with a larger context')
  }
  if (status === 404) {
    return failure('unknown_model', `was not found${at}`, "Check the model's name and the server's address")
  }
  if ((status && status < 500 && status !== 408) || REFUSED_BY_SDK.test(details.name ?? '')) {
    return failure('bad_request', 'refused the request', 'Correct what it names, or choose another model')
  }
  const fix = 'Check that the server is up, or choose another model'
  return failure('provider_unavailable', `is unavailable${at}`, fix, retryOf(details))
}

function retryOf({ responseHeaders: headers = {}, responseBody = '' }: ProviderError): { afterMs?: number } {
  const after = headers['retry-after'] ?? ''
  const geminiDelay = /"retryDelay":\s*"([\d.]+)s"/.exec(responseBody)?.[1]
  const afterMs = [
    Number(headers['retry-after-ms'] || NaN),
    Number(after || NaN) * 1000,
    Date.parse(after) - Date.now(),
    Number(geminiDelay) * 1000,
  ].find(Number.isFinite)
  return afterMs === undefined ? {} : { afterMs: Math.max(0, Math.ceil(afterMs)) }
}
