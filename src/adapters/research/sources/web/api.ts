import type { SourceConfig } from '../../../../domain/research/sources.js'
import { expandApi, hideVariables } from '../config.js'
import { redacted, UnusableSource } from '../document.js'
import { readContent } from '../formats/index.js'
import { gatheredSchema, type Gathered, type SourceCache } from '../cache.js'
import { follow, httpError } from './http.js'

export async function fetchApi(
  { url: template, query = '', sources }: { url: string; query?: string; sources: SourceConfig },
  cache: SourceCache,
): Promise<Gathered> {
  const { env, signal } = cache.step
  const location = template.replaceAll(/(?<!\$)\{query\}/g, encodeURIComponent(query.toWellFormed()))
  const hide = hideVariables(template, env)
  try {
    // Expanding variables in any other URL could send the environment's secrets to a third party.
    if (!sources.apis.includes(template))
      throw new UnusableSource('skipped', 'It is not among the named APIs.')
    if (location !== template && !query)
      throw new UnusableSource('skipped', 'It needs search words for {query}.')
    const url = expandApi(location, env)
    const request = {
      named: [expandApi(template, env).origin],
      env,
      signal,
      headers: { accept: 'application/json' },
    }
    return await cache.once(['api', location], gatheredSchema, async () => {
      const reply = await follow(url, request)
      if (!reply.ok) throw httpError(reply)
      const content = await readContent(reply.bytes, 'json', { unit: 'paragraph' })
      return cache.storeDocument(redacted(content, hide), { kind: 'api', title: location, location })
    })
  } catch (error) {
    const { gap } = cache.gap('fetch', location, error)
    return { gap: { ...gap, reason: hide(gap.reason) } }
  }
}
