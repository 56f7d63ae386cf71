import { WaggleError } from '../../../domain/errors.js'
import type { Env } from '../../secrets.js'

export interface S3Config {
  bucket: string
  /** Empty, or ends with a slash. */
  prefix: string
  /** Ends with a slash, so that a key can follow. */
  bucketUrl: string
  region: string
  accessKeyId: string
  secretAccessKey: string
  sessionToken?: string
  /** For its proxy variables. */
  env: Env
}

const first = (env: Env, ...names: string[]): string | undefined =>
  names.map((name) => env[name]?.trim()).find(Boolean)

function bucketUrlOf(bucket: string, region: string, env: Env): string {
  const endpoint = first(env, 'AWS_ENDPOINT_URL_S3', 'AWS_ENDPOINT_URL')
  if (endpoint === undefined) {
    // Amazon's certificate covers no name with a dot in it.
    const host = `s3.${region}.amazonaws.com`
    return bucket.includes('.') ? `https://${host}/${bucket}/` : `https://${bucket}.${host}/`
  }
  if (/^https?:\/\/[^@?#]+$/i.test(endpoint) && URL.canParse(endpoint))
    return `${endpoint.replace(/\/+$/, '')}/${bucket}/`
  throw new WaggleError('AWS_ENDPOINT_URL is not a plain URL. Write it as https://host:port.', {
    code: 'setup',
  })
}

export function s3Config(location: string, env: Env): S3Config {
  const [, bucket, path = ''] = /^s3:\/\/([\w][\w.-]*)(\/.*)?$/i.exec(location) ?? []
  const folders = path.split('/').filter(Boolean)
  if (bucket === undefined || folders.some((folder) => /^\.\.?$/.test(folder)))
    throw new WaggleError('WAGGLE_STORE names no bucket and prefix. Write it as s3://bucket/prefix.', {
      code: 'setup',
    })
  const accessKeyId = first(env, 'AWS_ACCESS_KEY_ID')
  const secretAccessKey = first(env, 'AWS_SECRET_ACCESS_KEY')
  if (accessKeyId === undefined || secretAccessKey === undefined)
    throw new WaggleError(
      `The store ${location} needs a key. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.`,
      { code: 'setup' },
    )
  const region = first(env, 'AWS_REGION', 'AWS_DEFAULT_REGION') ?? 'us-east-1'
  if (!/^[\w-]+$/.test(region))
    throw new WaggleError('AWS_REGION is not a region. Name one, such as eu-west-1.', { code: 'setup' })
  return {
    bucket,
    prefix: folders.map((folder) => `${folder}/`).join(''),
    bucketUrl: bucketUrlOf(bucket, region, env),
    region,
    accessKeyId,
    secretAccessKey,
    sessionToken: first(env, 'AWS_SESSION_TOKEN'),
    env,
  }
}
