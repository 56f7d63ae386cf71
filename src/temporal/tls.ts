import { X509Certificate } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import { createSecureContext } from 'node:tls'
import type { TLSConfig } from '@temporalio/client'
import { z } from 'zod'
import type { Env } from '../adapters/secrets.js'
import { decode } from '../adapters/fs/encoding.js'
import { messageOf, WaggleError } from '../domain/errors.js'

const CA = 'TEMPORAL_TLS_SERVER_CA_CERT'
const CERT = 'TEMPORAL_TLS_CLIENT_CERT'
const KEY = 'TEMPORAL_TLS_CLIENT_KEY'

const tlsError = (message: string) => new WaggleError(message, { code: 'setup' })

/** As in Temporal's own clients, a key or any TLS setting turns TLS on, unless `TEMPORAL_TLS` is false. */
export async function tlsFrom(env: Env): Promise<TLSConfig | boolean> {
  const wanted = readBoolean(env, 'TEMPORAL_TLS')
  if (wanted === false) return false
  if (readBoolean(env, 'TEMPORAL_TLS_DISABLE_HOST_VERIFICATION')) {
    throw tlsError(
      "Temporal's TypeScript SDK always verifies the host. Unset TEMPORAL_TLS_DISABLE_HOST_VERIFICATION, and set TEMPORAL_TLS_SERVER_NAME to the name in the server's certificate.",
    )
  }
  const serverNameOverride = env.TEMPORAL_TLS_SERVER_NAME?.trim() || undefined
  const serverRootCACertificate = await readCaCertificate(env)
  const clientCertPair = await readClientPair(env)
  if (serverNameOverride || serverRootCACertificate || clientCertPair) {
    return { serverNameOverride, serverRootCACertificate, clientCertPair }
  }
  return wanted ?? Boolean(env.TEMPORAL_API_KEY?.trim())
}

function readBoolean(env: Env, name: string): boolean | undefined {
  const value = env[name]?.trim()
  if (!value) return undefined
  const { data } = z.stringbool().safeParse(value)
  if (data === undefined) throw tlsError(`${name} must be true or false.`)
  return data
}

async function readCaCertificate(env: Env): Promise<Buffer | undefined> {
  const ca = await readPem(env, CA)
  try {
    if (ca) new X509Certificate(ca)
  } catch {
    throw tlsError(`${CA}_PATH or _DATA holds no certificate. Give it one in PEM form.`)
  }
  return ca
}

async function readClientPair(env: Env): Promise<TLSConfig['clientCertPair']> {
  const crt = await readPem(env, CERT)
  const key = await readPem(env, KEY)
  if (!crt && !key) return undefined
  if (!crt || !key) {
    throw tlsError(`A client certificate and its key go together. Set ${crt ? KEY : CERT}_PATH too.`)
  }
  try {
    createSecureContext({ cert: crt, key })
  } catch (error) {
    throw tlsError(
      `Cannot use the client certificate (${messageOf(error)}). Give ${CERT}_PATH and ${KEY}_PATH a matching pair in PEM form.`,
    )
  }
  return { crt, key }
}

async function readPem(env: Env, name: string): Promise<Buffer | undefined> {
  const path = env[`${name}_PATH`]?.trim()
  const data = env[`${name}_DATA`]
  if (path && data) throw tlsError(`Both ${name}_PATH and ${name}_DATA are set. Unset one.`)
  if (!path) return data ? Buffer.from(data) : undefined
  // A key put here by mistake would be quoted in the error below.
  if (path.includes('-----BEGIN')) throw tlsError(`${name}_PATH holds PEM text. Use ${name}_DATA.`)
  const bytes = await readFile(path).catch((error: unknown) => {
    throw tlsError(`Cannot read ${name}_PATH (${messageOf(error)}). Point it at a PEM file.`)
  })
  return Buffer.from(decode(bytes).text)
}
