// A test double: a loopback server that speaks the providers' wire formats and replies from a script.
//
// It refuses malformed requests, by rules whose sources differ in strength:
// - Anthropic's API guide in anthropics/skills: the user speaks first and last; roles alternate; a result names its
//   call; at most 4 cache markers, each looking 20 blocks back.
// - Google's Vertex AI page on thought signatures: Gemini 3 refuses a call whose signature is missing.
// - Bedrock's API reference: at most 20 images. The SDKs' converters: where each API takes an image.
// - The docs in @ai-sdk/anthropic: the newest models always think, and refuse a thinking block whose prefix has
//   changed, unless asked to drop it.
// - The types in openai/openai-python: a tool's name is up to 64 letters, digits, `_` and `-`; an assistant message
//   needs content or calls.
// - Errors as others quote them. OpenAI: call ids of at most 40 characters, reasoning needs a following item, unstored
//   items cannot be referred to. Anthropic: results come right after their calls, thinking goes back unchanged, no
//   `anyOf` tops a tool's schema. Bedrock: roles alternate, no blank text, calls need `toolConfig`, cache points only
//   where the model caches. Gemini: a call follows a user turn or a result; a foreign signature is refused.
// - Not confirmed: no blank text, empty lists or lone surrogates; unique call ids; valid names in past calls.
//   Anthropic: calls need `tools`, and no message ends in thinking. Gemini: as many results as calls. Chat
//   Completions: roles alternate, for local models' templates.
import { once } from 'node:events'
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text as readText } from 'node:stream/consumers'
import { anthropic } from './anthropic.js'
import { bedrock } from './bedrock.js'
import { gemini, wholeReply } from './gemini.js'
import { imageFaults, imagesIn, type SeenImage } from './images.js'
import { openaiChat } from './openai-chat.js'
import { openaiResponses } from './openai-responses.js'
import {
  type Answer,
  type Call,
  halves,
  pairingFaults,
  type SeenMessage,
  toolNameFaults,
  type Wire,
} from './wire.js'

export { REDACTED } from './anthropic.js'

interface FullReply {
  text?: string
  calls?: Call[]
  thinking?: string
  finish?: 'length'
  /** In the provider's own words. */
  finishReason?: string
  /** Sent as they are, in place of a reply in the usual form. */
  events?: (Record<string, unknown> | string)[]
  /** Sent in place of the last call's arguments. */
  rawArguments?: string
  tokens?: Answer['tokens']
  /** Fail with this HTTP status. */
  status?: number
  headers?: Record<string, string>
  /** With no `status`, it is sent as an error event after two chunks. */
  errorMessage?: string
  /** With `status`, it is sent in place of the provider's usual form of error. */
  errorBody?: object
  /** Two chunks, then silence. */
  stall?: true
  /** Two chunks, then the stream closes. */
  cut?: true
  /** Awaited before each event of the stream, with that event's text. */
  pace?: (event: string) => unknown
}
export type Reply = string | FullReply
export type Script = Reply[] | ((request: Seen) => Reply | Promise<Reply>)

export interface Seen {
  model: string
  system: string
  tools: string[]
  messages: SeenMessage[]
  images: SeenImage[]
  /** The text of the last message. */
  last: string
  /** How many assistant messages there are so far. */
  turn: number
  at: number
  path: string
  headers: IncomingHttpHeaders
  body: string
}

/** What an image counts as, in place of its base64. */
const IMAGE_TOKENS = 1000

const KEY = 'made-up-key-for-a-scripted-model'

