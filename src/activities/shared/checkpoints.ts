import { openShadow, type Shadow } from '../../adapters/checkpoints/index.js'
import { rewindRecords } from '../../adapters/checkpoints/run-records.js'
import { skippedNotice, type Skipped } from '../../adapters/checkpoints/skipped.js'
import type { Step } from '../step/context.js'

/** Opens the checkpoint repository and registers the run as its user, so that `prune` keeps the run's checkpoints. */
export const shadowFor = (root: string, { env, uid }: Step): Promise<Shadow> => openShadow(root, env, uid)

/** Records the files that a snapshot left out, and tells of each once. */
export async function noteSkipped(skipped: Skipped[], { store, uid, emit }: Step): Promise<void> {
  for (const file of skipped) {
    const entry = rewindRecords(store, uid).skippedFile(file.path)
    if (!(await entry.read()) && (await entry.create(file)))
      emit({ type: 'notice', message: skippedNotice(file) })
  }
}
