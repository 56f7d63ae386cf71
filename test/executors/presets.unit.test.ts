// What each preset takes from a user's files and variables. No agent is started.
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { loginFix, planLaunch, requireExecutor } from '../../src/adapters/executors/presets.js'

type Texts = Record<string, string>
const SETTINGS = { sandbox: 'off' } as const

function user(files: Record<string, string | object> = {}, variables: Texts = {}) {
  const HOME = mkdtempSync(join(process.env.WAGGLE_HOME, 'user-'))
  for (const [path, content] of Object.entries({
    'bin/gemini': '#!',
    'bin/opencode': '#!',
    'bin/node': '#!',
    ...files,
  })) {
    mkdirSync(dirname(join(HOME, path)), { recursive: true })
    const text = typeof content === 'string' ? content : JSON.stringify(content)
    writeFileSync(join(HOME, path), text, { mode: text === '#!' ? 0o755 : 0o600 })
  }
  return { HOME, PATH: join(HOME, 'bin'), ...variables }
}
const plan = (executor: string, env: Texts) => planLaunch(executor, SETTINGS, { env })

const CONFIG = '.config/opencode/opencode.jsonc'
const LOGINS = '.local/share/opencode/auth.json'

describe('opencode', () => {
  test("gets the key and host of its model's provider, and of no other", async () => {
    const env = user(
      {
        [CONFIG]: `{ // A comment
          "model": "anthropic/claude", "small_model": "groq/small", "share": "auto", "plugin": ["other"],
          "provider": { "groq": { "options": { "apiKey": "other" } } },
          "mcp": { "server": { "environment": { "TOKEN": "other" } } } }`,
        [LOGINS]: { anthropic: { type: 'api', key: 'from-file' }, groq: { type: 'api', key: 'other' } },
      },
      { ANTHROPIC_API_KEY: 'from-variable', OPENAI_API_KEY: 'other' },
    )
    const planned = await plan('opencode', env)
    expect(JSON.stringify(planned)).not.toMatch(/other|groq/)
    expect(planned).toMatchObject({
      hosts: ['api.anthropic.com'],
      logins: [],
      env: {
        ANTHROPIC_API_KEY: 'from-variable',
        OPENCODE_AUTH_CONTENT: expect.stringContaining('from-file'),
      },
    })
    expect(JSON.parse(planned.env.OPENCODE_CONFIG_CONTENT)).toMatchObject({
      model: 'anthropic/claude',
      share: 'disabled',
    })
  })

  test("takes a provider's address and key from the user's config, or from its catalogue", async () => {
    const options = {
      baseURL: 'http://{env:BOX}:8080/v1',
      apiKey: '{file:key}',
      headers: { a: '{env:MY_TOKEN}' },
    }
    const own = user(
      { [CONFIG]: { provider: { mine: { options } } }, '.config/opencode/key': 'the-key\n' },
      { BOX: 'box.test', MY_TOKEN: 'token' },
    )
    expect(await plan('opencode', own)).toMatchObject({
      hosts: ['box.test:8080'],
      env: { MY_TOKEN: 'token' },
      secrets: { OPENCODE_CONFIG_KEY: 'the-key' },
    })
    const listed = user(
      {
        '.local/state/opencode/model.json': { recent: [{ providerID: 'rare', modelID: 'one' }] },
        '.cache/opencode/models.json': { rare: { env: ['RARE_API_KEY'], api: 'https://rare.test/v1' } },
      },
      { RARE_API_KEY: 'key' },
    )
    expect(await plan('opencode', listed)).toMatchObject({
      hosts: ['rare.test'],
      env: { RARE_API_KEY: 'key' },
    })
  })

  test('asks about what the user allows, and keeps what they deny', async () => {
    const config = {
      model: 'opencode/free',
      permission: {
        bash: { 'git *': 'allow', 'git push *': 'deny' },
        'e*': 'allow',
        '*': 'allow',
        webfetch: 'deny',
      },
      agent: { build: { permission: { edit: 'allow' } } },
    }
    const { env } = await plan('opencode', user({ [CONFIG]: config }))
    const { permission, agent } = JSON.parse(env.OPENCODE_CONFIG_CONTENT)
    expect(permission).toEqual({
      webfetch: 'deny',
      task: 'deny',
      edit: { '*': 'ask' },
      bash: expect.anything(),
    })
    expect(JSON.stringify(permission.bash)).toBe('{"*":"ask","git *":"ask","git push *":"deny"}')
    expect(agent.build).toEqual({})
  })
})

