import { mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { diskFull, hasRoom } from '../adapters/fs/disk-space.js'
import { waggleHome } from '../adapters/fs/paths.js'
import type { Env } from '../adapters/secrets.js'
import { messageOf, WaggleError } from '../domain/errors.js'

/** Holds the embedded server's database, log and record. */
export const serverFolder = (env: Env): string => join(waggleHome(env), 'server')

/** Reports a full disk, on which the server hangs at every write and logs nothing. */
export async function serverDiskProblem(env: Env): Promise<string | undefined> {
  if (await hasRoom(serverFolder(env))) return undefined
  return `${diskFull(serverFolder(env)).message} Until then runs and commands may wait.`
}

/** Creates `WAGGLE_HOME`, or a folder in it, with owner-only access, since it holds transcripts. */
export async function makeHome(env: Env, folder = waggleHome(env)): Promise<void> {
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 })
  } catch (error) {
    throw new WaggleError(
      `Cannot make ${folder} (${messageOf(error)}). Set WAGGLE_HOME to a folder that you can write to.`,
      { code: 'setup' },
    )
  }
}
