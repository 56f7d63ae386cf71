/** The hosts that were allowed "always", by workspace. They are kept where no command can write. */
import { join } from 'node:path'
import { z } from 'zod'
import { describeIssues, WaggleError } from '../../domain/errors.js'
import { parseJson } from '../../domain/json.js'
import { withHosts } from '../../domain/network/hosts.js'
import { SAVED_HOSTS_FILE } from '../../domain/network/question.js'
import { settingsSchema } from '../../domain/run/settings.js'
import { plainText } from '../../domain/text.js'
import { readIfPresent, writeAtomically } from '../fs/atomic.js'
import { waggleHome } from '../fs/paths.js'
import { acquireProcessLock } from '../ipc/process-lock.js'
import type { Env } from '../secrets.js'

const fileSchema = z.record(z.string(), settingsSchema.shape.grantedHosts)

const fileOf = (env: Env): string => join(waggleHome(env), SAVED_HOSTS_FILE)

async function readAll(env: Env): Promise<z.infer<typeof fileSchema>> {
  const json = parseJson(plainText((await readIfPresent(fileOf(env))) ?? '').trim() || '{}')
  const { data, error } = fileSchema.safeParse(json)
  if (data) return data
  const problem = json === undefined ? 'it is not JSON' : describeIssues(error)
  throw new WaggleError(
    `${fileOf(env)} cannot be read (${problem}). Write it as { "/a/workspace": ["example.com"] }, or delete it.`,
    { code: 'setup' },
  )
}

export const savedHosts = async (root: string, env: Env): Promise<string[] | undefined> =>
  (await readAll(env))[root]

export async function saveHosts(root: string, hosts: string[], env: Env, signal: AbortSignal): Promise<void> {
  const release = await acquireProcessLock(env, SAVED_HOSTS_FILE, { signal, onSuspended: () => undefined })
  try {
    const all = await readAll(env)
    const changed = { ...all, [root]: withHosts(all[root], hosts) }
    await writeAtomically(fileOf(env), `${JSON.stringify(changed, null, 2)}\n`)
  } finally {
    release()
  }
}
