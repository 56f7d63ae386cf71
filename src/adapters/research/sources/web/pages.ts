import { createRequire } from 'node:module'
import { z } from 'zod'
import type { SourceConfig, Structure } from '../../../../domain/research/sources.js'
import { UnusableSource, type Content } from '../document.js'
import { formatOfName, readContent, type Format } from '../formats/index.js'
import { gatheredSchema, type Gathered, type SourceCache } from '../cache.js'
import { limitOf } from './ceiling.js'
import * as http from './http.js'
import { canonical, declaredAddress, passesFilters, webUrl } from './urls.js'

// The package's own types do not describe what it exports.
const parseRobots = createRequire(import.meta.url)('robots-parser') as (
  url: string,
  text: string,
) => { isDisallowed(url: string, agent: string): boolean | undefined }

const visitSchema = z.union([gatheredSchema, z.object({ redirect: z.string() })])
type Visit = z.infer<typeof visitSchema>

const MEDIA_TYPES: [RegExp, Format][] = [
  [/html/, 'html'],
  [/pdf/, 'pdf'],
  [/wordprocessingml/, 'docx'],
  [/spreadsheetml/, 'xlsx'],
  [/presentationml/, 'pptx'],
  [/epub/, 'epub'],
  [/csv|tab-separated/, 'csv'],
  [/json/, 'json'],
]

export function contentOf(
  url: URL,
  { headers, bytes }: { headers: Pick<Headers, 'get'>; bytes: Buffer },
  { verbatim = false } = {},
): Promise<Content> {
  const header = headers.get('content-type')?.toLowerCase() ?? ''
  const [type = ''] = header.split(';')
  if (/^(image|audio|video|font)\//.test(type))
    throw new UnusableSource('skipped', `Its type, ${type}, is not read.`)
  const looksLikeHtml = /^\s*<(!doctype html|html)/i.test(bytes.toString('utf8', 0, 200))
  const format =
    MEDIA_TYPES.find(([pattern]) => pattern.test(type))?.[1] ??
    (looksLikeHtml ? 'html' : (formatOfName(url.pathname) ?? 'text'))
  return readContent(bytes, format, {
    unit: 'paragraph',
    verbatim,
    charset: /charset="?([\w-]+)/.exec(header)?.[1],
  })
}

export function withAbsoluteLinks({ structure, ...content }: Content, base: URL): Content {
  const links = structure?.links.flatMap(([start, end, href]): Structure['links'] => {
    const url = webUrl(href, base)
    return url ? [[start, end, url.href]] : []
  })
  return { ...content, structure: structure && { ...structure, links: links ?? [] } }
}

/** Follows RFC 9309: a missing or forbidden robots.txt allows everything, and a server error allows nothing. */
async function obeyRobots(url: URL, request: http.WebRequest, cache: SourceCache): Promise<void> {
  const address = new URL('/robots.txt', url.origin)
  const rules = await cache.once(['robots', url.origin], z.string(), async () => {
    const reply = await http.follow(address, request)
    if (http.isTemporary(reply)) {
      throw new UnusableSource(
        'failed',
        `The site's robots.txt answered with HTTP ${reply.status}, which forbids fetching.`,
      )
    }
    return reply.ok ? cache.step.redact(reply.bytes.toString()) : ''
  })
  if (parseRobots(address.href, rules).isDisallowed(url.href, http.AGENT_NAME)) {
    throw new UnusableSource('skipped', "The site's robots.txt forbids fetching it.")
  }
}

async function visit(url: URL, request: http.WebRequest, cache: SourceCache): Promise<Visit> {
  await obeyRobots(url, request, cache)
  const reply = await http.send(url, request)
  if (reply.redirect) return { redirect: reply.redirect.href }
  // A thrown error is not cached, so a later task tries again.
  if (http.isTemporary(reply)) throw http.httpError(reply)
  try {
    if (!reply.ok) throw http.httpError(reply)
    const content = withAbsoluteLinks(await contentOf(url, reply), url)
    const location = declaredAddress(url, content.canonical) ?? url.href
    const keep = () => cache.storeDocument(content, { kind: 'web', title: location, location })
    const known = await cache.entry(['page', location], visitSchema).once(keep)
    return 'sourceId' in known ? known : await keep()
  } catch (error) {
    return cache.gap('fetch', url.href, error)
  }
}

/** Each hop of a redirect is checked and cached separately, so URLs that lead to one page share its fetch. */
export async function fetchPage(
  address: string,
  sources: SourceConfig,
  cache: SourceCache,
): Promise<Gathered> {
  const named = sources.urls.flatMap((given) => webUrl(given) ?? [])
  const { env, signal, ceiling } = cache.step
  const limit = await limitOf(ceiling, sources.search)
  const request = { named: named.map(({ origin }) => origin), limit, env, signal }
  try {
    let next = webUrl(address)
    if (!next) throw new UnusableSource('skipped', 'It is not an http or https URL.')
    const isNamed = named.map(canonical).includes(canonical(next))
    const visited = new Set<string>()
    for (let redirects = 0; redirects <= http.MAX_REDIRECTS; redirects++) {
      // A site may insist on a parameter that looks like tracking.
      const url: URL = visited.has(canonical(next)) ? next : new URL(canonical(next))
      visited.add(url.href)
      if (!isNamed && !passesFilters(url, sources)) {
        throw new UnusableSource('skipped', `The domain filters rule out ${url.hostname}.`)
      }
      const outcome: Visit = await cache.once(['page', url.href], visitSchema, () =>
        visit(url, request, cache),
      )
      if (!('redirect' in outcome)) return outcome
      next = new URL(outcome.redirect)
    }
    throw http.tooManyRedirects()
  } catch (error) {
    return cache.gap('fetch', address, error)
  }
}
