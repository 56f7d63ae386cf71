/** Frees a workspace's checkpoints. Its runs share them, so they go only with the last. */
import { existsSync } from 'node:fs'
import { realpath, rename, rm } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { listIfPresent, unlessMissing } from '../fs/atomic.js'
import { waggleHome } from '../fs/paths.js'
import type { Env } from '../secrets.js'
import { journalPath } from './journal.js'
import { allRecordsOf, EXISTENCE, placeOf, sessionsOf } from './repository.js'

/** Undefined where there is no repository, or none that this Waggle understands. */
async function findPlace(root: string, env: Env) {
  const home = await unlessMissing(realpath(waggleHome(env)))
  const place = home === undefined ? undefined : placeOf(home, root, env)
  return (await place?.format.read().catch(() => undefined)) && place
}

/** The folders that nothing needs once these runs are gone, in the order in which they can go. */
export async function checkpointsLeftBy(root: string, uids: string[], env: Env): Promise<string[]> {
  const place = await findPlace(root, env)
  if (!place) return []
  const isNeeded =
    (await listIfPresent(place.users)).some((uid) => !uids.includes(uid)) ||
    // Unmerged work and a half-made change both outlast their runs.
    (await listIfPresent(sessionsOf(place))).length > 0 ||
    existsSync(journalPath(place, root))
  // An index that outlived the repository would name files that the next one lacks.
  return isNeeded ? [] : [allRecordsOf(place), place.gitDir]
}

export async function releaseCheckpoints(root: string, uid: string, env: Env): Promise<void> {
  const place = await findPlace(root, env)
  await place?.locked(EXISTENCE, async (scratch) => {
    for (const path of await checkpointsLeftBy(root, [uid], env))
      await unlessMissing(rename(path, join(scratch, basename(path))))
    await rm(join(place.users, uid), { force: true })
  })
}
