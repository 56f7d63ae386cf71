import { openShadow } from '../../adapters/checkpoints/index.js'
import { rewindRecords } from '../../adapters/checkpoints/run-records.js'
import { treesOf } from '../../domain/rewind/timeline.js'
import type { ClientContext } from '../context.js'
import { isHeldHere } from '../runs/cluster.js'
import { readRun } from '../runs/view.js'

/** What one call changed, from the snapshots around it. A call that changed nothing has no checkpoint. */
export async function diffCall(context: ClientContext, runId: string, callId: string): Promise<string> {
  const { store, env } = context
  const view = await context.connected((server) => readRun(server, runId))
  const [head = '', index] = callId.split('.')
  if (view.uid === undefined || view.workspace === undefined || !(await isHeldHere(view, env))) return ''
  const records = rewindRecords(store, view.uid)
  const inCopy = view.isolated && (await records.changeInCopy(head, Number(index)).read())
  if (inCopy) return (await openShadow(view.workspace, env)).diff(inCopy.from, inCopy.to)
  const checkpoint = await records.checkpoint({ head, call: Number(index) }).read()
  if (!checkpoint) return ''
  const shadow = await openShadow(view.workspace, env)
  if (checkpoint.file) {
    const { from, to } = treesOf(checkpoint.file)
    return shadow.diff(from, to)
  }
  const patches = (checkpoint.spans ?? []).map(async ({ before, after }) =>
    after ? shadow.diff(before.tree, after.tree) : '',
  )
  return (await Promise.all(patches)).join('')
}