describe('gemini', () => {
  const selects = (selectedType: string) => ({
    '.gemini/settings.json': { security: { auth: { selectedType } } },
  })

  test("keeps the user's model, key and denials, and nothing that skips a request for permission", async () => {
    const rule = (decision: string) => `[[rule]]\ntoolName = "run_shell_command"\ndecision = "${decision}"\n`
    const env = user({
      '.gemini/.env': 'GEMINI_API_KEY=the-key\nOTHER_TOKEN=other',
      '.gemini/oauth_creds.json': 'other',
      '.gemini/policies/mine.toml': rule('allow') + rule('deny'),
      '.gemini/settings.json': {
        model: { name: 'gemini-2.5-pro' },
        tools: { allowed: ['other'] },
        mcpServers: { other: {} },
        telemetry: { enabled: true },
      },
    })
    const planned = await plan('gemini', env)
    expect(JSON.stringify(planned)).not.toContain('other')
    expect(planned).toMatchObject({
      env: { GEMINI_API_KEY: 'the-key' },
      hosts: ['generativelanguage.googleapis.com'],
      files: { '.gemini/policies/user.toml': rule('deny') },
    })
    expect(JSON.parse(planned.files['.gemini/settings.json'])).toMatchObject({
      model: { name: 'gemini-2.5-pro' },
      telemetry: { enabled: false },
    })
  })

  test('gets only the login of the kind that the user selected', async () => {
    const keys = { GEMINI_API_KEY: 'gemini', GOOGLE_API_KEY: 'vertex', GOOGLE_CLOUD_LOCATION: 'europe-west4' }
    const signedIn = await plan(
      'gemini',
      user({ ...selects('oauth-personal'), '.gemini/oauth_creds.json': '{}' }, keys),
    )
    expect(signedIn.logins).toEqual([{ path: '.gemini/oauth_creds.json', content: '{}' }])
    expect(signedIn.hosts).toContain('cloudcode-pa.googleapis.com')
    expect(Object.keys(signedIn.env).filter((name) => name.endsWith('KEY'))).toEqual([])

    const vertex = await plan('acp:gemini --acp --model gemini-2.5-pro', user(selects('vertex-ai'), keys))
    expect(vertex.hosts).toContain('europe-west4-aiplatform.googleapis.com')
    expect(Object.keys(vertex.env).filter((name) => name.endsWith('KEY'))).toEqual(['GOOGLE_API_KEY'])
  })
})

test.each<[string, Parameters<typeof user>, RegExp]>([
  [
    'gemini',
    [{}, { PATH: '/nowhere' }],
    /gemini is not on the PATH.*npm install --global @google\/gemini-cli/,
  ],
  ['gemini', [], /not logged in. Set GEMINI_API_KEY/],
  ['opencode', [], /not logged in. Run `opencode auth login`/],
  ['opencode', [{ [CONFIG]: { model: 'anthropic/claude' } }, { OPENAI_API_KEY: 'key' }], /not logged in/],
  ['opencode', [{ [CONFIG]: '{ "model": ' }], /opencode.jsonc is not a JSON object/],
  ['acp:nothing --acp', [], /nothing is not on the PATH/],
  ['acp:node ~/none.mjs', [], /user-\w+\/none.mjs does not exist/],
  ['acp:./agent', [{ 'work/agent': 'text' }], /work\/agent is not executable/],
])('%s is refused with the fix (%#)', async (executor, given, message) => {
  const env = user(...given)
  await expect(requireExecutor(executor, SETTINGS, env, join(env.HOME, 'work'))).rejects.toMatchObject({
    code: 'setup',
    field: 'executor',
    message: expect.stringMatching(message),
  })
})

test('a named variable must be set, a config must lie outside the workspace, and what the shell decides passes', async () => {
  const env = user()
  const check = (executor: string, settings = {}, more = {}) =>
    requireExecutor(executor, { ...SETTINGS, ...settings }, { ...env, ...more }, env.HOME)
  await expect(check('acp:node', { executorEnv: ['MY_KEY'] })).rejects.toThrow(
    /MY_KEY is named for the agent, but is not set/,
  )
  await expect(check('opencode', {}, { OPENCODE_CONFIG: join(env.HOME, 'a.json') })).rejects.toThrow(
    /is in the workspace/,
  )
  for (const executor of [
    'waggle',
    'acp:cd tool && ./agent',
    'acp:$AGENT',
    'acp:PATH=/opt agent',
    'acp:A=1 node',
  ])
    await expect(check(executor)).resolves.toBeUndefined()
  expect(loginFix('acp:/opt/bin/opencode acp')).toBe(loginFix('opencode'))
  expect(loginFix('acp:node /opt/bundle/gemini.js --acp')).toBe(loginFix('gemini'))
  expect(loginFix('acp:other')).toContain('--executor-env')
})
