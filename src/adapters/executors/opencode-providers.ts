/** The variables and addresses of opencode's providers. */
import { parseJson } from '../../domain/json.js'
import { readIfPresent } from '../fs/atomic.js'
import type { Env } from '../secrets.js'
import { hostsOf, objectAt, textOf } from './preset.js'

/** The variables that hold a key, then the host. opencode's catalogue gives no address where an SDK has a default. */
const KNOWN: Record<string, [string[], string] | undefined> = {
  anthropic: [['ANTHROPIC_API_KEY'], 'api.anthropic.com'],
  openai: [['OPENAI_API_KEY'], 'api.openai.com'],
  google: [
    ['GOOGLE_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY', 'GEMINI_API_KEY'],
    'generativelanguage.googleapis.com',
  ],
  opencode: [['OPENCODE_API_KEY'], 'opencode.ai'],
  openrouter: [['OPENROUTER_API_KEY'], 'openrouter.ai'],
  deepseek: [['DEEPSEEK_API_KEY'], 'api.deepseek.com'],
  groq: [['GROQ_API_KEY'], 'api.groq.com'],
  mistral: [['MISTRAL_API_KEY'], 'api.mistral.ai'],
  xai: [['XAI_API_KEY'], 'api.x.ai'],
  cerebras: [['CEREBRAS_API_KEY'], 'api.cerebras.ai'],
  togetherai: [['TOGETHER_API_KEY'], 'api.together.xyz'],
  // Its variable is GITHUB_TOKEN, which can also push code. The user must name that one.
  'github-copilot': [[], 'api.githubcopilot.com'],
}

/** What a login by OAuth connects to besides. */
export const OAUTH_HOSTS: Record<string, string[] | undefined> = {
  openai: ['auth.openai.com'],
}

/** The variables with which these providers' SDKs take another address. */
const ADDRESS_VARIABLES: Record<string, string | undefined> = {
  anthropic: 'ANTHROPIC_BASE_URL',
  openai: 'OPENAI_BASE_URL',
}

export const providersWithKeys = (env: Env): string[] =>
  Object.keys(KNOWN).filter((id) => KNOWN[id]?.[0].some((name) => env[name]))

export const textsIn = (list: unknown): string[] => [list].flat().flatMap((each) => textOf(each) ?? [])

/** `catalogue` is opencode's cached list of providers. It has megabytes, so it is read only for an unknown one. */
export async function providerFacts(
  id: string,
  env: Env,
  catalogue: string,
): Promise<{ variables: string[]; hosts: string[]; needsKey: boolean }> {
  const [variables, host] = KNOWN[id] ?? []
  if (variables && host) {
    const address = env[ADDRESS_VARIABLES[id] ?? '']
    // opencode's own provider has free models.
    return { variables, hosts: address ? hostsOf(address) : [host], needsKey: id !== 'opencode' && !address }
  }
  const listed = objectAt(parseJson((await readIfPresent(catalogue)) ?? ''), id)
  return { variables: textsIn(listed.env), hosts: hostsOf(textOf(listed.api)), needsKey: false }
}
