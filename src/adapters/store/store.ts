import { isAbsolute, join } from 'node:path'
import { LRUCache } from 'lru-cache'
import { z } from 'zod'
import { describeIssues, StepError, WaggleError } from '../../domain/errors.js'
import { parseJson } from '../../domain/json.js'
import { diskFull, isDiskFull } from '../fs/disk-space.js'
import { hashOf } from '../hash.js'
import { nameHost } from '../host-name.js'
import { waggleHome } from '../fs/paths.js'
import type { Env } from '../secrets.js'
import { folderBlobs, type Blobs } from './blobs.js'
import { s3Config } from './s3/config.js'
import { s3Blobs } from './s3/index.js'

const FORMAT = 1

const formatSchema = z.object({ format: z.number() })
/** To repair a value by hand, a person removes its checksum, `sum`. */
const envelopeSchema = z.strictObject({
  format: z.literal(FORMAT),
  sum: z.string().optional(),
  value: z.unknown(),
})

const checksumOf = (value: unknown): string => hashOf(JSON.stringify([value]), 16)
const wrap = (value: unknown): string => JSON.stringify({ format: FORMAT, sum: checksumOf(value), value })

const START_OVER =
  'cancel the run and start another, which finds your files as they are (see docs/operations/troubleshooting.md)'

/** Paid-for results that could not be stored yet, by their run's location and then by key. */
const unsaved = new Map<string, Map<string, string>>()

const decoded = new LRUCache<string, { text: string; value: unknown }>({
  max: 256,
  // So that a long-lived process lets go of finished runs.
  ttl: 30_000,
  ttlAutopurge: true,
})

/** One stored value: typed, and marked with the format that it was written in. */
export class StoreEntry<Value> {
  constructor(
    private readonly blobs: Blobs,
    private readonly key: string,
    private readonly schema: z.ZodType<Value>,
  ) {}

  async read(): Promise<Value | undefined> {
    await this.retryUnsaved()
    const text = await this.blobs.get(this.key)
    return text === undefined ? undefined : this.decode(text)
  }

  /** Like `require`, but cached, for values that every step reads. Callers share one object, and must not mutate it. */
  async shared(): Promise<Value> {
    const text = await this.blobs.get(this.key)
    if (text === undefined) return this.require()
    const cached = decoded.get(this.key)
    if (cached?.text === text) return cached.value as Value
    const value = this.decode(text)
    decoded.set(this.key, { text, value })
    return value
  }

  async require(): Promise<Value> {
    const value = await this.read()
    if (value !== undefined) return value
    throw this.storeError(
      'is missing',
      `Use the store that the run started with, restore the file, or ${START_OVER}`,
    )
  }

  write(value: Value): Promise<void> {
    return this.blobs.put(this.key, wrap(value))
  }

  /** Returns false if a value exists already. */
  create(value: Value): Promise<boolean> {
    return this.blobs.create(this.key, wrap(value))
  }

  /** Like `create`, for a paid-for result. If the write fails, the value stays in memory and the next read retries it. */
  async keep(value: Value): Promise<boolean> {
    const text = wrap(value)
    try {
      return await this.blobs.create(this.key, text)
    } catch (error) {
      const run = this.runLocation()
      unsaved.set(run, (unsaved.get(run) ?? new Map<string, string>()).set(this.key, text))
      throw this.saveError(error)
    }
  }

  /** Returns the stored value, or else runs `work` and stores its result. If two attempts race, the first to finish wins. */
  async once(work: () => Promise<Value>): Promise<Value> {
    const stored = await this.read()
    if (stored !== undefined) return stored
    const value = await work()
    return (await this.keep(value)) ? value : this.require()
  }

  remove(): Promise<void> {
    return this.blobs.remove(this.key)
  }

  private decode(text: string): Value {
    const json = parseJson(text)
    const format = formatSchema.safeParse(json).data?.format ?? FORMAT
    if (format > FORMAT) throw this.storeError(`has the newer format ${format}`, 'Upgrade Waggle')
    const envelope = envelopeSchema.safeParse(json).data
    if (!envelope) throw this.corrupt(text === '' ? 'it is empty' : 'it is cut short or garbled')
    if (envelope.sum !== undefined && envelope.sum !== checksumOf(envelope.value))
      throw this.corrupt('its checksum does not match')
    const value = this.schema.safeParse(envelope.value)
    if (!value.success) throw this.corrupt(describeIssues(value.error))
    return value.data
  }

  /** Unsaved values are grouped by run, so that one run's unwritable folder blocks no other run. */
  private runLocation(): string {
    return this.blobs.locate(this.key.split('/', 2).join('/'))
  }

  private async retryUnsaved(): Promise<void> {
    const pending = unsaved.size > 0 ? unsaved.get(this.runLocation()) : undefined
    for (const [key, text] of pending ?? []) {
      await this.blobs.create(key, text).catch((error: unknown) => Promise.reject(this.saveError(error)))
      pending?.delete(key)
    }
  }

  /** The error is retryable, since parking the run could end the process that holds the result. */
  private saveError(error: unknown): Error {
    if (!isDiskFull(error)) return error as Error
    const { reason, message } = diskFull(this.blobs.locate(''))
    return new StepError(
      reason,
      `${message} The last step's result is kept only while this process lives.`,
      {},
    )
  }

  private corrupt(how: string): StepError {
    // Everything but a run's own data can be recreated.
    const otherwise = this.key.startsWith('runs/') ? START_OVER : 'delete it'
    return this.storeError(`is corrupt (${how})`, `Restore it, or ${otherwise}`)
  }

  private storeError(problem: string, fix: string): StepError {
    return new StepError('store', `Stored data at ${this.blobs.locate(this.key)} ${problem}. ${fix}.`)
  }
}

export class Store {
  constructor(
    readonly blobs: Blobs,
    /** Set for a shared store. Returns this machine's host name. */
    readonly host?: () => Promise<string>,
  ) {}

  entry<Value>(key: string, schema: z.ZodType<Value>): StoreEntry<Value> {
    // Parts of a key come from a workflow's input.
    if (/(^|\/)\.\.(\/|$)/.test(key))
      throw new WaggleError(`The key ${key} leads out of its folder in the store.`)
    return new StoreEntry(this.blobs, key, schema)
  }

  /** The entry for one step of a run. `identity` must be the same on every attempt, and differ between steps. */
  step<Value>(uid: string, identity: unknown[], schema: z.ZodType<Value>): StoreEntry<Value> {
    return this.entry(`runs/${uid}/steps/${stepKey(uid, identity)}`, schema)
  }

  async readAll<Value>(folder: string, schema: z.ZodType<Value>): Promise<Value[]> {
    const names = await this.blobs.list(folder)
    const values = await Promise.all(names.map((name) => this.entry(`${folder}/${name}`, schema).read()))
    return values.filter((value) => value !== undefined)
  }
}

export const stepKey = (uid: string, identity: unknown[]): string =>
  hashOf(JSON.stringify([uid, ...identity]))

/** The store for data that concerns only this machine. */
export const homeStore = (env: Env): Store => new Store(folderBlobs(join(waggleHome(env), 'store')))

export function openStore(env: Env): Store {
  const location = env.WAGGLE_STORE?.trim()
  if (!location) return homeStore(env)
  const host = () => nameHost(env)
  if (/^s3:/i.test(location)) return new Store(s3Blobs(s3Config(location, env)), host)
  if (isAbsolute(location)) return new Store(folderBlobs(location), host)
  throw new WaggleError(
    'WAGGLE_STORE names no store. Give s3://bucket/prefix, or the absolute path of a folder.',
    { code: 'setup' },
  )
}
