/** Sends signed requests to one bucket, retries transient failures, and explains the others. */
import { setTimeout as sleep } from 'node:timers/promises'
import { AwsV4Signer } from 'aws4fetch'
import { DomUtils, parseDocument } from 'htmlparser2'
import pLimit from 'p-limit'
import { messageOf, StepError } from '../../../domain/errors.js'
import { hashOf } from '../../hash.js'
import { fetchFor } from '../../network.js'
import type { S3Config } from './config.js'

export interface S3Request {
  method: 'GET' | 'HEAD' | 'PUT' | 'DELETE'
  /** Without a key, the request is for the bucket itself. */
  key?: string
  query?: Record<string, string>
  headers?: Record<string, string>
  body?: string
  /** Error statuses that the caller handles itself. */
  expect?: number[]
}

export interface S3Response {
  status: number
  headers: Headers
  text: string
  /** An earlier try may have taken effect. */
  wasRetried: boolean
}

type Xml = Parameters<typeof DomUtils.getElementsByTagName>[1]

export const parseXml = (text: string): Xml => parseDocument(text, { xmlMode: true })
export const elements = (name: string, xml: Xml): ReturnType<typeof DomUtils.getElementsByTagName> =>
  DomUtils.getElementsByTagName(name, xml)
export const textOf = (name: string, xml: Xml): string =>
  DomUtils.textContent(elements(name, xml).slice(0, 1))

const MAX_CONCURRENT = 32
const REQUEST_TIMEOUT_MS = 60_000
/** A reply or a command's result is lost if it cannot be stored, so an outage is waited out. */
const OUTAGE_MS = 60_000
/** A server that has never answered probably has a wrong address, so give up early. */
const FIRST_CONTACT_MS = 1500

const WRONG_KEY = 'Check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and what the key may do in the bucket'
const WRONG_REGION = "Set AWS_REGION to the bucket's region"
const FIXES: Partial<Record<string, string>> = {
  NoSuchBucket: 'Create the bucket, or correct WAGGLE_STORE',
  InvalidAccessKeyId: WRONG_KEY,
  SignatureDoesNotMatch: WRONG_KEY,
  AccessDenied: WRONG_KEY,
  ExpiredToken: 'Renew AWS_SESSION_TOKEN',
  InvalidToken: 'Renew AWS_SESSION_TOKEN',
  RequestTimeTooSkewed: "Set this machine's clock",
  PermanentRedirect: WRONG_REGION,
  AuthorizationHeaderMalformed: WRONG_REGION,
}
const WRONG_ENDPOINT = 'Check that AWS_ENDPOINT_URL names an S3 server'

// 409 is Amazon's answer while another conditional write of the key is under way.
const isTransient = (status: number): boolean =>
  (status >= 500 && status !== 501) || [408, 409, 429].includes(status)

export class Bucket {
  private readonly limit = pLimit(MAX_CONCURRENT)
  private readonly signingKeys = new Map<string, ArrayBuffer>()
  private hasAnswered = false

  constructor(private readonly config: S3Config) {}

  storeError(problem: string, fix = WRONG_ENDPOINT, retry: StepError['retry'] = false): StepError {
    const { bucket, prefix, bucketUrl } = this.config
    const store = `s3://${bucket}/${prefix} at ${new URL(bucketUrl).host}`
    return new StepError('store', `The store ${store} ${problem}. ${fix}.`, retry)
  }

  async send(request: S3Request): Promise<S3Response> {
    const fetch = await fetchFor(this.config.env)
    const startedAt = Date.now()
    for (let tries = 0; ; tries++) {
      const reply = await this.limit(() => this.sendOnce(request, fetch)).catch((error: unknown) =>
        messageOf((error as Error).cause ?? error),
      )
      if (typeof reply !== 'string' && !isTransient(reply.status))
        return this.checkStatus(request, { ...reply, wasRetried: tries > 0 })
      if (Date.now() - startedAt > (this.hasAnswered ? OUTAGE_MS : FIRST_CONTACT_MS)) {
        const cause = typeof reply === 'string' ? reply : `HTTP ${reply.status}`
        throw this.storeError(`is not available (${cause})`, 'Check that it runs, and AWS_ENDPOINT_URL', {})
      }
      await sleep(Math.min(100 * 2 ** tries, 3000) * (0.5 + Math.random()))
    }
  }

  private checkStatus({ expect = [] }: S3Request, reply: S3Response): S3Response {
    const { status, text } = reply
    const code = status < 300 ? '' : textOf('Code', parseXml(text))
    // A 404 is expected only for a missing key. A missing bucket and a plain web server answer 404 too.
    const isExpected = expect.includes(status) && (status !== 404 || code === 'NoSuchKey')
    if (status >= 300 && !isExpected)
      throw this.storeError(`refused a request (${code || `HTTP ${status}`})`, FIXES[code])
    this.hasAnswered = true
    return reply
  }

  private async sendOnce(
    { method, key, query = {}, headers, body }: S3Request,
    fetch: typeof globalThis.fetch,
  ) {
    const { bucketUrl, prefix, bucket, env, ...credentials } = this.config
    const path = key === undefined ? '' : (prefix + key).split('/').map(encodeURIComponent).join('/')
    const search = Object.entries(query).map(([name, value]) => `${name}=${encodeURIComponent(value)}`)
    const signed = await new AwsV4Signer({
      ...credentials,
      service: 's3',
      cache: this.signingKeys,
      method,
      url: bucketUrl + path + (search.length > 0 ? `?${search.join('&')}` : ''),
      // With this hash, the server rejects a body that was damaged in transit.
      headers: { ...headers, 'x-amz-content-sha256': hashOf(body ?? '', 64) },
    }).sign()
    const response = await fetch(signed.url, {
      method,
      headers: signed.headers,
      body,
      redirect: 'manual',
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    })
    // Unlike `text()`, this keeps a byte order mark.
    const text = Buffer.from(await response.arrayBuffer()).toString()
    return { status: response.status, headers: response.headers, text }
  }
}
