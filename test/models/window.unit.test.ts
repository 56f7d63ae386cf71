import { contextWindow, promptTokens, smallWindowWarning } from '../../src/adapters/models/window.js'
import { sentIfCut } from '../../src/domain/agent/window.js'
import { request, serve, task } from './harness.js'

/** Ollama lists a model only once it is loaded. */
function ollama(name: string, loadedWith: number | undefined, shown = {}) {
  let models = []
  return {
    '/api/show': () => ({ model_info: { 'qwen3.context_length': 40_960 }, ...shown }),
    '/api/generate': () => ({ done: (models = [{ name, context_length: loadedWith }]) }),
    '/api/ps': () => ({ models: [{ name: 'another:latest', context_length: 99_000 }, ...models] }),
  }
}
const props = (n_ctx: number) => () => ({ default_generation_settings: { n_ctx } })
const list =
  (...data: object[]) =>
  () => ({ data })

test.each([
  ['ollama', ollama('scripted:1b', 4096), 4096, /OLLAMA_CONTEXT_LENGTH/],
  ['ollama', ollama('scripted:1b', 32_768), 32_768, undefined],
  ['ollama', ollama('scripted:1b', undefined), 4096, /OLLAMA_CONTEXT_LENGTH/],
  ['ollama', ollama('scripted:1b', undefined, { parameters: 'stop "x"\nnum_ctx   8192' }), 8192, /Modelfile/],
  ['ollama', ollama('scripted:1b', 4096, { remote_host: 'https://cloud.example' }), 40_960, undefined],
  ['openai-compatible', ollama('scripted:latest', 2048), 2048, /OLLAMA_CONTEXT_LENGTH/],
  ['openai-compatible', { '/props': props(8192) }, 8192, /--ctx-size/],
  ['openai-compatible', { '/props': props(0), '/props?model=scripted': props(16_384) }, 16_384, undefined],
  [
    'openai-compatible',
    { '/v1/models': list({ id: 'a', max_model_len: 1 }, { id: 'scripted', max_model_len: 9000 }) },
    9000,
    /--max-model-len/,
  ],
  [
    'openai-compatible',
    { '/api/v0/models': list({ id: 'scripted', max_context_length: 131_072, loaded_context_length: 4096 }) },
    4096,
    /LM Studio/,
  ],
  [
    'openai-compatible',
    { '/api/v0/models': list({ id: 'scripted', max_context_length: 131_072 }) },
    undefined,
    undefined,
  ],
  [
    'openrouter',
    { '/api/v1/models': list({ id: 'anthropic/claude-scripted', context_length: 500_000 }) },
    500_000,
    undefined,
  ],
  ['openai-compatible', { '/props': () => ({ default_generation_settings: 'odd' }) }, undefined, undefined],
  ['ollama', {}, undefined, undefined],
] as const)('%s reports its window (%#)', async (provider, paths, tokens, fix) => {
  const { env } = await serve(provider, [], { paths })
  expect(await contextWindow(env.WAGGLE_MODEL, {}, env)).toBe(tokens)
  expect(await smallWindowWarning(env.WAGGLE_MODEL, {}, env)).toEqual(fix && expect.stringMatching(fix))
})

test("a limit can only lower the server's window, and a stated window replaces it", async () => {
  const { env } = await serve('openai-compatible', [], { paths: { '/props': props(4000) } })
  const model = env.WAGGLE_MODEL
  const windowWith = (settings) => contextWindow(model, settings, env)

  expect(await windowWith({ maxContextTokens: 3000 })).toBe(3000)
  expect(await windowWith({ maxContextTokens: 30_000 })).toBe(4000)
  expect(await windowWith({ modelInfo: { [model]: { window: 30_000 } } })).toBe(30_000)
  expect(await windowWith({ modelInfo: { 'openai:other': { window: 30_000 } } })).toBe(4000)
  expect(await promptTokens(model, {}, env)).toBe(2400)
})

test.each([
  ['a sentence of plain words. '.repeat(2000), 4096, true],
  ['a sentence of plain words. '.repeat(2000), 12_000, false],
  ['a sentence of plain words. '.repeat(2000), 0, false],
  ['a short request', 1, false],
  [`${'-'.repeat(200)}${' '.repeat(200)}row\n`.repeat(200), 2000, false],
])('a request is taken for cut only if it is counted far too low (%#)', (text, counted, isCut) => {
  expect(sentIfCut({ ...request, messages: [{ ...task, text }] }, counted) !== undefined).toBe(isCut)
})
