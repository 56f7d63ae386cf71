/** Which sources research may read under a ceiling. */
import { covers, destinationOf } from '../network/hosts.js'
import type { Limits, Machine } from '../run/ceiling.js'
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

function isNamedBy(url: URL, { urls, apis }: GivenSources, hosts: string[]): boolean {
  const destination = destinationOf(url)
  if (!destination) return false
  // No page of a site is fetched before its robots.txt.
  const isRobots = (given: string) => url.href === URL.parse('/robots.txt', given)?.href
  return (
    [...urls, ...apis].some((given) => hasPrefix(url, given) || isRobots(given)) ||
    hosts.some((entry) => covers(entry, destination))
  )
}

/** Whether the process was given a prefix of the URL, or its host. */
export const isGivenUrl = (url: URL, { sources, allowHosts = [] }: Limits): boolean =>
  isNamedBy(url, sources, allowHosts)

/** The same, less the wildcards, which never reach a private address. */
export const mayBePrivate = (url: URL, { sources, allowHosts = [] }: Limits): boolean =>
  isNamedBy(
    url,
    sources,
    allowHosts.filter((entry) => !entry.startsWith('*')),
  )

function mayFetch(address: string, limits: Limits, machine: Machine): boolean {
  const url = URL.parse(address)
  if (!url) return false
  return isGivenUrl(url, limits) || (limits.allowNetwork === true && !machine.isPrivate(url.hostname))
}

/** The first source that the limits do not allow. */
export function sourceBeyond(
  { paths = [], urls = [], apis = [], databases = [], search }: Partial<SourceConfig>,
  limits: Limits,
  machine: Machine,
): { field: string; source: string; flag: string } | undefined {
  const given = limits.sources
  const files = [...limits.roots, ...given.paths, ...given.databases.filter((each) => !isServer(each))]
  // `${NAME}` sends a variable of this process, so only the process may say where to.
  const mayCall = (api: string) =>
    given.apis.includes(api) || (!api.includes('${') && mayFetch(api, limits, machine))
  const [source] = [
    ...paths.filter((path) => !machine.isWithin(path, files)),
    ...urls.filter((url) => !mayFetch(url, limits, machine)),
    ...apis.filter((api) => !mayCall(api)).map((api) => `api:${api}`),
    ...databases.filter(
      (each) => !(isServer(each) ? given.databases.includes(each) : machine.isWithin(each, files)),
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
