import { domainToASCII } from 'node:url'
import type { SourceConfig } from '../../../../domain/research/sources.js'

const TRACKING =
  /^(utm_\w+|[gd]clid|[gw]braid|fbclid|msclkid|yclid|igshid|srsltid|mc_[ce]id|_ga|_gl|_hs\w+)(=|$)/i

export function webUrl(text: string, base?: URL): URL | undefined {
  const url = URL.parse(text, base?.href)
  return url && /^https?:$/.test(url.protocol) ? url : undefined
}

/** Drops tracking parameters and the fragment. The rest stays byte for byte, since it may be signed. */
export function canonical(url: URL): string {
  const plain = new URL(url)
  const kept = url.search.slice(1).split('&')
  plain.search = kept.filter((pair) => pair && !TRACKING.test(pair)).join('&')
  plain.hash = ''
  return plain.href
}

const siteOf = (url: URL): string => url.host.replace(/^www\./, '')

/** A page's `rel=canonical`, if it is plausible. */
export function declaredAddress(page: URL, declared: string | undefined): string | undefined {
  const url = declared ? webUrl(declared, page) : undefined
  if (!url || siteOf(url) !== siteOf(page)) return undefined
  // Common mistakes, which would merge different pages: all name the home page, or page 2 names page 1.
  const namesHome = url.pathname === '/' && url.search === ''
  const pageNumber = ({ href }: URL) => /\b(?:paged?|p)[=/](\d+)/.exec(href)?.[1] ?? '1'
  return namesHome || pageNumber(url) !== pageNumber(page) ? undefined : canonical(url)
}

/** People write a domain as `Example.com`, `*.example.com` or `https://www.example.com/`. */
export const domainOf = (filter: string): string =>
  domainToASCII(filter.trim().replace(/^(\w+:\/\/)?(\*?\.|www\.)?|\.?([:/].*)?$/gi, ''))

/** A domain includes its subdomains. */
export function passesFilters(url: URL, { includeDomains, excludeDomains }: SourceConfig): boolean {
  const host = `.${url.hostname.replace(/\.$/, '')}`
  const matches = (filter: string) => host.endsWith(`.${domainOf(filter)}`)
  return !excludeDomains.some(matches) && (includeDomains.length === 0 || includeDomains.some(matches))
}