// The SDKs tell a model's abilities from its name. 'openai' is Chat Completions, as behind any gateway.
const ENVIRONMENTS = {
  'openai-compatible': (origin: string) => ({
    WAGGLE_MODEL: 'openai-compatible:scripted',
    WAGGLE_BASE_URL: `${origin}/v1`,
  }),
  ollama: (origin: string) => ({ WAGGLE_MODEL: 'ollama:scripted:1b', WAGGLE_BASE_URL: `${origin}/v1` }),
  openai: (origin: string) => ({
    WAGGLE_MODEL: 'openai:gpt-5-scripted',
    WAGGLE_BASE_URL: `${origin}/v1`,
    OPENAI_API_KEY: KEY,
  }),
  'openai-responses': (origin: string) => ({
    WAGGLE_MODEL: 'openai:gpt-5-scripted',
    OPENAI_BASE_URL: `${origin}/v1`,
    OPENAI_API_KEY: KEY,
  }),
  anthropic: (origin: string) => ({
    WAGGLE_MODEL: 'anthropic:claude-sonnet-4-5-scripted',
    WAGGLE_BASE_URL: `${origin}/v1`,
    ANTHROPIC_API_KEY: KEY,
  }),
  google: (origin: string) => ({
    WAGGLE_MODEL: 'google:gemini-3-scripted',
    WAGGLE_BASE_URL: `${origin}/v1beta`,
    GEMINI_API_KEY: KEY,
  }),
  azure: (origin: string) => ({
    WAGGLE_MODEL: 'azure:gpt-5-scripted',
    AZURE_OPENAI_ENDPOINT: `${origin}/`,
    AZURE_OPENAI_API_KEY: KEY,
  }),
  bedrock: (origin: string) => ({
    WAGGLE_MODEL: 'bedrock:us.anthropic.claude-sonnet-4-5-scripted-v1:0',
    AWS_ENDPOINT_URL_BEDROCK_RUNTIME: origin,
    AWS_REGION: 'us-east-1',
    AWS_ACCESS_KEY_ID: 'MADEUPKEYID',
    AWS_SECRET_ACCESS_KEY: KEY,
  }),
  vertex: (origin: string) => ({
    WAGGLE_MODEL: 'vertex:gemini-3-scripted',
    GOOGLE_VERTEX_BASE_URL: origin,
    GOOGLE_VERTEX_API_KEY: KEY,
  }),
  openrouter: (origin: string) => ({
    WAGGLE_MODEL: 'openrouter:anthropic/claude-scripted',
    OPENROUTER_BASE_URL: origin,
    OPENROUTER_API_KEY: KEY,
  }),
}
export type Provider = keyof typeof ENVIRONMENTS

const ROUTES: [RegExp, Wire][] = [
  [/^(\/api)?\/v1\/chat\/completions$/, openaiChat],
  [/^\/openai\/deployments\/(?<model>.+)\/chat\/completions\?api-version=/, openaiChat],
  [/^(\/openai)?\/v1\/responses$/, openaiResponses],
  [/^(\/gateway)?\/v1\/messages$/, anthropic],
  [/^\/v1\/projects\/.+\/publishers\/anthropic\/models\/(?<model>.+):streamRawPredict$/, anthropic],
  [/^(\/gateway)?\/v1beta\/models\/(?<model>.+):streamGenerateContent\?alt=sse$/, gemini],
  [/^\/v1beta\/models\/(?<model>.+):generateContent$/, gemini],
  [/^\/v1.*\/publishers\/google\/models\/(?<model>.+):streamGenerateContent\?alt=sse$/, gemini],
  [/^\/model\/(?<model>.+)\/converse-stream$/, bedrock],
]

interface Options {
  provider?: Provider
  /** JSON for the server's other paths, such as `/props`. A `status` in it is sent as the HTTP status. */
  paths?: Record<string, () => Record<string, unknown>>
  /** A rule that only some servers have. It gives the refusal's wording for a body that breaks it. */
  rule?: (body: never) => string | false | undefined
  /** Takes any transcript. For other agents' requests, which are not what is tested. */
  isLenient?: boolean
}

