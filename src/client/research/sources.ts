/** Turns the sources that a person names into those that a run records, and checks that research can use them. */
import { resolve } from 'node:path'
import { z } from 'zod'
import {
  checkSources,
  classifySource,
  defaultSearch,
  refuseSecrets,
} from '../../adapters/research/sources/config.js'
import { listLocalFiles, readLocalFile } from '../../adapters/research/sources/files.js'
import type { Env } from '../../adapters/secrets.js'
import { parseInput, WaggleError } from '../../domain/errors.js'
import { sourceConfigSchema, type Gap, type SourceConfig } from '../../domain/research/sources.js'
import type { SourceOptions } from '../start/jobs.js'

const wordsSchema = z.array(z.string(), 'must be a list of paths or URLs').default([])
const PLACES = ['paths', 'urls', 'apis', 'databases'] as const
const GAPS_NAMED = 3

function placesIn(sources: unknown): Partial<SourceConfig> {
  if (typeof sources === 'object' && sources !== null && !Array.isArray(sources)) {
    const given = parseInput(sourceConfigSchema, sources, 'sources')
    return { ...given, paths: given.paths.map((path) => resolve(path)) }
  }
  const named = parseInput(wordsSchema, sources, 'sources').map((word) => classifySource(word, process.cwd()))
  const all = (kind: (typeof PLACES)[number]) => [...new Set(named.flatMap((source) => source[kind] ?? []))]
  return Object.fromEntries(PLACES.map((kind) => [kind, all(kind)]))
}

function configOf({ sources, search, includeDomains, excludeDomains }: SourceOptions): SourceConfig {
  const places = placesIn(sources)
  const config = {
    ...places,
    search: search ?? places.search,
    includeDomains: includeDomains ?? places.includeDomains,
    excludeDomains: excludeDomains ?? places.excludeDomains,
  }
  return parseInput(sourceConfigSchema, config, 'sources')
}

/** Whether any file, URL or database is named. */
export const namesPlaces = (config: SourceConfig): boolean => PLACES.some((kind) => config[kind].length > 0)

function noUsableSource(gaps: Gap[]): WaggleError {
  const named = gaps.slice(0, GAPS_NAMED).map(({ subject, reason }) => `${subject}: ${reason}`)
  const more = gaps.length > GAPS_NAMED ? [`${gaps.length - GAPS_NAMED} more are no better.`] : []
  return new WaggleError(
    ['No source can be used.', ...named, ...more, 'Name another with --sources.'].join(' '),
  )
}

/** Reads only as far as the first good file. The run itself names those that it skips. */
async function requireUsable(
  { paths, urls, apis, databases, search }: SourceConfig,
  out: string,
): Promise<void> {
  if (search || urls.length + apis.length + databases.length > 0) return
  const { files, gaps } = await listLocalFiles(paths, { skip: [out] })
  for (const file of files) {
    const read = await readLocalFile(file)
    if ('text' in read) return
    gaps.push(read)
  }
  throw noUsableSource(gaps)
}

/** The web is searched only when that is asked for, or when nothing else is named. */
export async function newSources(options: SourceOptions, out: string, env: Env): Promise<SourceConfig> {
  const config = configOf(options)
  if (!namesPlaces(config)) {
    config.search ??= defaultSearch(env)
    if (!config.search)
      throw new WaggleError(
        'Research needs a source. Name a file, folder or URL with --sources, or for web search set SEARXNG_URL, BRAVE_API_KEY or TAVILY_API_KEY.',
      )
  }
  if (!config.search && config.includeDomains.length + config.excludeDomains.length > 0)
    throw new WaggleError('Domain filters apply only to web search. Add --search, or leave them out.')
  await checkSources(config, env)
  await requireUsable(config, out)
  return config
}

/** For a cluster, whose hosts check the rest. What must not reach history is refused here. */
export function sourcesToSend(options: SourceOptions): SourceConfig | undefined {
  const config = configOf(options)
  refuseSecrets(config)
  return Object.values(config).flat().some(Boolean) ? config : undefined
}

/** What a continuation adds to the recorded sources, if anything. */
export async function addedSources(
  options: SourceOptions,
  out: string,
  env: Env,
): Promise<SourceConfig | undefined> {
  const config = configOf(options)
  if (!Object.values(config).flat().some(Boolean)) return undefined
  await checkSources(config, env)
  if (namesPlaces(config)) await requireUsable(config, out)
  return config
}
