/** The store's operations, as S3 requests. */
import { randomUUID } from 'node:crypto'
import type { Blobs, BlobStats } from '../blobs.js'
import { Bucket, elements, parseXml, textOf } from './bucket.js'
import type { S3Config } from './config.js'

const WRITER = 'x-amz-meta-writer'
const CHECK_KEY = 'conditional-write-check'

export class S3Objects implements Omit<Blobs, 'locate'> {
  private readonly bucket: Bucket
  private checking?: Promise<void>

  constructor(private readonly config: S3Config) {
    this.bucket = new Bucket(config)
  }

  async get(key: string): Promise<string | undefined> {
    const { status, text } = await this.bucket.send({ method: 'GET', key, expect: [404] })
    return status === 404 ? undefined : text
  }

  async put(key: string, body: string): Promise<void> {
    await this.bucket.send({ method: 'PUT', key, body })
  }

  async create(key: string, body: string): Promise<boolean> {
    this.checking ??= this.requireConditionalWrites().catch((error: unknown) => {
      this.checking = undefined
      throw error
    })
    await this.checking
    return this.putIfAbsent(key, body)
  }

  async list(folder: string): Promise<string[]> {
    const { objects, folders } = await this.listing(`${folder}/`, { delimiter: '/' })
    const names = [...objects.map(({ key }) => key), ...folders].map((key) => key.slice(folder.length + 1))
    return [...new Set(names.map((name) => name.replace(/\/$/, '')))].filter(Boolean)
  }

  async remove(key: string): Promise<void> {
    const deleteObject = (each: string) => this.bucket.send({ method: 'DELETE', key: each, expect: [404] })
    const { objects, folders } = await this.listing(`${key}/`, { delimiter: '/' })
    await Promise.all([
      ...objects.map((object) => deleteObject(object.key)),
      ...folders.map((folder) => this.remove(folder.slice(0, -1))),
    ])
    // Delete the folder last. A server with real folders keeps listing an empty one.
    await deleteObject(key)
  }

  async measure(key: string): Promise<BlobStats> {
    const { objects } = await this.listing(key)
    const within = objects.filter((object) => `${object.key}/`.startsWith(`${key}/`))
    return {
      bytes: within.reduce((sum, { bytes }) => sum + bytes, 0),
      changedAt: within.reduce((latest, { changedAt }) => Math.max(latest, changedAt), 0),
    }
  }

  private async putIfAbsent(key: string, body: string): Promise<boolean> {
    const writer = randomUUID()
    const headers = { 'if-none-match': '*', [WRITER]: writer }
    const reply = await this.bucket.send({ method: 'PUT', key, body, headers, expect: [412, 501] })
    if (reply.status === 501) throw this.lacksConditionalWrites()
    if (reply.status !== 412) return true
    // The existing object may be our own first attempt, whose response was lost.
    return (
      reply.wasRetried && (await this.bucket.send({ method: 'HEAD', key })).headers.get(WRITER) === writer
    )
  }

  /** Some servers silently ignore If-None-Match. */
  private async requireConditionalWrites(): Promise<void> {
    const write = () => this.putIfAbsent(CHECK_KEY, 'Waggle checks that this object cannot be created twice.')
    if ((await write()) && (await write())) throw this.lacksConditionalWrites()
  }

  private lacksConditionalWrites(): Error {
    return this.bucket.storeError(
      'does not honour conditional writes (If-None-Match), so a command could run twice',
      'Upgrade the server, or use another',
    )
  }

  private async listing(start: string, options: { delimiter?: string } = {}) {
    const { prefix } = this.config
    const objects: (BlobStats & { key: string })[] = []
    const folders: string[] = []
    const query: Record<string, string> = { ...options, 'list-type': '2', prefix: prefix + start }
    for (;;) {
      const [page] = elements(
        'ListBucketResult',
        parseXml((await this.bucket.send({ method: 'GET', query })).text),
      )
      if (!page) throw this.bucket.storeError('gave no listing')
      for (const each of elements('Contents', page)) {
        objects.push({
          key: textOf('Key', each).slice(prefix.length),
          bytes: Number(textOf('Size', each)),
          changedAt: Date.parse(textOf('LastModified', each)),
        })
      }
      folders.push(
        ...elements('CommonPrefixes', page).map((each) => textOf('Prefix', each).slice(prefix.length)),
      )
      if (textOf('IsTruncated', page) !== 'true') return { objects, folders }
      const token = textOf('NextContinuationToken', page)
      if (token === '') throw this.bucket.storeError('cut a listing short')
      query['continuation-token'] = token
    }
  }
}
