import { chooseModel } from '../../src/adapters/models/choose.js'
import { costOf } from '../../src/adapters/models/index.js'
import { endpointOf } from '../../src/adapters/models/providers.js'

test.each([
  [undefined, {}, undefined],
  [undefined, { WAGGLE_MODEL: ' ', OPENAI_API_KEY: '' }, undefined],
  [undefined, { WAGGLE_MODEL: 'Ollama:qwen3:8b\r', OPENAI_API_KEY: 'k' }, 'ollama:qwen3:8b'],
  ['google:g', { WAGGLE_MODEL: 'ollama:q', GOOGLE_API_KEY: 'k' }, 'google:g'],
  ['anthropic:c', { WAGGLE_BASE_URL: 'http://127.0.0.1:8080' }, 'anthropic:c'],
])('%s with %j chooses %s', (named, env, chosen) => {
  expect(chooseModel(named, env)).toBe(chosen)
})

test.each([
  ['gpt-5', {}, /provider:model/],
  ['openai:', {}, /provider:model/],
  ['', {}, /provider:model/],
  ['constructor:x', {}, /Unknown provider "constructor".*anthropic/],
  ['anthropic:c', { OPENAI_API_KEY: 'k' }, /Set ANTHROPIC_API_KEY/],
  ['openai:g', { OPENAI_API_KEY: 'two\nlines' }, /OPENAI_API_KEY holds a line break/],
  ['openai-compatible:m', {}, /Set WAGGLE_BASE_URL/],
  ['ollama:m', { WAGGLE_BASE_URL: 'localhost:8080' }, /WAGGLE_BASE_URL must be/],
  ['ollama:m', { WAGGLE_BASE_URL: 'http://me:hunter2@localhost' }, /^(?!.*hunter2).*no password/],
  ['ollama:m', { OLLAMA_HOST: 'not a host' }, /OLLAMA_HOST must be/],
  ['ollama:m', { WAGGLE_MODEL_IDLE_SECONDS: '5m' }, /WAGGLE_MODEL_IDLE_SECONDS must be/],
])('%j with %j is refused', (named, env, why) => {
  expect(() => chooseModel(named, env)).toThrow(why)
})

test.each([
  ['ollama:m', {}, 'http://127.0.0.1:11434/v1'],
  ['ollama:m', { OLLAMA_HOST: 'gpu' }, 'http://gpu:11434/v1'],
  ['ollama:m', { OLLAMA_HOST: ':9000' }, 'http://127.0.0.1:9000/v1'],
  ['ollama:m', { OLLAMA_HOST: 'https://gpu.example/' }, 'https://gpu.example/v1'],
  ['google:m', { WAGGLE_BASE_URL: 'http://gateway' }, 'http://gateway/v1beta'],
  ['openai-compatible:m', { WAGGLE_BASE_URL: 'http://gateway/api/' }, 'http://gateway/api'],
])('%s with %j is served at %s', (name, env, baseURL) => {
  expect(endpointOf(name, env).baseURL).toBe(baseURL)
})

const tokens = { inputTokens: 100_000, outputTokens: 1000, cacheReadTokens: 60_000, cacheWriteTokens: 20_000 }

test.each([
  ['ANTHROPIC_API_KEY', 'anthropic'],
  ['OPENAI_API_KEY', 'openai'],
  ['GEMINI_API_KEY', 'google'],
])('%s alone chooses a model of %s whose price is known', async (variable, provider) => {
  const model = chooseModel(undefined, { [variable]: 'k' })
  expect(model).toMatch(`${provider}:`)
  expect(await costOf(model, tokens)).toBeGreaterThan(0)
})

test('cached tokens have their own prices', async () => {
  const dollarsPerMillion = 20_000 * 3 + 60_000 * 0.3 + 20_000 * 3.75 + 1000 * 15
  expect(await costOf('anthropic:claude-sonnet-4-5', tokens)).toBeCloseTo(dollarsPerMillion / 1e6, 6)
})

test.each(['ollama:gpt-5', 'openai-compatible:gpt-5', 'openai:unheard-of', 'custom'])(
  '%s has no known price',
  async (model) => expect(await costOf(model, tokens)).toBeUndefined(),
)
