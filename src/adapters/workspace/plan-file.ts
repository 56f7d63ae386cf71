import { lstat, rename, rm, rmdir } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { PLAN_PATH } from '../../domain/agent/plan-file.js'
import { WaggleError } from '../../domain/errors.js'
import type { Plan } from '../../domain/run/memo.js'
import { plainText } from '../../domain/text.js'
import { unlessMissing } from '../fs/atomic.js'
import { readTextFile } from '../fs/encoding.js'
import { hashOf } from '../hash.js'
import { requireWorkspace } from './folders.js'

export const asPlan = (text: string): Plan => ({ hash: hashOf(text, 12), text })

/** A repository can ship `.hive` as a link, and we must not read or delete what it points at. */
export async function planFile(root: string): Promise<string> {
  requireWorkspace(root)
  const file = join(root, PLAN_PATH)
  for (const path of [dirname(file), file]) {
    if ((await unlessMissing(lstat(path)))?.isSymbolicLink()) {
      throw new WaggleError(
        `${path} is a link, and the plan must be a file inside the workspace. Remove the link.`,
      )
    }
  }
  return file
}

/** Far past the limit of a plan, so that one which is only too long can still be read and shortened. */
const MAX_FILE_MB = 20

/** Undefined where there is no file. */
export async function readPlanFile(root: string): Promise<Plan | undefined> {
  const text = await readTextFile(await planFile(root), MAX_FILE_MB)
  return text === undefined ? undefined : asPlan(plainText(text))
}

export async function deletePlanFile(root: string): Promise<void> {
  const file = await planFile(root)
  await unlessMissing(rm(file))
  // Removes `.hive` only if it is now empty.
  await rmdir(dirname(file)).catch(() => undefined)
}

export async function setPlanFileAside(root: string, path: string): Promise<void> {
  await unlessMissing(rename(await planFile(root), join(root, path)))
}
