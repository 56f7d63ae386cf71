import type { Repository } from './repository.js'
import { scanWorkspace } from './scanner.js'
import type { Skipped } from './skipped.js'
import { snapshot } from './snapshot.js'

/** A scan drops large files from the index, so git would read them again for each snapshot after one. */
const withLargeFiles = new Set<string>()

/** A snapshot of the workspace, large files included. Where there are none, a scan gives it for much less. */
export async function snapshotWorkspace(
  repository: Repository,
  onSkipped?: (skipped: Skipped) => void,
): Promise<string> {
  const { root } = repository
  if (!withLargeFiles.has(root)) {
    const { tree, skipped } = await scanWorkspace(repository)
    if (skipped.every(({ why }) => why !== 'large')) {
      for (const file of skipped) onSkipped?.(file)
      return tree
    }
    withLargeFiles.add(root)
  }
  return snapshot(repository, root, { onSkipped })
}
