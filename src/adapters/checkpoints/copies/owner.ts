/** Tells a working copy that Waggle made from a path or a reference that only claims to be one. */
import { join, relative, sep } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { WorkspaceRef } from '../../../domain/run/input.js'
import { realPathOf } from '../../fs/follow-links.js'
import { waggleHome } from '../../fs/paths.js'
import type { Env } from '../../secrets.js'
import { recordFile } from '../records.js'
import { formatSchema, sessionsOf } from '../repository.js'
import { workspaceAt } from './copy-git.js'

/** The workspace that the folder is a working copy of. Undefined if it is none, or if `copy` misdescribes it. */
export async function originalOf(
  { root, copy }: Pick<WorkspaceRef, 'root' | 'copy'>,
  env: Env,
): Promise<string | undefined> {
  const shadows = join(realPathOf(waggleHome(env)), 'shadows')
  const folder = join(shadows, relative(shadows, root).split(sep)[0] ?? '')
  const isSession = folder.startsWith(shadows + sep) && root.startsWith(sessionsOf({ folder }) + sep)
  if (!isSession || realPathOf(root) !== root) return undefined
  const original = (await recordFile(join(folder, 'shadow.json'), formatSchema).read())?.root
  if (original === undefined || !copy) return original
  const made = workspaceAt({ root: original, folder, gitDir: join(folder, 'git') }, root, copy.mounted)
  return isDeepStrictEqual({ ...copy, of: original }, made.copy) ? original : undefined
}
