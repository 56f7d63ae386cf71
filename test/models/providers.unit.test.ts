import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { endpointOf } from '../../src/adapters/models/endpoint.js'
import { lookUp, verifyAccess } from '../../src/adapters/models/verify.js'
import { after, ls, serve, WIRES } from './harness.js'

const folder = mkdtempSync(join(tmpdir(), 'waggle-providers-'))
afterAll(() => rmSync(folder, { recursive: true }))

function file(name: string, content: string): string {
  writeFileSync(join(folder, name), content)
  return join(folder, name)
}

const secondTurn = { messages: after({ parts: [{ type: 'tool-call', id: 'a', ...ls }] }) }

test.each(WIRES)('%s is sent the extra headers', async (provider) => {
  const model = await serve(provider, ['Done'])
  await model.call(
    {},
    { env: { WAGGLE_MODEL_HEADERS: 'X-Team: bees\r\nX-Trace: a:b', ANTHROPIC_CUSTOM_HEADERS: 'X-Own: 1' } },
  )
  expect(model.requests[0].headers).toMatchObject({ 'x-team': 'bees', 'x-trace': 'a:b' })
  expect(model.requests[0].headers['x-own']).toBe(provider === 'anthropic' ? '1' : undefined)
})

test.each([
  ['anthropic', 'ANTHROPIC_BASE_URL'],
  ['google', 'GOOGLE_GEMINI_BASE_URL'],
] as const)('%s goes to the gateway in %s', async (provider, variable) => {
  const model = await serve(provider, ['Done'])
  await model.call({}, { env: { WAGGLE_BASE_URL: '', [variable]: `${model.origin}/gateway` } })
  expect(model.requests[0].path).toMatch(/^\/gateway\/v1/)
})

test("a gateway gets its token, and not the vendor's key", async () => {
  const model = await serve('anthropic', ['Done'])
  await model.call({}, { env: { ANTHROPIC_AUTH_TOKEN: 'of-the-gateway' } })
  expect(model.requests[0].headers.authorization).toBe('Bearer of-the-gateway')
  expect(model.requests[0].headers['x-api-key']).toBeUndefined()
})

test('a model is reached through the proxy, and a local one directly', async () => {
  const seen = []
  const proxy = createServer((request, response) => {
    seen.push(request.url)
    response.writeHead(407).end()
  }).listen(0, '127.0.0.1')
  await once(proxy, 'listening')
  const model = await serve('openai-compatible', ['Done'])
  const HTTP_PROXY = `http://127.0.0.1:${proxy.address().port}`
  try {
    const error = await model
      .call({}, { env: { HTTP_PROXY, WAGGLE_BASE_URL: 'http://models.invalid/v1' } })
      .catch((error) => error)
    await model.call({}, { env: { HTTP_PROXY, HTTPS_PROXY: 'socks5://127.0.0.1:1' } })
    expect(seen.at(-1)).toBe('http://models.invalid/v1/chat/completions')
    expect(error).toMatchObject({ reason: 'auth', message: expect.stringContaining('proxy') })
  } finally {
    proxy.close().closeAllConnections()
  }
})

test.each([
  [{}, '/openai/v1/responses', { 'api-key': expect.stringContaining('made-up') }],
  [
    { AZURE_OPENAI_API_KEY: '', AZURE_OPENAI_AD_TOKEN: 't' },
    '/openai/v1/responses',
    { authorization: 'Bearer t' },
  ],
  [
    { OPENAI_API_VERSION: '2024-10-21' },
    '/openai/deployments/gpt-5-scripted/chat/completions?api-version=2024-10-21',
    { 'api-key': expect.stringContaining('made-up') },
  ],
])('Azure with %j is called at %s', async (env, path, headers) => {
  const model = await serve('azure', ['Done'])
  await model.call({}, { env })
  expect(model.requests).toMatchObject([{ path, headers }])
})

