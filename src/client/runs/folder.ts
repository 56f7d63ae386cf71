import { existsSync } from 'node:fs'
import type { ClientContext } from '../context.js'
import { isHeldHere } from './cluster.js'
import type { RunView } from './view.js'

/** The run's folder if this process may read it, or else a sentence that says why not. */
export async function readableFolder(
  { env, ceiling }: ClientContext,
  view: RunView,
): Promise<{ root: string } | { why: string }> {
  const { workspace: root, host = '' } = view
  if (root === undefined) return { why: 'The run has not opened its folder.' }
  if (!(await isHeldHere(view, env))) return { why: `The run's folder is on the host ${host}.` }
  if (ceiling && !ceiling.admits(root)) return { why: `${root} is outside this process's roots.` }
  return existsSync(root) ? { root } : { why: `The folder ${root} is gone.` }
}
