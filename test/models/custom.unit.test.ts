import { callModel } from '../../src/adapters/models/index.js'
import { ls, request } from './harness.js'

const call = (methods, env = {}) =>
  callModel({
    model: { provider: 'test', modelId: 'scripted', ...methods },
    request,
    env,
    signal: new AbortController().signal,
  })

const toolCall = { type: 'tool-call', toolCallId: 'a', toolName: ls.name, input: JSON.stringify(ls.input) }
const endings = {
  v2: { finishReason: 'tool-calls', usage: { inputTokens: 9, outputTokens: 2, cachedInputTokens: 4 } },
  v3: {
    finishReason: { unified: 'tool-calls' },
    usage: { inputTokens: { total: 9, cacheRead: 4 }, outputTokens: { total: 2 } },
  },
}
const reply = {
  parts: [
    { type: 'text', text: 'Looking' },
    { type: 'tool-call', id: 'a', ...ls },
  ],
  finish: 'stop',
  tokens: { inputTokens: 9, outputTokens: 2, cacheReadTokens: 4, cacheWriteTokens: 0 },
}

describe.each(Object.entries(endings))(
  'a custom model of specification %s',
  (specificationVersion, ending) => {
    test('that streams', async () => {
      const events = [
        { type: 'text-delta', id: '0', delta: 'Looking' },
        toolCall,
        { type: 'finish', ...ending },
      ]
      const doStream = async () => ({ stream: ReadableStream.from(events) })
      expect(await call({ specificationVersion, doStream })).toEqual(reply)
    })

    test('that does not', async () => {
      const doGenerate = async () => ({ content: [{ type: 'text', text: 'Looking' }, toolCall], ...ending })
      expect(await call({ specificationVersion, doGenerate })).toEqual(reply)
    })
  },
)

test('a custom model that hangs and ignores its signal is given up', async () => {
  const hung = call({ doGenerate: () => new Promise(() => {}) }, { WAGGLE_MODEL_IDLE_SECONDS: '0.01' })
  await expect(hung).rejects.toMatchObject({ reason: 'provider_unavailable' })
})
