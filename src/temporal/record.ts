import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { z } from 'zod'
import { createAtomically, listIfPresent, readIfPresent, writeAtomically } from '../adapters/fs/atomic.js'
import { WaggleError } from '../domain/errors.js'
import { Ports } from './ports.js'
import { isAlive, ProcessId } from './process.js'

/**
 * Each start of the server has a numbered record. A start may claim the next number only once the last
 * one's process is dead, and only one can create that file. So there is no lock to go stale.
 */
const ServerRecord = z.object({
  format: z.literal(1),
  generation: z.int().positive(),
  process: ProcessId,
  ports: Ports,
  /** `creating`: the database has never been ready, so it holds no runs and may be half made. */
  state: z.enum(['creating', 'starting', 'ready']),
})
export type ServerRecord = z.infer<typeof ServerRecord>

const STOPPED = 'stopped'

const pathOf = (folder: string, generation: number): string => join(folder, `start-${generation}.json`)

export async function lastStart(folder: string): Promise<{ record?: ServerRecord; running: boolean }> {
  const generation = Math.max(0, ...(await generations(folder)))
  if (generation === 0) return { running: false }
  const record = await read(pathOf(folder, generation))
  if (record && (await isAlive(record.process))) return { record, running: true }
  // It may have become ready between the first reading and its death.
  const final = await read(pathOf(folder, generation))
  return final ? { record: final, running: false } : lastStart(folder)
}

/** Records a start. Returns false if another process claimed this generation, or a later one, first. */
export async function claim(folder: string, record: ServerRecord): Promise<boolean> {
  if (!(await createAtomically(pathOf(folder, record.generation), JSON.stringify(record)))) return false
  const all = await generations(folder)
  // A slow starter can create a number that a later start has already cleared away.
  const latest = Math.max(...all)
  await Promise.all(all.filter((n) => n < latest).map((n) => rm(pathOf(folder, n), { force: true })))
  return latest === record.generation
}

export function markReady(folder: string, record: ServerRecord): Promise<void> {
  return writeAtomically(pathOf(folder, record.generation), JSON.stringify({ ...record, state: 'ready' }))
}

/** Records that this server was stopped on purpose, so that it is not restarted as crashed. */
export function markStopped(folder: string, { generation }: ServerRecord): Promise<void> {
  return writeAtomically(join(folder, STOPPED), String(generation))
}

export async function hasCrashed(folder: string): Promise<boolean> {
  const { record, running } = await lastStart(folder)
  return (
    record !== undefined &&
    !running &&
    Number(await readIfPresent(join(folder, STOPPED))) !== record.generation
  )
}

async function generations(folder: string): Promise<number[]> {
  const names = await listIfPresent(folder)
  return names.flatMap((name) => /^start-([1-9]\d*)\.json$/.exec(name)?.[1] ?? []).map(Number)
}

async function read(path: string): Promise<ServerRecord | undefined> {
  const text = await readIfPresent(path)
  if (text === undefined) return undefined
  try {
    return ServerRecord.parse(JSON.parse(text))
  } catch {
    throw new WaggleError(
      `${path} is damaged, or from a newer Waggle. Upgrade, or end its "temporal server" process and delete that file; your runs are kept.`,
      { code: 'setup' },
    )
  }
}
