import { rewindRecords, settledWrite } from '../../adapters/checkpoints/run-records.js'
import { faultPoint } from '../../adapters/fault-points.js'
import type { RecordWrite } from '../../adapters/workspace/allowed-paths.js'
import type { Checkpoint } from '../../domain/rewind/timeline.js'
import type { Step } from '../step/context.js'
import { withSnapshotLock, nextTime, shadowAfterFirstSnapshot, unlessCheckpointsFail } from './snapshots.js'

/** Runs a file tool, and keeps both versions of the file that it writes. `stored` is an earlier attempt's record. */
export async function recordingWrite<Result>(
  { root, ...call }: Pick<Checkpoint, 'agent' | 'head' | 'call'> & { root: string },
  stored: Checkpoint | undefined,
  step: Step,
  run: (recordWrite?: RecordWrite) => Promise<Result>,
): Promise<Result> {
  const entry = rewindRecords(step.store, step.uid).checkpoint(call)
  const shadow = await shadowAfterFirstSnapshot(root, step)
  if (!shadow) return run()
  if (stored) {
    const settled = await settledWrite(stored, step.data, shadow)
    await (settled ? entry.write(settled) : entry.remove())
    return run()
  }
  // Here an error parks the run. Once the call has started, it would only be the call's result.
  await shadow.requireRoom()
  return run((write, make) =>
    withSnapshotLock(root, async () => {
      const file = await unlessCheckpointsFail(root, step, () => shadow.storeFileChange(write))
      if (!file) return make()
      try {
        await entry.write({ ...call, file: { ...file, at: nextTime() } })
        faultPoint('call.recorded')
        await make()
      } catch (error) {
        if ((await shadow.entryAt(file.name).catch(() => undefined)) !== file.after) await entry.remove()
        throw error
      }
    }),
  )
}