export async function scriptedModel(script: Script, options: Options = {}) {
  const requests: Seen[] = []
  const rejected: string[] = []
  let served = 0

  async function nextReply(seen: Seen, index: number): Promise<FullReply> {
    const reply = typeof script === 'function' ? await script(seen) : script[index]
    if (reply === undefined) return { status: 400, errorMessage: `The script has no reply ${index + 1}` }
    return typeof reply === 'string' ? { text: reply } : reply
  }

  async function serve(request: IncomingMessage, response: ServerResponse) {
    const { url: path = '', headers } = request
    const route = ROUTES.find(([pattern]) => pattern.test(path))
    if (!route) {
      const { status = 200, ...json } = options.paths?.[path]?.() ?? { status: 404 }
      return void response
        .writeHead(Number(status), { 'content-type': 'application/json' })
        .end(JSON.stringify(json))
    }
    const [pattern, wire] = route
    try {
      const body = await readText(request)
      const json = JSON.parse(body)
      const model = decodeURIComponent(pattern.exec(path)?.groups?.model ?? json.model)
      const { system, tools, messages } = wire.read(json as never)
      const seen: Seen = {
        model,
        system,
        tools,
        messages: messages.map(({ role, text, calls }) => ({ role, text, ...(calls?.length && { calls }) })),
        images: imagesIn(json, wire),
        last: messages.at(-1)?.text ?? '',
        turn: messages.filter(({ role }) => role === 'assistant').length,
        at: Date.now(),
        path,
        headers,
        body,
      }
      requests.push(seen)

      const [fault] = [
        ...encodingFaults(body),
        ...pairingFaults(messages),
        ...imageFaults(
          seen.images,
          messages.map(({ text }) => text),
          wire,
          model,
        ),
        ...toolNameFaults(tools),
        ...messages.flatMap(({ calls = [] }) => calls.flatMap(({ name }) => [...toolNameFaults([name])])),
        ...wire.faults(json as never, model, headers),
        options.rule?.(json as never),
      ]
      if (fault && !options.isLenient) {
        rejected.push(fault)
        return refuse(response, wire, { status: 400, errorMessage: fault })
      }
      const index = served++
      const reply = await nextReply(seen, index)
      if (reply.status) refuse(response, wire, reply)
      else if (path.endsWith(':generateContent'))
        response
          .writeHead(200, { 'content-type': 'application/json' })
          .end(JSON.stringify(wholeReply(reply.text)))
      else
        await stream(
          response,
          wire,
          reply,
          reply.events ?? wire.events(answerOf(reply, seen, index), json as never),
        )
    } catch (error) {
      refuse(response, wire, { status: 400, errorMessage: `The scripted model failed: ${error}` })
    }
  }

  const server = createServer(serve).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  const env: Record<string, string> = ENVIRONMENTS[options.provider ?? 'openai-compatible'](origin)
  const close = () => new Promise<void>((resolve) => server.close(() => resolve()).closeAllConnections())
  return { env, origin, requests, rejected, close }
}

/** JSON.stringify escapes a surrogate only when it is half of a pair. */
function* encodingFaults(body: string) {
  if (/\\ud[89a-f]/.test(body.replaceAll('\\\\', ''))) yield 'The body is not valid JSON: lone surrogate'
}

function answerOf(reply: FullReply, { model, body, images }: Seen, index: number): Answer {
  const unfinished = Boolean(reply.stall || reply.cut || reply.errorMessage)
  const calls = (reply.calls ?? []).map(({ name, input }, place, all) => ({
    id: `call_${index}_${place}`,
    name,
    json: (place === all.length - 1 ? reply.rawArguments : undefined) ?? JSON.stringify(input),
  }))
  const estimate = (text: string) => Math.ceil(text.length / 4)
  return {
    model,
    calls,
    unfinished,
    thinking: reply.thinking,
    chunks: halves(reply.text || (unfinished ? 'An unfinished reply' : '')),
    atLimit: reply.finish === 'length',
    finishReason: reply.finishReason,
    tokens: reply.tokens ?? {
      input: estimate(body) + images.reduce((sum, { data }) => sum + IMAGE_TOKENS - estimate(data), 0),
      output: estimate(JSON.stringify(reply)),
    },
  }
}

function refuse(
  response: ServerResponse,
  wire: Wire,
  { status = 400, headers, errorMessage, errorBody }: FullReply,
) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers })
  response.end(JSON.stringify(errorBody ?? wire.error(status, errorMessage ?? `Scripted failure ${status}`)))
}

async function stream(
  response: ServerResponse,
  wire: Wire,
  reply: FullReply,
  events: ReturnType<Wire['events']>,
) {
  const failure = reply.errorMessage ? [{ ...wire.error(500, reply.errorMessage) }] : []
  const frames = [...events, ...failure].map((event) => {
    if (typeof event === 'string') return Buffer.from(`data: ${event}\n\n`)
    const name = 'type' in event ? `event: ${event.type}\n` : ''
    return wire.frame?.(event) ?? Buffer.from(`${name}data: ${JSON.stringify(event)}\n\n`)
  })
  response.writeHead(200, { 'content-type': 'text/event-stream', ...reply.headers })
  for (const frame of reply.pace ? frames : [Buffer.concat(frames)]) {
    if (reply.pace) await reply.pace(String(frame))
    response.write(frame)
  }
  if (!reply.stall) response.end()
}
