import { isolationRecord } from '../../adapters/checkpoints/isolation.js'
import { rewindRecords } from '../../adapters/checkpoints/run-records.js'
import type { Step } from '../step/context.js'
import { copyOf } from './copy.js'

/** Runs a call in a copy of `root`. In an isolated run it records what the call changed, which is only ever shown. */
export async function recordingChange<Result>(
  { root, head, index }: { root: string; head: string; index: number },
  step: Step,
  run: () => Promise<Result>,
): Promise<Result> {
  if (!(await isolationRecord(step.store, step.uid).read())) return run()
  const { folder } = await copyOf(root, step)
  // A copy that cannot be read is reported when it is to land.
  const snapshot = async () => (await folder.change().catch(() => undefined))?.to
  const from = await snapshot()
  const result = await run()
  const to = await snapshot()
  if (from && to && from !== to)
    await rewindRecords(step.store, step.uid).changeInCopy(head, index).create({ from, to })
  return result
}
