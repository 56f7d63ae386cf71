import { chooseModel } from '../../src/adapters/models/choose.js'
import { costOf } from '../../src/adapters/models/index.js'
import { endpointOf } from '../../src/adapters/models/endpoint.js'
import { describeModelInfo, readModelInfo } from '../../src/domain/run/model-info.js'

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
  ['azure:d', { AZURE_API_KEY: 'k' }, /Set AZURE_OPENAI_ENDPOINT/],
  ['azure:d', { AZURE_OPENAI_ENDPOINT: 'https://r.openai.azure.com' }, /Set AZURE_OPENAI_API_KEY/],
  [
    'azure:d',
    { AZURE_API_KEY: 'k', AZURE_RESOURCE_NAME: 'elsewhere.example/' },
    /AZURE_RESOURCE_NAME is not/,
  ],
  ['bedrock:m', {}, /needs AWS_REGION/],
  ['bedrock:m', { AWS_DEFAULT_REGION: 'us-east1' }, /AWS_DEFAULT_REGION is not valid.*us-east-1/],
  ['vertex:gemini-3', {}, /needs GOOGLE_CLOUD_PROJECT/],
  ['vertex:claude-x', { GOOGLE_VERTEX_API_KEY: 'k' }, /needs GOOGLE_CLOUD_PROJECT/],
  ['vertex:m', { GOOGLE_CLOUD_PROJECT: 'p', GOOGLE_CLOUD_LOCATION: 'us-east-1' }, /LOCATION is not valid/],
  ['openai:g', { OPENAI_API_KEY: 'k', HTTPS_PROXY: 'socks5://proxy:1080' }, /HTTPS_PROXY is not/],
  ['openrouter:a/b', {}, /Set OPENROUTER_API_KEY/],
  ['ollama:m', { WAGGLE_MODEL_HEADERS: 'no colon' }, /WAGGLE_MODEL_HEADERS is not an HTTP header/],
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
  ['anthropic:m', { ANTHROPIC_BASE_URL: 'http://gateway/anthropic/' }, 'http://gateway/anthropic/v1'],
  ['anthropic:m', { ANTHROPIC_BASE_URL: 'http://gateway/v1' }, 'http://gateway/v1'],
  ['anthropic:m', { ANTHROPIC_BASE_URL: 'http://a', WAGGLE_BASE_URL: 'http://b/api' }, 'http://b/api'],
  ['google:m', { GOOGLE_GEMINI_BASE_URL: 'http://gateway/gemini' }, 'http://gateway/gemini/v1beta'],
  ['openai:m', { OPENAI_BASE_URL: 'http://gateway/openai' }, 'http://gateway/openai'],
  ['azure:d', { AZURE_API_KEY: 'k', AZURE_RESOURCE_NAME: 'r' }, 'https://r.openai.azure.com/openai/v1'],
  ['azure:d', { AZURE_API_KEY: 'k', AZURE_OPENAI_ENDPOINT: 'https://r/openai/' }, 'https://r/openai/v1'],
  ['azure:d', { AZURE_API_KEY: 'k', AZURE_OPENAI_ENDPOINT: 'https://r/openai/v1/' }, 'https://r/openai/v1'],
  [
    'azure:d',
    { AZURE_API_KEY: 'k', AZURE_OPENAI_ENDPOINT: 'https://r/openai/deployments/d' },
    'https://r/openai/v1',
  ],
  [
    'vertex:m',
    { GOOGLE_VERTEX_API_KEY: 'k', GOOGLE_VERTEX_BASE_URL: 'http://g/v1' },
    'http://g/v1/publishers/google',
  ],
  ['bedrock:m', { AWS_REGION: 'us-gov-west-1' }, 'https://bedrock-runtime.us-gov-west-1.amazonaws.com'],
  [
    'vertex:gemini-3',
    { GOOGLE_CLOUD_PROJECT: 'p' },
    'https://aiplatform.googleapis.com/v1beta1/projects/p/locations/global/publishers/google',
  ],
  [
    'vertex:claude-x',
    { GOOGLE_VERTEX_PROJECT: 'p', GOOGLE_VERTEX_LOCATION: 'us-east5' },
    'https://us-east5-aiplatform.googleapis.com/v1/projects/p/locations/us-east5/publishers/anthropic/models',
  ],
  ['openrouter:a/b', { OPENROUTER_API_KEY: 'k' }, 'https://openrouter.ai/api/v1'],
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

test.each([
  'azure:gpt-5.5',
  'bedrock:us.anthropic.claude-sonnet-5-5',
  'vertex:claude-sonnet-4-5@20250929',
  'openrouter:anthropic/claude-sonnet-4.5',
])('%s has a list price', async (model) => expect(await costOf(model, tokens)).toBeGreaterThan(0))

test('stated prices come before list prices, and cached tokens cost as input unless they have their own', async () => {
  const model = 'anthropic:claude-sonnet-4-5'
  const cost = (facts: string) => costOf(model, tokens, readModelInfo(`${model} ${facts}`, 'facts'))
  expect(await cost('input=2 output=10')).toBeCloseTo(0.21, 6)
  expect(await cost('input=2, output=$10, cache-read=.2, cacheWrite=4')).toBeCloseTo(0.142, 6)
  expect(await cost('input=0 output=0')).toBe(0)
  expect(await cost('window=8000')).toBe(await costOf(model, tokens))
})

test('facts about several models are read, and written back', () => {
  const info = readModelInfo('Ollama:qwen3:8b window=32768;\r\n azure:prod input=1.5 output=6\n', 'facts')
  expect(info).toEqual({ 'ollama:qwen3:8b': { window: 32_768 }, 'azure:prod': { input: 1.5, output: 6 } })
  expect(readModelInfo(describeModelInfo(info), 'facts')).toEqual(info)
})

test.each([
  'window=8000',
  'a:b',
  'a:b input=1',
  'a:b window=32k',
  'a:b window=32,768',
  'a:b input=1,5 output=2',
  'a:b input=-1 output=2',
  'a:b size=8000',
])('the facts %j are refused', (text) => expect(() => readModelInfo(text, 'facts')).toThrow(/Write it as/))
