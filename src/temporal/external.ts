import { codeOf, messageOf, WaggleError } from '../domain/errors.js'
import type { Env } from '../adapters/secrets.js'
import { ping, type Target } from './connection.js'
import { tlsFrom } from './tls.js'

const HOST_AND_PORT = /^(?:\[[\da-f:.]+\]|[\w.-]+)(?::(\d+))?$/i
const GRPC = { deadlineExceeded: 4, notFound: 5, permissionDenied: 7, unauthenticated: 16 }

/** The server that Temporal's usual variables name, or undefined when `TEMPORAL_ADDRESS` is not set. */
export async function externalTarget(env: Env): Promise<Target | undefined> {
  const address = env.TEMPORAL_ADDRESS?.trim()
  if (!address) return undefined
  const parts = HOST_AND_PORT.exec(address)
  if (!parts || Number(parts[1]) > 65_535) {
    // The value is not repeated, since a URL may hold a password.
    throw new WaggleError('TEMPORAL_ADDRESS must be host:port with no scheme, such as localhost:7233.', {
      code: 'setup',
    })
  }
  const apiKey = env.TEMPORAL_API_KEY?.trim()
  // gRPC would refuse such a header with an error that quotes it.
  if (apiKey && /[^ -~]/.test(apiKey)) {
    throw new WaggleError('TEMPORAL_API_KEY contains an invalid character. Copy the key again.', {
      code: 'setup',
    })
  }
  return {
    connectionOptions: { address, tls: await tlsFrom(env), ...(apiKey && { apiKey }) },
    namespace: env.TEMPORAL_NAMESPACE?.trim() || 'default',
    url: env.TEMPORAL_UI_URL?.trim().replace(/\/+$/, '') || undefined,
  }
}

export async function checkExternalServer(target: Target): Promise<void> {
  try {
    await ping(target)
  } catch (error) {
    throw connectionError(error, target)
  }
}

function connectionError(
  error: unknown,
  { connectionOptions: { address, tls }, namespace }: Target,
): WaggleError {
  const code = codeOf(error)
  if (code === GRPC.notFound) {
    return new WaggleError(
      `Temporal at ${address} has no namespace "${namespace}". Create it, or set TEMPORAL_NAMESPACE to one that exists.`,
      { code: 'setup' },
    )
  }
  if (code === GRPC.permissionDenied || code === GRPC.unauthenticated) {
    return new WaggleError(
      `Temporal at ${address} refused access to the namespace "${namespace}". Check TEMPORAL_API_KEY or the client certificate, and TEMPORAL_NAMESPACE.`,
      { code: 'setup' },
    )
  }
  const cause = code === GRPC.deadlineExceeded ? 'no answer in time' : grpcCause(messageOf(error))
  return new WaggleError(
    `Cannot reach Temporal at ${address} ${tls ? 'over' : 'without'} TLS (${cause}). Start it, correct TEMPORAL_ADDRESS or TEMPORAL_TLS*, or unset TEMPORAL_ADDRESS to use the embedded server.`,
    { code: 'unavailable' },
  )
}

/** Strips the boilerplate around the cause in a gRPC message. */
const grpcCause = (message: string): string =>
  message
    .replace(/\s+/g, ' ')
    .replace(/^.*Last error: (Error: )?/, '')
    .replace(/\.? Resolution note:.*$/, '')
    .trim()
