import { randomBytes } from 'node:crypto'
import { chmod, readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { createAtomically } from '../../adapters/fs/atomic.js'
import { waggleHome } from '../../adapters/fs/paths.js'
import type { Env } from '../../adapters/secrets.js'
import { WaggleError } from '../../domain/errors.js'
import { makeHome } from '../../temporal/home.js'

/** The token of the HTTP API. It is made once for each home, so that links outlive a restart. */
export async function serveToken(env: Env): Promise<string> {
  const folder = join(waggleHome(env), 'serve')
  const file = join(folder, 'token')
  // A folder of its own, since a home that existed keeps its mode.
  await makeHome(env, folder)
  await createAtomically(file, `${randomBytes(32).toString('base64url')}\n`)
  await chmod(file, 0o600)
  const token = (await readFile(file, 'utf8')).trim()
  if (/^[\w-]{32,}$/.test(token)) return token
  throw new WaggleError(
    `${file} holds no token of 32 or more letters, digits, - and _. Delete it, and a new one is made.`,
    { code: 'setup' },
  )
}