describe('Bedrock', () => {
  const credentials = '[work]\naws_access_key_id = FROMPROFILE\naws_secret_access_key = made-up\n'
  const profile = (AWS_PROFILE: string) => ({
    AWS_PROFILE,
    AWS_SHARED_CREDENTIALS_FILE: file(
      'credentials',
      `${credentials}[broken]\nrole_arn = r\nsource_profile = broken\n`,
    ),
    AWS_CONFIG_FILE: file('config', ''),
  })

  test.each([
    [() => ({}), /^AWS4-HMAC-SHA256 Credential=MADEUPKEYID\/\d+\/us-east-1\/bedrock\//],
    [() => profile('work'), /Credential=FROMPROFILE\//],
    [() => ({ AWS_BEARER_TOKEN_BEDROCK: 'token' }), /^Bearer token$/],
  ])('finds its credentials (%#)', async (env, authorization) => {
    const model = await serve('bedrock', ['Done'])
    await model.call({}, { env: env() })
    expect(model.requests[0].headers.authorization).toMatch(authorization)
  })

  test('with no usable credentials it is refused before a run, and parks in one', async () => {
    const model = await serve('bedrock', [])
    const env = { ...model.env, ...profile('broken') }
    await expect(verifyAccess(env.WAGGLE_MODEL, env)).rejects.toMatchObject({
      code: 'setup',
      message: expect.stringContaining('AWS_PROFILE'),
    })
    await expect(model.call({}, { env })).rejects.toMatchObject({ reason: 'auth', retry: false })
  })

  test.each([
    ['us.anthropic.claude-sonnet-4-5-20250929-v1:0', 3],
    ['amazon.nova-pro-v1:0', 1],
    ['anthropic.claude-3-haiku-20240307-v1:0', 0],
    ['meta.llama3-3-70b-instruct-v1:0', 0],
  ])('%s gets %i cache points', async (id, points) => {
    const model = await serve('bedrock', ['Done'])
    await model.call(secondTurn, { model: `bedrock:${id}` })
    expect(model.requests[0].body.split('cachePoint')).toHaveLength(points + 1)
  })
})

describe('Vertex with a credentials file', () => {
  /** Workload identity federation, whose token service is named in the file. */
  async function vertex(token: object) {
    const model = await serve('vertex', ['Done'], { paths: { '/token': () => token } })
    const account = {
      type: 'external_account',
      audience: 'scripted',
      subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
      token_url: `${model.origin}/token`,
      credential_source: { file: file('subject', 'made-up') },
    }
    const env = {
      ...model.env,
      GOOGLE_VERTEX_API_KEY: '',
      GOOGLE_CLOUD_PROJECT: 'bees',
      GOOGLE_CLOUD_LOCATION: 'us-east5',
      GOOGLE_APPLICATION_CREDENTIALS: file('account.json', JSON.stringify(account)),
    }
    return { model, env }
  }

  test.each([
    ['gemini-3-pro', 'google', 0],
    ['claude-sonnet-4-5@20250929', 'anthropic', 3],
  ])('calls %s in the project', async (id, publisher, markers) => {
    const { model, env } = await vertex({ access_token: 'granted', expires_in: 3600 })
    await model.call(secondTurn, { model: `vertex:${id}`, env })

    const [{ path, headers, body }] = model.requests
    expect(path).toContain(`/projects/bees/locations/us-east5/publishers/${publisher}/models/${id}:`)
    expect(headers.authorization).toBe('Bearer granted')
    expect(body.split('cache_control')).toHaveLength(markers + 1)
  })

  test('a login that has expired, or a file that is missing, is refused with the fix', async () => {
    const { model, env } = await vertex({ status: 400, error: 'invalid_grant' })
    const missing = { ...env, GOOGLE_APPLICATION_CREDENTIALS: join(folder, 'missing.json') }
    await expect(verifyAccess(env.WAGGLE_MODEL, env)).rejects.toThrow(/invalid_grant.*gcloud auth/)
    await expect(verifyAccess(env.WAGGLE_MODEL, missing)).rejects.toThrow(/missing\.json.*gcloud auth/)
    await expect(model.call({}, { env })).rejects.toMatchObject({ reason: 'auth', retry: false })
  })
})

test("OpenRouter is asked to cache for Anthropic's models only", async () => {
  const model = await serve('openrouter', ['Done', 'Done'])
  await model.call()
  await model.call({}, { model: 'openrouter:openai/gpt-5.5' })
  expect([0, 1].map((index) => model.sent(index).cache_control)).toEqual([{ type: 'ephemeral' }, undefined])
})

describe('the lookup before a run', () => {
  async function lookUpAt(provider, path: string, answer: object) {
    const { env } = await serve(provider, [], { paths: { [path]: () => answer } })
    return lookUp(env.WAGGLE_MODEL, endpointOf(env.WAGGLE_MODEL, env), env)
  }
  const claude = '/v1/models/claude-sonnet-4-5-scripted'
  const gpt = '/v1/models/gpt-5-scripted'

  test.each([
    ['anthropic', claude, 401, { type: 'authentication_error' }, /Set ANTHROPIC_API_KEY/],
    ['anthropic', claude, 404, { type: 'not_found_error' }, /Check the model's name/],
    ['openai', gpt, 401, { code: 'invalid_api_key' }, /Set OPENAI_API_KEY/],
    ['google', '/v1beta/models/gemini-3-scripted', 400, { reason: 'API_KEY_INVALID' }, /Set GEMINI_API_KEY/],
    ['azure', '/openai/v1/models', 401, { message: 'invalid subscription key' }, /Set AZURE_OPENAI_API_KEY/],
    ['openrouter', '/api/v1/key', 401, { code: 401 }, /Set OPENROUTER_API_KEY/],
    ['ollama', '/api/show', 404, "model 'scripted:1b' not found", /ollama pull scripted:1b/],
  ])('refuses %s where %s gives %i', async (provider, path, status, error, fix) => {
    await expect(lookUpAt(provider, path, { status, error })).rejects.toThrow(fix)
  })

  test.each([
    [403, 'Missing scopes: api.model.read'],
    [404, 'No such route'],
    [503, 'Overloaded'],
  ])('lets the run start after %i %j', async (status, error) => {
    await expect(lookUpAt('openai', gpt, { status, error })).resolves.toBeUndefined()
  })

  test('is not made at a gateway', async () => {
    const paths = { [gpt]: () => ({ status: 401, error: { code: 'invalid_api_key' } }) }
    const { env } = await serve('openai', [], { paths })
    await expect(verifyAccess(env.WAGGLE_MODEL, env)).resolves.toBeUndefined()
  })
})
