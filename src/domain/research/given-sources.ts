/** Which sources research may read under a ceiling. */
import { covers, destinationOf } from '../network/hosts.js'
import type { Limits, Surroundings } from '../run/ceiling.js'
import type { SourceConfig } from './sources.js'

/** What `allowSources` names, and the search engines that the environment sets up. */
export interface GivenSources extends Pick<SourceConfig, 'paths' | 'urls' | 'apis' | 'databases'> {
  engines: string[]
}

const isServer = (database: string): boolean => /^env:|^postgres(ql)?:\/\//i.test(database)

/** A server may decode `%2F` or drop `;x` before it resolves `..`, which would lead out of a prefix. */
const MAY_CLIMB = /(\.|%2e){2}(%2f|%5c|;)|(%2f|%5c)(\.|%2e){2}/i

/** A prefix ends at a `/`. One with a query stands for that query alone. */
function hasPrefix(url: URL, given: string): boolean {
  const prefix = URL.parse(given)
  if (prefix?.origin !== url.origin || MAY_CLIMB.test(url.pathname)) return false
  if (prefix.search !== '') return prefix.pathname === url.pathname && prefix.search === url.search
  return `${url.pathname}/`.startsWith(prefix.pathname.replace(/\/?$/, '/'))
}

/** Whether the process was given this very URL or its host, which may then be a private one. */
export function isGivenUrl(url: URL, { sources, allowHosts = [] }: Limits): boolean {
  const destination = destinationOf(url)
  if (!destination) return false
  return (
    [...sources.urls, ...sources.apis].some((given) => hasPrefix(url, given)) ||
    allowHosts.some((entry) => covers(entry, destination))
  )
}

function mayFetch(address: string, limits: Limits, around: Surroundings): boolean {
  const url = URL.parse(address)
  if (!url) return false
  return isGivenUrl(url, limits) || (limits.allowNetwork === true && !around.isPrivate(url.hostname))
}

/** The first source that the limits do not allow. */
export function sourceBeyond(
  { paths = [], urls = [], apis = [], databases = [], search }: Partial<SourceConfig>,
  limits: Limits,
  around: Surroundings,
): { field: string; source: string; flag: string } | undefined {
  const given = limits.sources
  const files = [...limits.roots, ...given.paths, ...given.databases.filter((each) => !isServer(each))]
  // `${NAME}` sends a variable of this process, so only the process may say where to.
  const mayCall = (api: string) =>
    given.apis.includes(api) || (!api.includes('${') && mayFetch(api, limits, around))
  const [source] = [
    ...paths.filter((path) => !around.isWithin(path, files)),
    ...urls.filter((url) => !mayFetch(url, limits, around)),
    ...apis.filter((api) => !mayCall(api)).map((api) => `api:${api}`),
    ...databases.filter(
      (each) => !(isServer(each) ? given.databases.includes(each) : around.isWithin(each, files)),
    ),
  ]
  if (source !== undefined)
    return {
      field: 'sources',
      source: source.replace(/\/\/[^/]*@/, '//'),
      flag: '--allow-source and that source',
    }
  if (search !== undefined && !given.engines.includes(search))
    return { field: 'search', source: search, flag: "that engine's key or URL in its environment" }
  return undefined
}
