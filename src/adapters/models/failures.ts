/** Says why a model call failed, from the status and the wordings that each provider is known to use. */
import { STATUS_CODES } from 'node:http'
import { z } from 'zod'
import { messageOf, StepError, WaggleError, type StopReason } from '../../domain/errors.js'
import { oneLine } from '../../domain/text.js'
import { type Env, redactor } from '../secrets.js'
import { adviceFor } from './advice.js'
import type { Endpoint } from './endpoint.js'
import { ENDLESS } from './reply/finish.js'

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
  /context_length_exceeded|maximum context length|exceeds the context window/, // OpenAI, vLLM, Mistral
  /input token count.* exceeds the maximum/, // Gemini
  /exceed_context_size|exceeds the available context size|context size has been exceeded/, // llama.cpp
  /exceeds the context length|exceeded max context length/, // Ollama
  /greater than the context length|context length of only|reached context length|context length exceeded/, // LM Studio
  /maximum prompt length/, // xAI
  /longer than the model's context length|`inputs` tokens \+ `max_new_tokens` must be/, // Together, SGLang, TGI
  /input is too long|too many input tokens/, // Bedrock
  /reduce the length of the messages|exceeded model token limit|context window exceeds limit/, // Groq, Kimi, MiniMax
)
// OpenAI's 429 for one request that is over the whole per-minute limit. Waiting cannot help it.
const OVER_RATE_LIMIT_ALONE = /request too large for/i
// Gemini also says "exceeded your current quota", but about per-minute rate limits.
const OUT_OF_CREDIT = anyOf(
  /insufficient[_ ](quota|credits|balance)|credit balance is too low|credits are depleted/,
  /^(?![^]*RESOURCE_EXHAUSTED)[^]*exceeded your current quota/,
  /reached your[\w ]* API usage limits|spend(ing)?[_ ](limit|cap)/, // Anthropic, as a 400 or a 429
  /key limit exceeded/, // OpenRouter, as a 403
)
// Gemini answers a wrong key with 400.
const WRONG_KEY = /API_KEY_INVALID|API key not valid|API key expired/i
// Bedrock answers a wrong model, or one that needs an inference profile, with 400.
const WRONG_MODEL = /model identifier is invalid|on-demand throughput|is not a valid model ID/i
// Azure answers a prompt that its filter stops with 400.
const FILTERED = /ResponsibleAIPolicyViolation|content management policy/i
// Ollama, llama.cpp, vLLM and OpenRouter.
const NO_TOOLS = /does not support tools|requires --jinja|--enable-auto-tool-choice|that support tool use/i
// Ollama, llama.cpp, Groq and Bedrock fail the request when they cannot read the model's call.
const BAD_CALL =
  /error parsing tool call|failed to parse (tool call|input at pos)|does not match the expected \S+ format|tool_use_failed|invalid sequence as part of ToolUse/i
export const NO_VISION = anyOf(
  /image_url is only supported by certain models/, // OpenAI
  /image input is not supported|unsupported content part type: .?"image_url|image input modality is not enabled/, // llama.cpp, Gemini
  /(not|n't) support (the )?(images\b|image (input|content|field)|vision|multimodal)/, // Anthropic, Bedrock, LM Studio, Ollama
  /missing data required for image input/, // Ollama
  /not a multimodal model|at most 0 image/, // vLLM
  /endpoints found that support image input/, // OpenRouter
  /unknown variant .?image_url|content.{0,3} must be a string/, // DeepSeek, Groq
)
// llama.cpp and Ollama answer an image that they cannot decode with 500.
const BAD_IMAGE =
  /failed to (load|decode|process) image|invalid image|image: unknown format|png: invalid format|invalid JPEG format/i
const PROXY_LOGIN = /asks for a login \(HTTP 407\)/
const REFUSED_BY_SDK = /^AI_(InvalidPrompt|InvalidArgument|UnsupportedFunctionality)Error$/

const MAX_CAUSE_CHARS = 300
/** A server may quote the whole request in its error, and some patterns above take quadratic time over that. */
const MAX_SEARCHED_CHARS = 50_000

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join('|'), 'i')
}

