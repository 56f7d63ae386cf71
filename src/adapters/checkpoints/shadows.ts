/** Finds, moves and frees shadow repositories, without opening them. */
import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { realpath, rename, rm } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { listIfPresent, unlessMissing, writeAtomically } from '../fs/atomic.js'
import { isWithin, waggleHome } from '../fs/paths.js'
import type { Env } from '../secrets.js'
import { journalPath } from './journal.js'
import { recordFile } from './records.js'
import {
  allRecordsOf,
  formatSchema,
  pointerOf,
  recordsOf,
  checkCopiesOf,
  landingsOf,
  LIFECYCLE_LOCK,
  shadowPaths,
  sessionsOf,
} from './repository.js'

/** Undefined where there is no repository, or none that this Waggle understands. */
async function findShadow(root: string, env: Env) {
  const home = await unlessMissing(realpath(waggleHome(env)))
  const shadow = home === undefined ? undefined : shadowPaths(home, root, env)
  return (await shadow?.format.read().catch(() => undefined)) && shadow
}

/** Tells without creating a shadow repository, or starting git. */
export async function hasOpenLandings(root: string, env: Env): Promise<boolean> {
  const shadow = await findShadow(root, env)
  return shadow !== undefined && (await listIfPresent(join(landingsOf(shadow), 'open'))).length > 0
}

export async function hasSessionFolders(root: string, env: Env): Promise<boolean> {
  const shadow = await findShadow(root, env)
  return shadow !== undefined && (await listIfPresent(sessionsOf(shadow))).length > 0
}

/** The folders that are unneeded once these runs are gone, in a safe order for removal. */
export async function checkpointsLeftBy(root: string, uids: string[], env: Env): Promise<string[]> {
  const shadow = await findShadow(root, env)
  if (!shadow) return []
  const isNeeded =
    (await listIfPresent(shadow.users)).some((uid) => !uids.includes(uid)) ||
    // Unmerged work and a half-made change both outlast their runs.
    (await hasSessionFolders(root, env)) ||
    existsSync(journalPath(shadow, root)) ||
    (await hasOpenLandings(root, env))
  // An index that outlived the repository would name files that the next one lacks.
  return isNeeded ? [] : [checkCopiesOf(shadow), landingsOf(shadow), allRecordsOf(shadow), shadow.gitDir]
}

/** A workspace's runs share its checkpoints, so they are removed with the last run. */
export async function releaseCheckpoints(root: string, uid: string, env: Env): Promise<void> {
  const shadow = await findShadow(root, env)
  await shadow?.locked(LIFECYCLE_LOCK, async (scratch) => {
    for (const path of await checkpointsLeftBy(root, [uid], env))
      await unlessMissing(rename(path, join(scratch, basename(path))))
    await rm(join(shadow.users, uid), { force: true })
  })
}

/** The runs whose workspaces lie inside or around this one. */
export async function runsAround(root: string, env: Env): Promise<{ root: string; uid: string }[]> {
  const shadows = join(waggleHome(env), 'shadows')
  const runs: { root: string; uid: string }[] = []
  for (const name of await listIfPresent(shadows)) {
    const other = (
      await recordFile(join(shadows, name, 'shadow.json'), formatSchema)
        .read()
        .catch(() => undefined)
    )?.root
    if (other === undefined || other === root || !existsSync(other)) continue
    if (isWithin(other, root) || isWithin(root, other))
      runs.push(...(await listIfPresent(join(shadows, name, 'runs'))).map((uid) => ({ root: other, uid })))
  }
  return runs
}

/** Makes the shadow repository of a workspace that was renamed that of its new path. */
export async function moveShadow(from: string, to: string, env: Env): Promise<void> {
  const shadow = await findShadow(from, env)
  if (!shadow) return
  await writeAtomically(pointerOf(waggleHome(env), to), basename(shadow.folder))
  await shadow.format.write({ format: 1, root: to })
  await unlessMissing(rename(recordsOf(shadow, from), recordsOf(shadow, to)))
  // Another project may come to lie at the old path.
  await writeAtomically(pointerOf(waggleHome(env), from), randomUUID().slice(0, 13))
}
