/** A host's name in a cluster. It is stored in `WAGGLE_HOME`, so it survives a new container. */
import { randomBytes } from 'node:crypto'
import { mkdir } from 'node:fs/promises'
import { hostname } from 'node:os'
import { dirname, join } from 'node:path'
import { createAtomically, readIfPresent, writeAtomically } from './fs/atomic.js'
import { waggleHome } from './fs/paths.js'
import type { Env } from './secrets.js'

const fileOf = (env: Env): string => join(waggleHome(env), 'host-name')

export const recordedHostName = async (env: Env): Promise<string | undefined> =>
  (await readIfPresent(fileOf(env)))?.trim()

/** Stores `name`. Without one, returns the stored name, or generates one that is unique on this machine. */
export async function nameHost(env: Env, name?: string): Promise<string> {
  const recorded = await recordedHostName(env)
  if (recorded && (name ?? recorded) === recorded) return recorded
  const file = fileOf(env)
  await mkdir(dirname(file), { recursive: true, mode: 0o700 })
  const machine = /[a-z\d][\w-]{0,39}/i.exec(hostname())?.[0] ?? 'host'
  const write = name === undefined && recorded === undefined ? createAtomically : writeAtomically
  await write(file, `${name ?? `${machine}-${randomBytes(2).toString('hex')}`}\n`)
  return name ?? nameHost(env)
}
