/** What every request must pass before a route sees it. */
import type { MiddlewareHandler } from 'hono'
import { bodyLimit } from 'hono/body-limit'
import { secureHeaders } from 'hono/secure-headers'
import { timingSafeEqual } from 'hono/utils/buffer'
import { refuse } from './errors.js'

const MAX_BODY_BYTES = 2 ** 20

/** A page elsewhere can point its own name at this address, or post to it. The two headers give it away. */
export function ownOriginsOnly(origins: string[]): MiddlewareHandler {
  const hosts = origins.map((origin) => new URL(origin).host)
  return async (http, next) => {
    const { host = '', origin } = http.req.header()
    if (hosts.includes(host.toLowerCase()) && (origin === undefined || origins.includes(origin)))
      return next()
    return refuse(http, {
      code: 'forbidden',
      error:
        'The Host or Origin is not this server’s. Use the address that it printed, or start it with --origin URL.',
    })
  }
}

export const requireToken =
  (token: string): MiddlewareHandler =>
  async (http, next) => {
    const given = /^Bearer +(\S+)$/i.exec(http.req.header('authorization') ?? '')?.[1]
    if (given !== undefined && (await timingSafeEqual(token, given))) return next()
    http.header('WWW-Authenticate', 'Bearer')
    return refuse(http, {
      code: 'unauthorized',
      error:
        'The token is missing or wrong. Send `Authorization: Bearer TOKEN`, with the one that `waggle serve` printed.',
    })
  }

const limitSize = bodyLimit({
  maxSize: MAX_BODY_BYTES,
  onError: (http) =>
    refuse(http, {
      code: 'too_large',
      error: `The body is over ${MAX_BODY_BYTES} bytes. Put the detail in a file, and name that file.`,
    }),
})

/** `bodyLimit` copies a request that has no Content-Length, and Node's `Request` can copy only one of its own class. */
export const limitBody: MiddlewareHandler = (http, next) => {
  const { url, method, headers, body, signal } = http.req.raw
  if (body) http.req.raw = new Request(url, { method, headers, body, signal, duplex: 'half' })
  return limitSize(http, next)
}

const SELF = ["'self'"]
const NONE = ["'none'"]

export const strictHeaders = secureHeaders({
  contentSecurityPolicy: {
    ...{ scriptSrc: SELF, styleSrc: SELF, imgSrc: SELF, connectSrc: SELF },
    ...{ defaultSrc: NONE, baseUri: NONE, formAction: NONE, frameAncestors: NONE },
  },
  xFrameOptions: 'DENY',
  // That is for a proxy in front to decide, since it would bind every other site on the same name.
  strictTransportSecurity: false,
})
