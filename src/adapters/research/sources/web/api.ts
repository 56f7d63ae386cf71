import type { SourceConfig } from '../../../../domain/research/sources.js'
import { expandApi, hideVariables } from '../config.js'
import { redacted, Unusable } from '../document.js'
import { readContent } from '../formats/index.js'
import { gatheredSchema, type Gathered, type SourceCache } from '../cache.js'
import { follow, refusedWith } from './http.js'

export async function fetchApi(
  { url: template, query = '', sources }: { url: string; query?: string; sources: SourceConfig },
  shelf: SourceCache,
): Promise<Gathered> {
  const { env, signal } = shelf.step
  const location = template.replaceAll(/(?<!\$)\{query\}/g, encodeURIComponent(query.toWellFormed()))
  const hide = hideVariables(template, env)
  try {
    // Any other URL could carry the environment's secrets to a stranger.
    if (!sources.apis.includes(template)) throw new Unusable('skipped', 'It is not among the named APIs.')
    if (location !== template && !query) throw new Unusable('skipped', 'It needs search words for {query}.')
    const url = expandApi(location, env)
    const request = {
      named: [expandApi(template, env).origin],
      signal,
      headers: { accept: 'application/json' },
    }
    return await shelf.once(['api', location], gatheredSchema, async () => {
      const reply = await follow(url, request)
      if (!reply.ok) throw refusedWith(reply)
      const content = await readContent(reply.bytes, 'json', { unit: 'paragraph' })
      return shelf.keep(redacted(content, hide), { kind: 'api', title: location, location })
    })
  } catch (error) {
    const { gap } = shelf.gap('fetch', location, error)
    return { gap: { ...gap, reason: hide(gap.reason) } }
  }
}
