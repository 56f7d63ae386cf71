/** Parses the user's sources, and validates them before a run is recorded. */
import { homedir } from 'node:os'
import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { WaggleError } from '../../../domain/errors.js'
import type { SourceConfig } from '../../../domain/research/sources.js'
import { headersIn } from '../../network.js'
import { proxySettings } from '../../proxy.js'
import type { Env } from '../../secrets.js'
import { ENGINES, type EngineName } from './web/engines.js'
import { siteHeaders } from './web/site-headers.js'
import { domainOf, webUrl } from './web/urls.js'

const POSTGRES = /^postgres(ql)?:\/\//i
const SQLITE = /\.(sqlite3?|db3?)$/i
const VARIABLE = /\$\{(\w+)\}/g
const HAS_PASSWORD = /^\w+:\/\/[^/@:]*:(?!\$\{\w+\}@)[^/]+@|[?&]password=(?!\$\{)/i
const HAS_KEY = /[?&](api[-_]?key|(?:access[-_]?|api[-_]?)?token|(?:client_)?secret)=(?!\$\{)[^&]/i

/** Decides what kind of source one argument names. */
export function classifySource(
  source: string,
  cwd: string,
): Partial<Pick<SourceConfig, 'paths' | 'urls' | 'apis' | 'databases'>> {
  const absolute = (path: string) => resolve(cwd, path.replace(/^~(?=\/|$)/, homedir()))
  if (source.trim() === '') throw new WaggleError('A source is empty. Give a path or a URL.')
  if (/^api:/i.test(source)) return { apis: [source.slice('api:'.length)] }
  if (/^https?:\/\//i.test(source)) return { urls: [source] }
  if (POSTGRES.test(source) || /^env:\w+$/.test(source)) return { databases: [source] }
  if (/^sqlite:/i.test(source)) return { databases: [absolute(source.replace(/^sqlite:(\/\/)?/i, ''))] }
  const path = source.startsWith('file:///') ? fileURLToPath(source) : source
  const scheme = /^([\w+]+):\/\//.exec(path)?.[1]
  if (scheme) {
    throw new WaggleError(`A ${scheme}:// source cannot be read. Give a path, or an http(s) or postgres URL.`)
  }
  return SQLITE.test(path) ? { databases: [absolute(path)] } : { paths: [absolute(path)] }
}

/** The search engines that the environment sets up. */
export const configuredSearches = (env: Env): EngineName[] =>
  (Object.keys(ENGINES) as EngineName[]).filter((name) => env[ENGINES[name].variable]?.trim())

export const defaultSearch = (env: Env): EngineName | undefined => configuredSearches(env)[0]

function required(name: string, env: Env, neededBy: string): string {
  const value = env[name]?.trim()
  if (!value)
    throw new WaggleError(`${neededBy} needs ${name}, which is not set. Set it in the environment.`, {
      code: 'setup',
    })
  return value
}

export function searchSettings(name: EngineName | undefined, env: Env) {
  if (!name)
    throw new WaggleError('No search is set up. Set SEARXNG_URL, BRAVE_API_KEY or TAVILY_API_KEY.', {
      code: 'setup',
    })
  const engine = ENGINES[name]
  const setting = required(engine.variable, env, engine.title)
  const base = webUrl(engine.base(env))
  if (!base)
    throw new WaggleError(`The URL of ${engine.title} is not valid. Start it with http:// or https://.`, {
      code: 'setup',
    })
  return { engine, setting, base, extraHeaders: headersIn(env, 'WAGGLE_SEARCH_HEADERS') }
}

/** The URL with its `${NAME}`s filled in. It may hold secrets, so it is never stored or shown. */
export function expandApi(template: string, env: Env): URL {
  const valueOf = (_: string, name: string) => encodeURIComponent(required(name, env, `The API ${template}`))
  const url = webUrl(template.replace(VARIABLE, valueOf))
  if (!url) throw new WaggleError(`The API ${template} is not a valid URL. Write api:https://host/path.`)
  return url
}

/** Hides the variables in the reply of an API that echoes its key. Short values stay, since they match ordinary data. */
export function hideVariables(template: string, env: Env): (text: string) => string {
  const secrets = [...template.matchAll(VARIABLE)]
    .map(([written, name = '']) => ({ written, value: env[name]?.trim() ?? '' }))
    .filter(({ value }) => value.length >= 8)
  return (text) =>
    secrets.reduce(
      (rest, { written, value }) =>
        rest.replaceAll(value, written).replaceAll(encodeURIComponent(value), written),
      text,
    )
}

/** The URL to connect to, or undefined for an SQLite file. */
export function postgresUrl(database: string, env: Env): string | undefined {
  if (!database.startsWith('env:')) return POSTGRES.test(database) ? database : undefined
  const name = database.slice('env:'.length)
  const url = required(name, env, `The database ${database}`)
  if (!POSTGRES.test(url))
    throw new WaggleError(`${name} holds no PostgreSQL URL. Start it with postgres://.`, { code: 'setup' })
  return url
}

export function refuseSecrets({ urls, apis, databases }: SourceConfig): void {
  const recorded = (what: string, fix: string) => new WaggleError(`${what}, which would be recorded. ${fix}.`)
  if (databases.some((database) => HAS_PASSWORD.test(database))) {
    throw recorded(
      'A database URL holds a password',
      'Put it in PGPASSWORD, or the URL in a variable named as env:NAME',
    )
  }
  if (apis.some((api) => HAS_PASSWORD.test(api) || HAS_KEY.test(api))) {
    throw recorded(
      "An API's URL holds a password or key",
      'Put it in a variable, and write ${NAME} in single quotes',
    )
  }
  if (urls.some((url) => HAS_PASSWORD.test(url))) {
    throw recorded('A URL holds a password', 'Save the page, and give its file')
  }
}

function check(config: SourceConfig, env: Env): void {
  const { urls, apis, databases, search, includeDomains, excludeDomains } = config
  for (const [what, { length }, max] of [
    ['URLs', urls, 1000],
    ['APIs', apis, 100],
    ['databases', databases, 20],
  ] as const) {
    // Each source takes its own steps, and they all start at once.
    if (length > max)
      throw new WaggleError(
        `${length} ${what} are named, and research takes ${max}. Name fewer, or split the research.`,
      )
  }
  refuseSecrets(config)
  const badUrl = urls.find((url) => !webUrl(url))
  if (badUrl) throw new WaggleError(`${badUrl} is not a valid URL. Write it as https://host/path.`)
  const badDomain = [...includeDomains, ...excludeDomains].find((filter) => !domainOf(filter))
  if (badDomain) throw new WaggleError(`${badDomain} is not a domain. Write it as example.org.`)
  for (const api of apis) expandApi(api, env)
  for (const database of databases) postgresUrl(database, env)
  if (search) searchSettings(search, env)
  if (search || urls.length + apis.length > 0) {
    proxySettings(env)
    siteHeaders(env)
  }
}

/** Refuses sources that cannot work, or that would put a secret in the history. It connects to nothing. */
export const checkSources = (config: SourceConfig, env: Env): Promise<void> =>
  Promise.resolve().then(() => check(config, env))
