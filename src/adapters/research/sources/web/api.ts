import type { SourceConfig } from '../../../../domain/research/sources.js'
import { expandApi, hideVariables } from '../config.js'
import { redacted, UnusableSource } from '../document.js'
import { readContent } from '../formats/index.js'
import { gatheredSchema, type Gathered, type SourceCache } from '../cache.js'
import { limitOf } from './ceiling.js'
import { follow, httpError } from './http.js'

export async function fetchApi(
  { url: template, query = '', sources }: { url: string; query?: string; sources: SourceConfig },
  cache: SourceCache,
): Promise<Gathered> {
  const { env, signal, ceiling } = cache.step
  const location = template.replaceAll(/(?<!\$)\{query\}/g, encodeURIComponent(query.toWellFormed()))
  const hide = hideVariables(template, env)
  try {
    // Expanding variables in any other URL could send the environment's secrets to a third party.
    if (!sources.apis.includes(template))
      throw new UnusableSource('skipped', 'It is not among the named APIs.')
    if (location !== template && !query)
      throw new UnusableSource('skipped', 'It needs search words for {query}.')
    const beyond = await ceiling?.whyNot({ sources: { apis: [template] } })
    if (beyond !== undefined) throw new UnusableSource('skipped', beyond)
    const url = expandApi(location, env)
    const limit = await limitOf(ceiling)
    // Once its variables are filled in, a given template is no longer a prefix of its URL.
    const isGiven = (await ceiling?.limits())?.sources.apis.includes(template)
    const request = {
      named: [expandApi(template, env).origin],
      limit: limit && ((next: URL) => (isGiven && next === url ? { mayBePrivate: true } : limit(next))),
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
