/** Where each provider's API is: at the vendor, or at an address that the user gave. */
import type { Env } from '../secrets.js'
import { firstSetting, PROVIDERS, setting, setupError, type ProviderName } from './providers.js'

interface Service {
  /** The address to use when the user gives none. Throws if a variable that it needs is missing. */
  origin(env: Env): string
  /** Added to an address that has no path. */
  path: string | ((env: Env, modelId: string) => string)
  /** Set where the vendor's SDK adds `path` to any address. It is then added unless the given one matches this. */
  wholePath?: RegExp
  /** A part of `path` that a given address may have already. */
  startOfPath?: RegExp
}

/** A region, project or resource becomes part of an address, so it must not be able to change the host. */
function namePart(env: Env, variables: string[], form: RegExp, example: string, fallback?: string): string {
  const given = firstSetting(env, variables)
  if (!given && fallback !== undefined) return fallback
  if (given && form.test(given.value)) return given.value
  throw setupError(
    given
      ? `${given.variable} is not valid. Give a name such as ${example}.`
      : `This model needs ${variables[0]}. Set it to a name such as ${example}.`,
  )
}

export const awsRegion = (env: Env): string =>
  namePart(env, ['AWS_REGION', 'AWS_DEFAULT_REGION'], /^[a-z]{2,4}(-[a-z]+){1,2}-\d+$/, 'us-east-1')

export const vertexProject = (env: Env): string =>
  namePart(
    env,
    ['GOOGLE_CLOUD_PROJECT', 'GOOGLE_VERTEX_PROJECT', 'ANTHROPIC_VERTEX_PROJECT_ID'],
    /^[a-z\d][a-z\d.:-]*$/,
    'my-project',
  )

export const vertexLocation = (env: Env): string =>
  namePart(
    env,
    ['GOOGLE_CLOUD_LOCATION', 'GOOGLE_VERTEX_LOCATION', 'CLOUD_ML_REGION'],
    /^(global|us|eu|[a-z]+-[a-z]+\d+)$/,
    'us-central1',
    'global',
  )

/** Express mode takes an API key and no project, and serves only Google's models. */
export const isVertexExpress = (env: Env, modelId: string): boolean =>
  setting(env, 'GOOGLE_VERTEX_API_KEY') !== undefined && !modelId.startsWith('claude')

function vertexOrigin(env: Env): string {
  const location = vertexLocation(env)
  if (location === 'global') return 'https://aiplatform.googleapis.com'
  return location.includes('-')
    ? `https://${location}-aiplatform.googleapis.com`
    : `https://aiplatform.${location}.rep.googleapis.com`
}

function vertexPath(env: Env, modelId: string): string {
  if (isVertexExpress(env, modelId)) return '/v1/publishers/google'
  const place = `projects/${vertexProject(env)}/locations/${vertexLocation(env)}`
  return modelId.startsWith('claude')
    ? `/v1/${place}/publishers/anthropic/models`
    : `/v1beta1/${place}/publishers/google`
}

function azureOrigin(env: Env): string {
  if (setting(env, 'AZURE_RESOURCE_NAME'))
    return `https://${namePart(env, ['AZURE_RESOURCE_NAME'], /^[a-z\d-]+$/i, 'my-resource')}.openai.azure.com`
  throw setupError(
    'azure needs its resource. Set AZURE_OPENAI_ENDPOINT to its address, such as https://NAME.openai.azure.com, or set AZURE_RESOURCE_NAME.',
  )
}

/** Ollama lets the scheme, the host and the port each be left out. */
function ollamaOrigin(env: Env): string {
  const host = setting(env, 'OLLAMA_HOST') ?? ''
  const [, name, port = ':11434'] = /^(.*?)(:\d+)?\/*$/s.exec(host) ?? []
  return parseAddress('OLLAMA_HOST', host.includes('://') ? host : `http://${name || '127.0.0.1'}${port}`)
    .href
}

function noServer(): never {
  throw setupError(
    'openai-compatible needs a server. Set WAGGLE_BASE_URL to its address, such as http://127.0.0.1:8080/v1.',
  )
}

const VERSIONED = /\/v\d\w*$/

const SERVICES: Record<ProviderName, Service> = {
  anthropic: { origin: () => 'https://api.anthropic.com', path: '/v1', wholePath: VERSIONED },
  openai: { origin: () => 'https://api.openai.com', path: '/v1' },
  google: {
    origin: () => 'https://generativelanguage.googleapis.com',
    path: '/v1beta',
    wholePath: VERSIONED,
  },
  azure: {
    origin: azureOrigin,
    path: '/openai/v1',
    wholePath: VERSIONED,
    startOfPath: /\/openai(\/deployments\/.*)?$/,
  },
  bedrock: { origin: (env) => `https://bedrock-runtime.${awsRegion(env)}.amazonaws.com`, path: '' },
  vertex: { origin: vertexOrigin, path: vertexPath, wholePath: /\/publishers\//, startOfPath: VERSIONED },
  openrouter: { origin: () => 'https://openrouter.ai', path: '/api/v1' },
  ollama: { origin: ollamaOrigin, path: '/v1' },
  'openai-compatible': { origin: noServer, path: '' },
}

function parseAddress(variable: string, address: string): URL {
  const url = URL.canParse(address) ? new URL(address) : undefined
  // The value is not quoted, since it may hold a password.
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw setupError(
      `${variable} must be an http or https address with no password or query, such as http://127.0.0.1:8080/v1.`,
    )
  }
  return url
}

/** The API's address, and the variable that gave it, if one did. */
export function addressOf(provider: ProviderName, modelId: string, env: Env) {
  const service = SERVICES[provider]
  const given = firstSetting(env, ['WAGGLE_BASE_URL', ...PROVIDERS[provider].addressVariables])
  const { origin, pathname } = given
    ? parseAddress(given.variable, given.value)
    : new URL(service.origin(env))
  const path = pathname.replace(/\/+$/, '')
  const isWhole =
    path !== '' && (given?.variable === 'WAGGLE_BASE_URL' || (service.wholePath?.test(path) ?? true))
  const apiPath = () => (typeof service.path === 'string' ? service.path : service.path(env, modelId))
  const fullPath = isWhole ? path : path.replace(service.startOfPath ?? /$/, '') + apiPath()
  return { baseURL: origin + fullPath, addressVariable: given?.variable }
}
