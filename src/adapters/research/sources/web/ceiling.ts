/** Holds each request of research to the ceiling, since a link or a redirect can lead anywhere. */
import { isGivenUrl, mayBePrivate } from '../../../../domain/research/given-sources.js'
import { refusal } from '../../../../domain/run/ceiling.js'
import type { Ceiling } from '../../../ceiling.js'
import { UnusableSource } from '../document.js'
import type { WebRequest } from './http.js'

/** `search` is the run's engine. One that the process was given opens public pages, or its results could not be read. */
export async function limitOf(ceiling: Ceiling | undefined, search?: string): Promise<WebRequest['limit']> {
  const limits = await ceiling?.limits()
  if (!limits) return undefined
  const opensPublic = limits.allowNetwork === true || limits.sources.engines.includes(search ?? '')
  return (url) => {
    if (opensPublic || isGivenUrl(url, limits)) return { mayBePrivate: mayBePrivate(url, limits) }
    throw new UnusableSource('skipped', refusal('sources', url.origin + url.pathname, '--allow-source'))
  }
}
