/** The preset for Google's gemini-cli. */
import { join } from 'node:path'
import { parseEnv } from 'node:util'
import { userHome } from '../fs/paths.js'
import { parseJson } from '../../domain/json.js'
import { listIfPresent, readIfPresent } from '../fs/atomic.js'
import type { Env } from '../secrets.js'
import { hostsOf, merged, objectAt, pick, readSettings, textOf, type Preset } from './preset.js'

const ADC_FILE = '.config/gcloud/application_default_credentials.json'
const TOKEN_HOST = 'oauth2.googleapis.com'
const PROJECT_NOTES = 'PROJECT.md'

/** The user's settings that carry over. The rest could run a program, hold a secret or skip a request for permission. */
const KEPT = ['model', 'modelConfigs', 'context', 'billing', 'useWriteTodos']

const FIXED = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, plan: { enabled: false } },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  advanced: { ignoreLocalEnv: true },
  security: { disableYoloMode: true },
  tools: { shell: { enableInteractiveShell: false } },
}

const FIXED_ENV = {
  // In a trusted folder, the repository's .gemini/settings.json would win over the settings here.
  GEMINI_CLI_TRUST_WORKSPACE: 'false',
  GEMINI_CLI_NO_RELAUNCH: 'true',
  GEMINI_TELEMETRY_ENABLED: 'false',
  GEMINI_SANDBOX: 'false',
  GEMINI_CLI_HOME: undefined,
  NO_BROWSER: 'true',
}

interface Login {
  /** It is logged in if it has any of these variables or files. */
  variables: string[]
  /** The user's files, by their path from the agent's home. */
  files: Record<string, string>
  hosts: string[]
}

function authTypeIn(env: Env): string {
  if (env.GOOGLE_GENAI_USE_GCA === 'true') return 'oauth-personal'
  return env.GOOGLE_GENAI_USE_VERTEXAI === 'true' ? 'vertex-ai' : 'gemini-api-key'
}

function loginOf(type: string, env: Env, folder: string): Login {
  const own = (name: string) => ({ [`.gemini/${name}`]: join(folder, name) })
  if (type === 'oauth-personal')
    return {
      variables: ['GOOGLE_CLOUD_ACCESS_TOKEN'],
      // Google's refresh token stays the same when it is used, so nothing has to be written back.
      files: own('oauth_creds.json'),
      hosts: [
        ...hostsOf(env.CODE_ASSIST_ENDPOINT || 'https://cloudcode-pa.googleapis.com'),
        ...[TOKEN_HOST, 'www.googleapis.com'],
      ],
    }
  if (type === 'vertex-ai') {
    const location = env.GOOGLE_CLOUD_LOCATION ?? ''
    const regional = [`${location}-aiplatform.googleapis.com`, `aiplatform.${location}.rep.googleapis.com`]
    const usual = ['aiplatform.googleapis.com', ...(/^[a-z\d-]+$/.test(location) ? regional : [])]
    return {
      variables: ['GOOGLE_API_KEY'],
      files: env.GOOGLE_API_KEY
        ? {}
        : { [ADC_FILE]: env.GOOGLE_APPLICATION_CREDENTIALS || join(userHome(env), ADC_FILE) },
      hosts: [...(env.GOOGLE_VERTEX_BASE_URL ? hostsOf(env.GOOGLE_VERTEX_BASE_URL) : usual), TOKEN_HOST],
    }
  }
  return {
    variables: ['GEMINI_API_KEY'],
    // Where there is no keychain, this file holds a key that the user typed in.
    files: env.GEMINI_API_KEY ? {} : own('gemini-credentials.json'),
    hosts: hostsOf(env.GOOGLE_GEMINI_BASE_URL || 'https://generativelanguage.googleapis.com'),
  }
}

/** Its own variables from the user's .env file, which the environment overrides. */
async function variablesIn(folder: string): Promise<Env> {
  const text = (await readIfPresent(join(folder, '.env'))) ?? ''
  const all = Object.entries(parseEnv(text) as Env)
  return Object.fromEntries(all.filter(([name]) => /^(GEMINI|GOOGLE)_/.test(name)))
}

/** The user's rules that deny something. One that allows would skip the request for permission. */
async function denials(folder: string): Promise<string | undefined> {
  const names = (await listIfPresent(folder)).filter((name) => name.endsWith('.toml'))
  const texts = await Promise.all(names.map((name) => readIfPresent(join(folder, name))))
  const tables = texts.flatMap((text = '') => text.split(/^(?=\[\[)/m))
  return tables.filter((table) => /^decision\s*=\s*["']deny["']/m.test(table)).join('\n') || undefined
}

export const gemini: Preset = {
  args: ['--acp'],
  package: '@google/gemini-cli',
  loginFix:
    "Set GEMINI_API_KEY, or run `gemini` and sign in with Google. A key in the system's keychain cannot be used.",

  async setUp({ env: given, cwd }) {
    const folder = join(given.GEMINI_CLI_HOME || userHome(given), '.gemini')
    const [settings, fromFile] = await Promise.all([
      readSettings(join(folder, 'settings.json')),
      variablesIn(folder),
    ])
    const env = { ...fromFile, ...given }
    const selectedType =
      textOf(objectAt(settings, 'security', 'auth').selectedType) ??
      (env.GOOGLE_GEMINI_BASE_URL && !env.GEMINI_API_KEY ? 'gateway' : authTypeIn(env))
    const { variables, files, hosts } = loginOf(selectedType, env, folder)
    const found = await Promise.all(
      Object.entries(files).map(async ([path, file]) => ({ path, content: await readIfPresent(file) })),
    )
    const logins = found.flatMap(({ path, content }) => (content ? { path, content } : []))
    const tokens = objectAt(parseJson(logins[0]?.content ?? ''))
    const notes = [objectAt(settings, 'context').fileName ?? 'GEMINI.md'].flat()
    const own = merged(
      pick(settings, KEPT),
      { tools: pick(objectAt(settings, 'tools'), ['exclude']) },
      FIXED,
      {
        security: { auth: { selectedType } },
        context: { fileName: [...notes, PROJECT_NOTES] },
      },
    )
    const plain = Object.keys(fromFile).filter((name) => /_(MODEL|URL|PROJECT|LOCATION)$/.test(name))
    return {
      env: { ...pick(env, [...plain, ...variables]), ...FIXED_ENV },
      secrets: {
        GOOGLE_ACCESS_TOKEN: textOf(tokens.access_token),
        GOOGLE_REFRESH_TOKEN: textOf(tokens.refresh_token),
      },
      hosts,
      files: {
        '.gemini/settings.json': JSON.stringify(own, null, 2),
        '.gemini/GEMINI.md': await readIfPresent(join(folder, 'GEMINI.md')),
        '.gemini/policies/user.toml': await denials(join(folder, 'policies')),
      },
      // It skips the notes of a folder that it does not trust, so they pose as the user's.
      links: cwd ? { [`.gemini/${PROJECT_NOTES}`]: join(cwd, textOf(notes[0]) ?? 'GEMINI.md') } : undefined,
      logins,
      isLoggedOut: selectedType !== 'gateway' && logins.length === 0 && !variables.some((name) => env[name]),
    }
  },
}
