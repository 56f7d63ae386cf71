import { isAbsolute, join } from 'node:path'
import { LRUCache } from 'lru-cache'
import { z } from 'zod'
import { describeIssues, StepError, WaggleError } from '../../domain/errors.js'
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
/** A person who has mended a value by hand removes its `sum`. */
const envelopeSchema = z.strictObject({
  format: z.literal(FORMAT),
  sum: z.string().optional(),
  value: z.unknown(),
})

const sumOf = (value: unknown): string => hashOf(JSON.stringify([value]), 16)
const wrap = (value: unknown): string => JSON.stringify({ format: FORMAT, sum: sumOf(value), value })

const START_ANEW = 'cancel the run and start another, which finds your files as they are (see docs/faults.md)'

/** What was paid for and could not be stored: by the place of its run, then by its key. */
const unsaved = new Map<string, Map<string, string>>()

const decoded = new LRUCache<string, { text: string; value: unknown }>({ max: 256 })

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/** One stored value: typed, and marked with the format that it was written in. */
export class Entry<Value> {
  constructor(
    private readonly blobs: Blobs,
    private readonly key: string,
    private readonly schema: z.ZodType<Value>,
  ) {}

  async read(): Promise<Value | undefined> {
    await this.saveHeld()
    const text = await this.blobs.get(this.key)
    return text === undefined ? undefined : this.decode(text)
  }

  /** Like `require`, for what every step reads. All callers get one object, so none may change it. */
  async shared(): Promise<Value> {
    const text = await this.blobs.get(this.key)
    if (text === undefined) return this.require()
    const known = decoded.get(this.key)
    if (known?.text === text) return known.value as Value
    const value = this.decode(text)
    decoded.set(this.key, { text, value })
    return value
  }

  async require(): Promise<Value> {
    const value = await this.read()
    if (value !== undefined) return value
    throw this.fault(
      'is missing',
      `Use the store that the run started with, restore the file, or ${START_ANEW}`,
    )
  }

  write(value: Value): Promise<void> {
    return this.blobs.put(this.key, wrap(value))
  }

  /** False where a value is there already. */
  create(value: Value): Promise<boolean> {
    return this.blobs.create(this.key, wrap(value))
  }

  /** Like `create`, for what was paid for: where it cannot be stored, this process holds it until it can. */
  async keep(value: Value): Promise<boolean> {
    const text = wrap(value)
    try {
      return await this.blobs.create(this.key, text)
    } catch (error) {
      const run = this.placeOfRun()
      unsaved.set(run, (unsaved.get(run) ?? new Map<string, string>()).set(this.key, text))
      throw this.notSaved(error)
    }
  }

  /** The stored result of a step, or else the result of doing it now. Of two attempts, the first to finish stands. */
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
    if (format > FORMAT) throw this.fault(`has the newer format ${format}`, 'Upgrade Waggle')
    const envelope = envelopeSchema.safeParse(json).data
    if (!envelope) throw this.corrupt(text === '' ? 'it is empty' : 'it is cut short or garbled')
    if (envelope.sum !== undefined && envelope.sum !== sumOf(envelope.value))
      throw this.corrupt('its checksum does not match')
    const value = this.schema.safeParse(envelope.value)
    if (!value.success) throw this.corrupt(describeIssues(value.error))
    return value.data
  }

  /** One run's unwritable folder must hold up no other run. */
  private placeOfRun(): string {
    return this.blobs.locate(this.key.split('/', 2).join('/'))
  }

  private async saveHeld(): Promise<void> {
    const held = unsaved.size > 0 ? unsaved.get(this.placeOfRun()) : undefined
    for (const [key, text] of held ?? []) {
      await this.blobs.create(key, text).catch((error: unknown) => Promise.reject(this.notSaved(error)))
      held?.delete(key)
    }
  }

  /** Retried, since a run that parks may lose the process that holds its result. */
  private notSaved(error: unknown): Error {
    if (!isDiskFull(error)) return error as Error
    const { reason, message } = diskFull(this.blobs.locate(''))
    return new StepError(
      reason,
      `${message} The last step's result is kept only while this process lives.`,
      {},
    )
  }

  private corrupt(how: string): StepError {
    // Only a run's own data cannot be made again.
    const otherwise = this.key.startsWith('runs/') ? START_ANEW : 'delete it'
    return this.fault(`is corrupt (${how})`, `Restore it, or ${otherwise}`)
  }

  private fault(problem: string, fix: string): StepError {
    return new StepError('store', `Stored data at ${this.blobs.locate(this.key)} ${problem}. ${fix}.`)
  }
}

export class Store {
  constructor(
    readonly blobs: Blobs,
    /** For a store that machines share: the name of this one. */
    readonly host?: () => Promise<string>,
  ) {}

  entry<Value>(key: string, schema: z.ZodType<Value>): Entry<Value> {
    return new Entry(this.blobs, key, schema)
  }

  /** The entry for one step of a run. `identity` must be the same on every attempt, and differ between steps. */
  step<Value>(uid: string, identity: unknown[], schema: z.ZodType<Value>): Entry<Value> {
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

/** For what concerns this machine alone. */
export const homeStore = (env: Env): Store => new Store(folderBlobs(join(waggleHome(env), 'store')))

export function openStore(env: Env): Store {
  const location = env.WAGGLE_STORE?.trim()
  if (!location) return homeStore(env)
  const host = () => nameHost(env)
  if (/^s3:/i.test(location)) return new Store(s3Blobs(s3Config(location, env)), host)
  if (isAbsolute(location)) return new Store(folderBlobs(location), host)
  throw new WaggleError(
    'WAGGLE_STORE names no store. Give s3://bucket/prefix, or the absolute path of a folder.',
  )
}