/** An error's HTTP status, and all of its text. */
export function detailsOf(error: unknown) {
  const details = providerErrorSchema.parse(error)
  // An error event in a stream that began with 200 has no status of its own, though gateways put one in its code.
  const status = [details.statusCode, details.code].find(
    (code): code is number => typeof code === 'number' && code >= 400 && code < 600,
  )
  const text = [messageOf(error), details.type, details.code, details.responseBody]
    .map((part) => String(part ?? '').slice(0, MAX_SEARCHED_CHARS))
    .join(' ')
  return { ...details, status, text }
}

export const isAboutImages = (text: string): boolean => /image|png|jpeg/i.test(text)

export const isBadCall = (error: unknown): boolean => BAD_CALL.test(detailsOf(error).text)

/** Says why a call failed, how to fix it, and whether trying again can help. A custom model has no endpoint. */
export function failureOf(
  error: unknown,
  model: string,
  endpoint: Endpoint | undefined,
  env: Env,
): StepError {
  if (error instanceof WaggleError) return new StepError('auth', error.message)
  const { status, text, ...details } = detailsOf(error)
  // For a body that it cannot read, the SDK gives only the status's name.
  const isUnread = [STATUS_CODES[status ?? 0], '', 'undefined'].includes(messageOf(error))
  const detail = oneLine(
    redactor(env)((isUnread && details.responseBody) || messageOf(error)),
    MAX_CAUSE_CHARS,
  )
  const cause = [status && `HTTP ${status}`, detail].filter(Boolean).join(': ')
  const at = endpoint ? ` at ${endpoint.baseURL}` : ''
  const advice = adviceFor(endpoint)
  const failure = (reason: StopReason, what: string, fix: string, retry: StepError['retry'] = false) =>
    new StepError(reason, `${model} ${what} (${cause}). ${fix}.`, retry)

  if (text.includes(ENDLESS))
    return failure(
      'no_reply',
      'did not stop writing',
      'Limit its output in the server, or choose another model',
    )
  if (status === 407 || PROXY_LOGIN.test(text))
    return failure('auth', 'is behind a proxy that wants a login', "Put it in the proxy's variable")
  if (status === 402 || OUT_OF_CREDIT.test(text))
    return failure(
      'quota',
      'is out of credit',
      'Add credit or raise the spend limit, or choose another model',
    )
  if (
    status === 401 ||
    status === 403 ||
    WRONG_KEY.test(text) ||
    details.name === 'AI_LoadAPIKeyError' ||
    text.startsWith('AWS credential provider failed')
  )
    return failure('auth', 'refused access', advice.access)
  if (status === 429 && !OVER_RATE_LIMIT_ALONE.test(text))
    return failure('rate_limit', 'is rate limited', 'Wait, or choose another model', retryOf(details))
  if (status === 413 || OVERFLOW.test(text) || OVER_RATE_LIMIT_ALONE.test(text))
    return failure('context_overflow', 'cannot fit the request', 'Choose a model with a larger context')
  if (NO_TOOLS.test(text))
    return failure(
      'bad_request',
      'cannot call tools',
      'Turn them on in the server, or choose a model that can',
    )
  if (NO_VISION.test(text) || BAD_IMAGE.test(text))
    return failure('bad_request', 'refused the request', 'Choose another model')
  if (status === 404 || WRONG_MODEL.test(text))
    return failure('unknown_model', `was not found${at}`, advice.model)
  if (FILTERED.test(text)) return failure('filtered', 'withheld its reply', 'Try again, or use another model')
  if ((status && status < 500 && status !== 408) || REFUSED_BY_SDK.test(details.name ?? ''))
    return failure('bad_request', 'refused the request', 'Correct what it names, or choose another model')
  return failure('provider_unavailable', `is unavailable${at}`, advice.address, retryOf(details))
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
