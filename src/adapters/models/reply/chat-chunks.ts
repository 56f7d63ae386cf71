/** Mends the chunks of a Chat Completions stream before the SDK reads them, since it drops a reply for any odd one. */
import { EventSourceParserStream } from 'eventsource-parser/stream'
import type { JsonObject } from '../../../domain/agent/output.js'
import { isObject, jsonIn } from '../../../domain/json.js'
import { ENDLESS, MAX_REPLY_CHARS } from './finish.js'

type Fetch = typeof globalThis.fetch

const objectsIn = (list: unknown): JsonObject[] => (Array.isArray(list) ? list.filter(isObject) : [])

const eachChoice = (mend: (choice: JsonObject) => JsonObject) => (chunk: JsonObject) => ({
  ...chunk,
  choices: objectsIn(chunk.choices).map(mend),
})

const CHUNK_RULES: { source: string; mend: (chunk: JsonObject) => JsonObject }[] = [
  {
    source: 'vLLM and gateways: the chunk with the usage has `choices: null`, or none',
    mend: (chunk) => ({ ...chunk, choices: chunk.choices ?? [] }),
  },
  {
    source: 'Servers that ignore `stream` send one whole `message`, which has no `delta`',
    mend: eachChoice(({ message, ...choice }) => ({ ...choice, delta: choice.delta ?? message })),
  },
  {
    source: 'Gateways: `finish_reason` is an empty text until the end',
    mend: eachChoice((choice) => ({ ...choice, finish_reason: choice.finish_reason || null })),
  },
  {
    source:
      'LM Studio and Ollama: an error is a bare text. The SDK reads no error that has `choices` beside it',
    mend: ({ error, ...chunk }) => (error ? { error: isObject(error) ? error : { message: error } } : chunk),
  },
]

interface Call {
  index: unknown
  id: unknown
  function: { name: unknown; arguments: string }
  extra_content: unknown
}

/** Whether a piece with no known id starts another call on the index of `open`. Gemini and Ollama put all on index 0. */
function startsAnother(open: Call, { id }: JsonObject, { name, arguments: text }: Call['function']): boolean {
  const sofar = open.function.arguments
  if (!name || !open.function.name) return false
  if (sofar === '') return name !== open.function.name || Boolean(id && id !== open.id)
  // Some servers repeat the name on every piece, with the same id or a new one each time.
  const last = sofar.trimEnd().slice(-1)
  if ('}]"'.includes(last) && jsonIn(sofar) !== undefined) return text !== '' || id !== open.id || !id
  return Boolean(id && id !== open.id) && /^\s*(\{\s*"|$)/.test(text) && last !== ':'
}

function argumentsOf(piece: JsonObject): string {
  const given = isObject(piece.function) ? piece.function.arguments : undefined
  // llama.cpp has sent the arguments as an object.
  return typeof given === 'string' ? given : given ? JSON.stringify(given) : ''
}

/** Joins the streamed pieces of a reply's tool calls. */
function callsFrom(pieces: JsonObject[]): Call[] {
  const calls: Call[] = []
  for (const piece of pieces) {
    const { index, id, extra_content } = piece
    const added = {
      name: isObject(piece.function) ? piece.function.name : undefined,
      arguments: argumentsOf(piece),
    }
    const isOnIndex = (call: Call) => index == null || call.index === index
    const open =
      (id ? calls.findLast((call) => call.id === id && isOnIndex(call)) : undefined) ??
      calls.findLast(isOnIndex)
    if (!open || startsAnother(open, piece, added)) calls.push({ index, id, function: added, extra_content })
    else {
      open.id ||= id
      open.function = {
        name: open.function.name || added.name,
        arguments: open.function.arguments + added.arguments,
      }
      open.extra_content ??= extra_content
    }
  }
  // A last piece that only repeats the name looks like the start of another call, until no arguments follow.
  const isEcho = ({ id, function: made }: Call, index: number) =>
    !id && made.arguments === '' && made.name === calls[index - 1]?.function.name
  return calls
    .filter((call, index) => !isEcho(call, index))
    .map((call, index) => ({
      ...call,
      index,
      function: { ...call.function, name: call.function.name || 'unnamed' },
    }))
}

/** Passes chunks on as they come, but holds back the tool calls until they are whole. */
async function* regularChunks(payloads: AsyncIterable<{ data: string }> | { data: string }[]) {
  const event = (data: unknown) => Buffer.from(`data: ${JSON.stringify(data)}\n\n`)
  const pieces: JsonObject[] = []
  let held = 0
  for await (const { data } of payloads) {
    if (data.trim() === '[DONE]' || data.trim() === '') continue
    const given = jsonIn(data)
    const unreadable = { error: `an unreadable chunk came: ${data.slice(0, 200)}` }
    const chunk = CHUNK_RULES.reduce<JsonObject>(
      (mended, { mend }) => mend(mended),
      isObject(given) ? given : unreadable,
    )
    for (const { delta } of objectsIn(chunk.choices)) {
      if (!isObject(delta)) continue
      for (const piece of objectsIn(delta.tool_calls)) {
        pieces.push(piece)
        held += argumentsOf(piece).length
      }
      delete delta.tool_calls
    }
    if (held > MAX_REPLY_CHARS) {
      yield event({ error: { message: ENDLESS } })
      return
    }
    yield event(chunk)
  }
  if (pieces.length > 0) yield event({ choices: [{ delta: { tool_calls: callsFrom(pieces) } }] })
}

export function withRegularChunks(fetch: Fetch): Fetch {
  return async (url, init) => {
    const response = await fetch(url, init)
    if (!response.ok || !response.body) return response
    const payloads = response.headers.get('content-type')?.startsWith('application/json')
      ? [{ data: await response.text() }]
      : response.body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream())
    return new Response(ReadableStream.from(regularChunks(payloads)), { headers: response.headers })
  }
}
