import { z } from 'zod'
import type { SourceConfig } from '../../../../domain/research/sources.js'
import type { Env } from '../../../secrets.js'

export type EngineName = NonNullable<SourceConfig['search']>

interface Search {
  words: string
  include: string[]
  exclude: string[]
  /** The value of the engine's variable. */
  setting: string
}

export interface Engine {
  title: string
  /** The variable that turns it on. */
  variable: string
  base(env: Env): string
  request(search: Search): { path: string; headers?: Record<string, string>; body?: string }
  /** Parses a reply into its URLs, and any failures that a 200 response reports. */
  reply: z.ZodType<{ urls: string[]; engineErrors?: string }>
  /** The advice to show if the engine rejects a request. */
  whenRefused: string
}

/** We ask for more results than we use, since the domain filters drop some. */
const RESULTS_REQUESTED = 15

const hits = z
  .array(z.object({ url: z.string().nullish() }))
  .transform((results) => results.flatMap(({ url }) => url ?? []))

function withOperators({ words, include, exclude }: Search): string {
  const only = include.map((domain) => `site:${domain}`).join(' OR ')
  return [words, only, ...exclude.map((domain) => `-site:${domain}`)].filter(Boolean).join(' ')
}

const queryString = (parameters: Record<string, string>): string => new URLSearchParams(parameters).toString()

/** In the order of preference. */
export const ENGINES: Record<EngineName, Engine> = {
  searxng: {
    title: 'SearXNG',
    variable: 'SEARXNG_URL',
    base: (env) => (env.SEARXNG_URL ?? '').replace(/\/search\/?$/, ''),
    request: (search) => {
      // A word that starts with ! or : would choose an engine or a language.
      const q = withOperators(search).replace(/(^|\s)[!:]+/g, '$1')
      return { path: `/search?${queryString({ q, format: 'json' })}` }
    },
    reply: z
      .object({ results: hits, unresponsive_engines: z.array(z.array(z.unknown())).default([]) })
      .transform(({ results, unresponsive_engines: down }) => ({
        urls: results,
        engineErrors: down.map((failure) => failure.join(': ')).join(', '),
      })),
    whenRefused: 'Add json to search.formats in its settings.yml.',
  },
  brave: {
    title: 'Brave Search',
    variable: 'BRAVE_API_KEY',
    base: (env) => env.BRAVE_BASE_URL || 'https://api.search.brave.com',
    request: (search) => {
      const full = withOperators(search)
      const q = full.length <= 400 && full.split(' ').length <= 50 ? full : search.words
      return {
        path: `/res/v1/web/search?${queryString({ q, count: String(RESULTS_REQUESTED), result_filter: 'web' })}`,
        headers: { 'x-subscription-token': search.setting },
      }
    },
    // With no hits there is no `web` at all.
    reply: z
      .object({ web: z.object({ results: hits }).nullish() })
      .transform(({ web }) => ({ urls: web?.results ?? [] })),
    whenRefused: 'Check BRAVE_API_KEY and its plan.',
  },
  tavily: {
    title: 'Tavily',
    variable: 'TAVILY_API_KEY',
    base: (env) => env.TAVILY_BASE_URL || 'https://api.tavily.com',
    request: ({ words, include, exclude, setting }) => ({
      path: '/search',
      headers: { authorization: `Bearer ${setting}`, 'content-type': 'application/json' },
      body: JSON.stringify({
        query: words,
        max_results: RESULTS_REQUESTED,
        include_domains: include,
        exclude_domains: exclude,
      }),
    }),
    reply: z.object({ results: hits }).transform(({ results }) => ({ urls: results })),
    whenRefused: 'Check TAVILY_API_KEY and its plan.',
  },
}
