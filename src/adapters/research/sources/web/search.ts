import { z } from 'zod'
import { StepError } from '../../../../domain/errors.js'
import type { SourceConfig } from '../../../../domain/research/sources.js'
import { oneLine } from '../../../../domain/text.js'
import type { Env } from '../../../secrets.js'
import type { SourceCache } from '../cache.js'
import { searchSettings } from '../config.js'
import { reasonOf } from '../document.js'
import { follow, isTemporary } from './http.js'
import { canonical, domainOf, passesFilters, webUrl } from './urls.js'

const MAX_URLS = 5

function parseJson(bytes: Buffer): unknown {
  try {
    return JSON.parse(bytes.toString())
  } catch {
    return undefined
  }
}

/** A search that fails throws. One that finds nothing gives no URLs. */
async function search(
  query: string,
  sources: SourceConfig,
  { env, signal }: { env: Env; signal: AbortSignal },
): Promise<string[]> {
  const { engine, base, setting, extraHeaders } = searchSettings(sources.search, env)
  const failure = (problem: string, retry: StepError['retry'] = false) =>
    new StepError('search', `${engine.title} ${problem}`, retry)
  const { path, headers, body } = engine.request({
    // Brave takes 400 characters and 50 words, and Tavily 400 characters.
    words: oneLine(query, 400).split(' ').slice(0, 50).join(' '),
    include: sources.includeDomains.map(domainOf),
    exclude: sources.excludeDomains.map(domainOf),
    setting,
  })
  const url = new URL(base.href.replace(/\/+$/, '') + path)
  const request = {
    named: [url.origin],
    env,
    signal,
    body,
    headers: { accept: 'application/json', ...headers, ...extraHeaders },
  }
  const reply = await follow(url, request).catch((error: unknown) => {
    signal.throwIfAborted()
    throw failure(`at ${url.origin} cannot be reached. ${reasonOf(error)}`, {})
  })
  if (isTemporary(reply)) throw failure(`answered with HTTP ${reply.status}.`, {})
  if (!reply.ok) throw failure(`refused the search with HTTP ${reply.status}. ${engine.whenRefused}`)
  const found = engine.reply.safeParse(parseJson(reply.bytes)).data
  if (!found) throw failure(`at ${url.origin} sent something other than search results. Check its URL.`)
  if (found.urls.length === 0 && found.engineErrors)
    throw failure(`found nothing, and engines failed (${found.engineErrors}).`)
  const allowed = found.urls.flatMap((hit) => webUrl(hit) ?? []).filter((hit) => passesFilters(hit, sources))
  return [...new Set(allowed.map(canonical))].slice(0, MAX_URLS)
}

/** Searches once in a run for the same words. */
export function searchOnce(query: string, sources: SourceConfig, cache: SourceCache): Promise<string[]> {
  const key = ['search', query, sources.search, sources.includeDomains, sources.excludeDomains]
  return cache.once(key, z.array(z.string()), () => search(query, sources, cache.step))
}
