/** Fetches a page as text. It goes through the same proxy as a command, which judges every redirect. */
import { describeRefusal, unlistedIn } from '../../domain/network/refusals.js'
import type { HostUse } from '../../domain/network/question.js'
import { reasonOf, type Content } from '../research/sources/document.js'
import {
  AGENT_NAME,
  bodyOf,
  MAX_REDIRECTS,
  TIMEOUT_MS,
  tooManyRedirects,
} from '../research/sources/web/http.js'
import { contentOf, withAbsoluteLinks } from '../research/sources/web/pages.js'
import { webUrl } from '../research/sources/web/urls.js'
import type { CommandContext } from '../shell/run-command.js'
import { withHostProxy } from './index.js'
import type { HostProxy } from './proxy-server.js'

/** `url` is where the redirects led. */
type Page = { url: string; content: Content }

async function fetchThrough({ socketPath }: HostProxy, start: URL, signal: AbortSignal): Promise<Page> {
  const { fetch, ProxyAgent } = await import('undici')
  const dispatcher = new ProxyAgent({ uri: 'http://localhost', proxyTls: { socketPath }, proxyTunnel: false })
  const options = { dispatcher, signal, headers: { 'user-agent': AGENT_NAME }, redirect: 'manual' } as const
  try {
    for (let url = start, redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await fetch(url, options)
      const bytes = await bodyOf(response)
      const location = response.status >= 300 && response.status < 400 && response.headers.get('location')
      const next = location && webUrl(location, url)
      if (next) {
        url = next
        continue
      }
      if (!response.ok) throw new Error(`${url.href} answered with HTTP ${response.status}.`)
      const content = await contentOf(url, { headers: response.headers, bytes }, { verbatim: true })
      return { url: url.href, content: withAbsoluteLinks(content, url) }
    }
    throw tooManyRedirects()
  } finally {
    await dispatcher.destroy()
  }
}

export const readPage = (
  url: URL,
  { settings, onceHosts, env, signal }: CommandContext,
): Promise<(Page | { problem: string }) & { hosts: HostUse }> =>
  withHostProxy({ env, rules: { ...settings, onceHosts } }, async (proxy) => {
    const timeout = AbortSignal.timeout(TIMEOUT_MS)
    const page = await fetchThrough(proxy, url, AbortSignal.any([signal, timeout])).catch(
      (error: unknown) => ({
        // The message of a failed fetch is only "fetch failed". The real error is its cause.
        problem: timeout.aborted
          ? `It did not arrive within ${TIMEOUT_MS / 1000} s.`
          : reasonOf((error as Error).cause ?? error),
      }),
    )
    const { refusals, used } = proxy.traffic.take()
    const hosts = { needed: unlistedIn(refusals), used }
    return refusals[0] ? { problem: describeRefusal(refusals[0]), hosts } : { ...page, hosts }
  })
