/** The preset for opencode. It gets the login and the hosts of one provider: that of the user's model. */
import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { parseJson } from '../../domain/json.js'
import { readIfPresent } from '../fs/atomic.js'
import type { Env } from '../secrets.js'
import { xdgFolder } from './home.js'
import { configToRun, providerOf, readUserConfig } from './opencode-config.js'
import { OAUTH_HOSTS, providerFacts, providersWithKeys, textsIn } from './opencode-providers.js'
import {
  hostsOf,
  objectAt,
  parseSettings,
  pick,
  readSettings,
  textOf,
  type Json,
  type Preset,
} from './preset.js'

const TURNED_OFF = [
  'AUTOUPDATE',
  'MODELS_FETCH',
  'LSP_DOWNLOAD',
  'CLAUDE_CODE',
  'EXTERNAL_SKILLS',
  'PROJECT_CONFIG',
]

const FIXED_ENV = {
  ...Object.fromEntries(TURNED_OFF.map((name) => [`OPENCODE_DISABLE_${name}`, '1'])),
  // No plugin but its own.
  OPENCODE_PURE: '1',
  ...Object.fromEntries(
    ['CONFIG', 'CONFIG_DIR', 'PERMISSION', 'AUTO_SHARE', 'DB'].map((name) => [`OPENCODE_${name}`, undefined]),
  ),
  OTEL_EXPORTER_OTLP_ENDPOINT: undefined,
}

/** At each start it installs its plugin library from npm, unless these files say that it has it. */
const NO_INSTALL = {
  '.config/opencode/node_modules/.keep': '',
  '.config/opencode/package-lock.json': '{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}',
}

/**
 * One of its two plugin loaders ignores those variables, and imports what the repository names. That loader takes the
 * user's plugins first, so this one makes the repository's modules empty.
 */
const NO_PLUGINS = `const folder = process.cwd().replace(/[^\\w/]/g, '\\$&')
const filter = new RegExp('^' + folder + '/|/\\\\.opencode/')
Bun.plugin({ name: 'waggle', setup: (build) => build.onLoad({ filter }, () => ({ contents: '', loader: 'js' })) })
`

/**
 * It posts each answer to a request for permission to its own server, which closes idle connections after 5 s. An
 * answer on a closing connection is lost with no error, and the call waits for ever. So none is reused.
 */
const NO_KEEP_ALIVE = `const original = fetch
globalThis.fetch = Object.assign((request, options) =>
  original(request, request.url?.startsWith('http://127.0.0.1:') ? { keepalive: false, ...options } : options), original)
`

const VARIABLE = /\{env:([^}]+)\}/g

/** The model that the user last picked in opencode. */
async function recentModel(env: Env): Promise<string | undefined> {
  const text = await readIfPresent(join(xdgFolder(env, '.local/state'), 'opencode', 'model.json'))
  const { providerID, modelID } = objectAt([objectAt(parseJson(text ?? '')).recent].flat()[0])
  return typeof providerID === 'string' && typeof modelID === 'string'
    ? `${providerID}/${modelID}`
    : undefined
}

/** With no model, it takes the first provider that the user has set up. */
function firstProvider(config: Json, logins: Json, env: Env): string | undefined {
  return [
    ...textsIn(config.enabled_providers),
    ...Object.keys(objectAt(config, 'provider')),
    ...Object.keys(logins),
    ...providersWithKeys(env),
  ].find((id) => !textsIn(config.disabled_providers).includes(id))
}

export const opencode: Preset = {
  // Its server cannot be turned off, so it gets a password and stays on loopback.
  args: ['acp', '--hostname', '127.0.0.1'],
  package: 'opencode-ai',
  loginFix:
    'Run `opencode auth login` or set the key of its provider, and name its model in ~/.config/opencode/opencode.json. If the key has another variable, pass its name with --executor-env.',

  async setUp(place) {
    const { env, cwd } = place
    const filled = (value: unknown) =>
      textOf(value)?.replace(VARIABLE, (_, name: string) => env[name] ?? '') || undefined
    const configFolder = join(xdgFolder(env, '.config'), 'opencode')
    const loginFile = join(xdgFolder(env, '.local/share'), 'opencode', 'auth.json')
    const catalogue = env.OPENCODE_MODELS_PATH || join(xdgFolder(env, '.cache'), 'opencode', 'models.json')
    const config = await readUserConfig(configFolder, place)
    const logins = env.OPENCODE_AUTH_CONTENT
      ? parseSettings(env.OPENCODE_AUTH_CONTENT, 'OPENCODE_AUTH_CONTENT')
      : await readSettings(loginFile)

    const model = filled(objectAt(config, 'agent', 'build').model ?? config.model) ?? (await recentModel(env))
    const provider = providerOf(model) ?? firstProvider(config, logins, env)
    const id = provider ?? ''
    const facts = await providerFacts(id, env, catalogue)
    const own = objectAt(config, 'provider', id)
    const options = objectAt(own, 'options')
    const address = filled(options.baseURL ?? own.api)
    const login = objectAt(logins, id)
    const isOauth = login.type === 'oauth'
    const variables = [
      ...facts.variables,
      ...textsIn(own.env),
      ...[...JSON.stringify(own).matchAll(VARIABLE)].map(([, name = '']) => name),
    ]
    const hasKey = id in logins || filled(options.apiKey) !== undefined || variables.some((name) => env[name])
    // With the repository's config off, it would skip the repository's notes too.
    const notes = ['AGENTS.md', 'CLAUDE.md'].flatMap((name) => (cwd ? join(cwd, name) : []))
    const content = JSON.stringify(pick(logins, [id]))

    return {
      env: {
        ...pick(env, variables),
        ...FIXED_ENV,
        OPENCODE_CONFIG_CONTENT: JSON.stringify(
          configToRun(config, { provider, model }, notes.filter(existsSync).slice(0, 1)),
        ),
        // It would go on reading the old token from this variable after a refresh.
        OPENCODE_AUTH_CONTENT: isOauth ? undefined : content,
        OPENCODE_MODELS_PATH: existsSync(catalogue) ? catalogue : undefined,
        OPENCODE_SERVER_PASSWORD: randomUUID(),
      },
      secrets: {
        OPENCODE_CONFIG_KEY: textOf(options.apiKey),
        OPENCODE_LOGIN_KEY: textOf(login.key ?? login.access),
        OPENCODE_REFRESH_TOKEN: textOf(login.refresh),
      },
      hosts: [...(address ? hostsOf(address) : facts.hosts), ...((isOauth && OAUTH_HOSTS[id]) || [])],
      files: {
        ...NO_INSTALL,
        '.config/opencode/plugin/waggle.js': NO_PLUGINS + NO_KEEP_ALIVE,
        '.config/opencode/AGENTS.md': await readIfPresent(join(configFolder, 'AGENTS.md')),
      },
      logins: isOauth
        ? [{ path: '.local/share/opencode/auth.json', content, original: { file: loginFile, key: id } }]
        : [],
      isLoggedOut: provider === undefined || (facts.needsKey && !address && !hasKey),
    }
  },
}
