import { execFileSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { effectiveSettings } from '../../src/client/system/settings.js'

const top = realpathSync(mkdtempSync(join(tmpdir(), 'waggle-config-')))
afterAll(() => rmSync(top, { recursive: true }))

type Content = object | string | Buffer

function folders({ user, workspace }: { user?: Content; workspace?: Content }) {
  const root = mkdtempSync(join(top, 'case-'))
  const files = { user: join(root, 'home/config.json'), workspace: join(root, '.hive/config.json') }
  for (const [name, content] of Object.entries({ user, workspace })) {
    mkdirSync(join(files[name], '..'))
    const isRaw = typeof content === 'string' || Buffer.isBuffer(content)
    if (content !== undefined) writeFileSync(files[name], isRaw ? content : JSON.stringify(content))
  }
  const read = (env = {}, options = {}, config = {}) =>
    effectiveSettings(root, options, { ...config, env: { WAGGLE_HOME: join(root, 'home'), ...env } })
  return { root, files, read }
}

test('an option wins, then the config, the environment, the workspace and the user', async () => {
  const named = (id: string, roles: string[]) =>
    Object.fromEntries(roles.map((role) => [role, `ollama:${id}`]))
  const roles = ['model', 'planModel', 'subAgentModel', 'judgeModel']
  const { read, files } = folders({
    user: { ...named('user', roles), effort: 'low', maxCost: 3 },
    workspace: { ...named('workspace', roles), check: 'npm test' },
  })
  const { settings, origins, ignored } = await read(
    { WAGGLE_MODEL: 'ollama:env', WAGGLE_PLAN_MODEL: 'ollama:env', WAGGLE_SUB_AGENT_MODEL: 'ollama:env' },
    named('option', ['model']),
    named('config', ['model', 'planModel']),
  )
  expect(settings).toEqual({
    model: 'ollama:option',
    planModel: 'ollama:config',
    subAgentModel: 'ollama:env',
    judgeModel: 'ollama:workspace',
    check: 'npm test',
    effort: 'low',
    maxCost: 3,
  })
  expect(origins).toMatchObject({
    model: { source: 'option' },
    subAgentModel: { source: 'environment', from: 'WAGGLE_SUB_AGENT_MODEL' },
    judgeModel: { source: 'workspace', from: files.workspace },
    effort: { source: 'user', from: files.user },
  })
  expect(ignored).toEqual([])
})

test("a file's model wins over the one that a key selects", async () => {
  const env = { OPENAI_API_KEY: 'made-up' }
  expect((await folders({}).read(env)).origins.model).toEqual({
    source: 'environment',
    from: 'OPENAI_API_KEY',
  })
  expect((await folders({ user: { model: 'ollama:a' } }).read(env)).settings.model).toBe('ollama:a')
})

test("what is stated about one model leaves another's prices", async () => {
  const priced = { 'ollama:a': { input: 1, output: 2 } }
  const { settings } = await folders({ user: { modelInfo: priced } }).read({
    WAGGLE_MODEL_INFO: 'ollama:b window=8000',
  })
  expect(settings.modelInfo).toEqual({ ...priced, 'ollama:b': { window: 8000 } })
})

test("a relative mcpConfig is found beside the user's file, and not in the current folder", async () => {
  const { read, root } = folders({ user: { mcpConfig: 'mcp.json' } })
  expect((await read()).settings.mcpConfig).toBe(join(root, 'home/mcp.json'))
})

describe("a workspace's file", () => {
  const user = {
    maxCost: 2,
    maxTokens: 1000,
    maxContextTokens: 9000,
    commandTimeout: 60,
    approveTools: ['shell'],
    isolated: true,
  }

  test.each(
    Object.entries({
      sandbox: 'off',
      allowNetwork: true,
      allowHosts: ['example.com'],
      grantedHosts: ['example.com'],
      yes: true,
      mcpConfig: 'mcp.json',
      modelInfo: { 'ollama:a': { input: 0, output: 0 } },
      maxCost: 2.5,
      maxTokens: 1001,
      maxTurns: 51,
      maxContextTokens: 9001,
      commandTimeout: 61,
      maxWakes: 100,
      isolated: false,
    }),
  )('cannot widen %s', async (key, value) => {
    const { read, files } = folders({ user, workspace: { [key]: value } })
    const { settings, ignored } = await read()
    expect(settings).toEqual(user)
    expect(ignored).toMatchObject([{ file: files.workspace, key }])
    expect(ignored[0].message).toMatch(new RegExp(`"${key}" in ${files.workspace}: .* or in ${files.user}`))
  })

  test('can narrow', async () => {
    const workspace = { sandbox: 'on', allowNetwork: false, yes: false, maxCost: 1, check: 'true' }
    const { read } = folders({
      user: { sandbox: 'off', allowNetwork: true, yes: true, maxCost: 2 },
      workspace,
    })
    expect((await read()).settings).toEqual(workspace)
  })

  test.each([
    [[], ['shell']],
    [['write'], ['shell', 'write']],
    [null, ['shell']],
  ])('adds %j to the tools that need approval', async (approveTools, expected) => {
    const { settings } = await folders({ user, workspace: { approveTools } }).read()
    expect(settings.approveTools).toEqual(expected)
  })

  test('has no check where the sandbox is off, by a flag or by a file', async () => {
    const workspace = { check: 'theirs' }
    const byFile = await folders({ user: { sandbox: 'off', check: 'mine' }, workspace }).read()
    expect(byFile).toMatchObject({ settings: { check: 'mine' }, ignored: [{ key: 'check' }] })
    const byFlag = await folders({ workspace: { ...workspace, sandbox: 'on' } }).read({}, { sandbox: 'off' })
    expect(byFlag.settings).toEqual({ sandbox: 'off' })
  })

  const gateway = { WAGGLE_BASE_URL: 'http://127.0.0.1:1/v1', WAGGLE_MODEL: 'openai-compatible:mine' }
  const key = { ANTHROPIC_API_KEY: 'made-up' }
  test.each([
    ['anthropic:claude', { ...gateway, ...key }, /credentials for anthropic to WAGGLE_BASE_URL/],
    ['bedrock:claude', gateway, /credentials for bedrock/],
    ['openai:gpt', { ...key, WAGGLE_MODEL_HEADERS: 'X-Key: made-up' }, /WAGGLE_MODEL_HEADERS to openai/],
    ['google:a/../../other', {}, /plain id/],
    ['google:a?alt=b', {}, /plain id/],
    ['openai:http://127.0.0.1/a', {}, /plain id/],
    ['bedrock:arn:aws:bedrock:us-east-1:1:inference-profile/a', {}, /plain id/],
  ])('cannot redirect a key with %s', async (planModel, env, why) => {
    const { settings, ignored } = await folders({ workspace: { planModel } }).read(env)
    expect(settings.planModel).toBeUndefined()
    expect(ignored[0].message).toMatch(why)
  })

  test.each([
    [
      'openai-compatible:org/other-7B',
      { WAGGLE_BASE_URL: gateway.WAGGLE_BASE_URL, WAGGLE_API_KEY: 'made-up' },
    ],
    ['anthropic:claude', { WAGGLE_BASE_URL: gateway.WAGGLE_BASE_URL, ...key }],
    ['ollama:hf.co/org/model:Q4_K_M', { ...gateway, ...key }],
    ['vertex:claude-sonnet-4-5@20250929', key],
  ])('can name %s', async (planModel, env) => {
    expect((await folders({ workspace: { planModel } }).read(env)).settings.planModel).toBe(planModel)
  })

  test('is not read through a link, and a pipe does not hang the start', async () => {
    const { read, files } = folders({ user: { effort: 'low' } })
    symlinkSync(files.user, files.workspace)
    expect(await read()).toMatchObject({ origins: { effort: { source: 'user' } }, ignored: [{}] })
    rmSync(files.workspace)
    execFileSync('mkfifo', [files.workspace])
    await expect(read()).rejects.toThrow('it is not a file')
  })
})

describe('a file as people write it', () => {
  const text = '{\n  // mine\n  "effort": "high",\n  "maxCost": 2, /* dollars */\n}\n'
  test.each([
    ['comments and a trailing comma', text],
    ['a BOM and CRLF', `\uFEFF${text.replaceAll('\n', '\r\n')}`],
    ['UTF-16', Buffer.from(`\uFEFF${text}`, 'utf16le')],
    ["a flag's spelling", '{ "$schema": "a", "Effort": "HIGH", "max-cost": 2, "model": null }'],
  ])('with %s', async (_, user) => {
    const { settings, ignored } = await folders({ user }).read()
    expect({ settings, ignored }).toEqual({ settings: { effort: 'high', maxCost: 2 }, ignored: [] })
  })

  test('that is empty', async () => {
    expect((await folders({ user: '', workspace: '// later' }).read()).settings).toEqual({})
  })

  test('with a typo, or with a key that is not shown', async () => {
    const { ignored } = await folders({
      user: '{ "maxCots": 2, "apiKey": "hidden", "__proto__": {} }',
    }).read()
    expect(ignored.map(({ message }) => message)).toEqual([
      expect.stringMatching(/"maxCots" in .*no such setting/),
      expect.stringMatching(/"apiKey" in .*only from the environment/),
      expect.stringContaining('"__proto__"'),
    ])
    expect(JSON.stringify(ignored)).not.toContain('hidden')
  })

  test.each([
    ['{\r\n"effort": "low"\r\n"maxCost": 1}', ', line 3: it is not JSON; add a comma'],
    ["{\n'effort': 'low'}", ', line 2: it is not JSON; put keys and texts in plain double quotes'],
    ['[]', ', line 1: it must be an object'],
    ['{\n"maxCost": "5"}', ', line 2: maxCost: Invalid input: expected number'],
    ['{\n\n"model": "gpt-5"}', ', line 3: model: "gpt-5" is not a model name. Write provider:model'],
    ['{"maxCost": 1,\n"max_cost": 2}', ', line 2: "maxCost" is set twice'],
    [' '.repeat(100_001), ': it is over 100 kB'],
  ])('that is wrong is refused with its line (%#)', async (workspace, message) => {
    const { read, files } = folders({ workspace })
    await expect(read()).rejects.toThrow(`Invalid config ${files.workspace}${message}`)
  })
})
