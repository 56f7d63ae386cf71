import { WaggleError } from '../../../../domain/errors.js'
import { headerOf } from '../../../network.js'
import type { Env } from '../../../secrets.js'
import { webUrl } from './urls.js'

/** The user's extra headers, by the only origin that may get them. A line is `site Name: value`. */
export function siteHeaders(env: Env): Map<string, Record<string, string>> {
  const sites = new Map<string, Record<string, string>>()
  for (const [index, line] of (env.WAGGLE_FETCH_HEADERS ?? '').split('\n').entries()) {
    if (!line.trim()) continue
    const [, site = '', rest = ''] = /^\s*([^\s*]*[^\s*:])\s+(.*)$/s.exec(line) ?? []
    // Plain HTTP must be asked for, since it shows the header to the network.
    const url = webUrl(site.includes('://') ? site : `https://${site}`)
    const header = headerOf(rest)
    if (!url || url.href !== `${url.origin}/` || !header) {
      throw new WaggleError(
        `Line ${index + 1} of WAGGLE_FETCH_HEADERS is not a site and a header. Write it as "wiki.example.org Name: value", with no path or wildcard.`,
        { code: 'setup' },
      )
    }
    sites.set(url.origin, { ...sites.get(url.origin), ...header })
  }
  return sites
}
