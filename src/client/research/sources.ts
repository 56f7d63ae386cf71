/** Parses the source options into the config that a run records, and checks that the sources can be used. */
import { resolve } from 'node:path'
import { z } from 'zod'
import {
  checkSources,
  classifySource,
  defaultSearch,
  refuseSecrets,
} from '../../adapters/research/sources/config.js'
import { listLocalFiles, readLocalFile } from '../../adapters/research/sources/files.js'
import { parseInput, WaggleError } from '../../domain/errors.js'
import { sourceConfigSchema, type Gap, type SourceConfig } from '../../domain/research/sources.js'
import type { ClientContext } from '../context.js'
import type { SourceOptions } from '../start/jobs.js'

type Site = Pick<ClientContext, 'env' | 'ceiling'>

const sourceListSchema = z.array(z.string(), 'must be a list of paths or URLs').default([])
const LOCATION_KINDS = ['paths', 'urls', 'apis', 'databases'] as const
const MAX_GAPS_LISTED = 3

function parseLocations(sources: unknown): Partial<SourceConfig> {
  if (typeof sources === 'object' && sources !== null && !Array.isArray(sources)) {
    const given = parseInput(sourceConfigSchema, sources, 'sources')
    return { ...given, paths: given.paths.map((path) => resolve(path)) }
  }
  const named = parseInput(sourceListSchema, sources, 'sources').map((source) =>
    classifySource(source, process.cwd()),
  )
  const all = (kind: (typeof LOCATION_KINDS)[number]) => [
    ...new Set(named.flatMap((source) => source[kind] ?? [])),
  ]
  return Object.fromEntries(LOCATION_KINDS.map((kind) => [kind, all(kind)]))
}

export function parseSourceConfig({
  sources,
  search,
  includeDomains,
  excludeDomains,
}: SourceOptions): SourceConfig {
  const locations = parseLocations(sources)
  const config = {
    ...locations,
    search: search ?? locations.search,
    includeDomains: includeDomains ?? locations.includeDomains,
    excludeDomains: excludeDomains ?? locations.excludeDomains,
  }
  return parseInput(sourceConfigSchema, config, 'sources')
}

/** Whether any file, URL or database is named. */
export const hasLocations = (config: SourceConfig): boolean =>
  LOCATION_KINDS.some((kind) => config[kind].length > 0)

function noUsableSource(gaps: Gap[]): WaggleError {
  const named = gaps.slice(0, MAX_GAPS_LISTED).map(({ subject, reason }) => `${subject}: ${reason}`)
  const more =
    gaps.length > MAX_GAPS_LISTED ? [`${gaps.length - MAX_GAPS_LISTED} more cannot be used either.`] : []
  return new WaggleError(
    ['No source can be used.', ...named, ...more, 'Name another with --sources.'].join(' '),
  )
}

/** Stops at the first readable file. The run itself reports the files that it skips. */
async function requireUsable(
  { paths, urls, apis, databases, search }: SourceConfig,
  out: string,
  { ceiling }: Site,
): Promise<void> {
  if (search || urls.length + apis.length + databases.length > 0) return
  const { files, gaps } = await listLocalFiles(paths, { skip: [out], mayRead: await ceiling?.fileRule() })
  for (const file of files) {
    const read = await readLocalFile(file)
    if ('text' in read) return
    gaps.push(read)
  }
  throw noUsableSource(gaps)
}

/** The web is searched only when that is asked for, or when nothing else is named. */
export async function newSources(options: SourceOptions, out: string, site: Site): Promise<SourceConfig> {
  const { env } = site
  const config = parseSourceConfig(options)
  if (!hasLocations(config)) {
    config.search ??= defaultSearch(env)
    if (!config.search)
      throw new WaggleError(
        'Research needs a source. Name a file, folder or URL with --sources, or for web search set SEARXNG_URL, BRAVE_API_KEY or TAVILY_API_KEY.',
      )
  }
  if (!config.search && config.includeDomains.length + config.excludeDomains.length > 0)
    throw new WaggleError('Domain filters apply only to web search. Add --search, or leave them out.')
  await checkSources(config, env)
  await requireUsable(config, out, site)
  return config
}

/** Checks only for secrets, which must not reach Temporal's history. The cluster's host checks the rest. */
export function sourcesForCluster(options: SourceOptions): SourceConfig | undefined {
  const config = parseSourceConfig(options)
  refuseSecrets(config)
  return Object.values(config).flat().some(Boolean) ? config : undefined
}

/** What a continuation adds to the recorded sources, if anything. */
export async function addedSources(
  options: SourceOptions,
  out: string,
  site: Site,
): Promise<SourceConfig | undefined> {
  const config = parseSourceConfig(options)
  if (!Object.values(config).flat().some(Boolean)) return undefined
  await checkSources(config, site.env)
  if (hasLocations(config)) await requireUsable(config, out, site)
  return config
}
