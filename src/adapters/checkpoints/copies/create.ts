/** Makes a working copy: a tree, the workspace's ignored files, and git. Sessions and checks both run in one. */
import { mkdir, readdir, rename, symlink } from 'node:fs/promises'
import { dirname, join, relative } from 'node:path'
import { LANDING_LOCK, recordsOf, type Repository } from '../repository.js'
import { indexOf } from '../snapshot.js'
import { snapshotWorkspace } from '../whole-snapshot.js'
import { writeMarker } from './changed-files.js'
import { writeCopyGit, type CopyPlace } from './copy-git.js'
import { copyIgnoredFiles, ignoredFiles, type IgnoredFiles } from './ignored-files.js'
import { applyOverlay, type Overlay } from './overlays.js'

interface CopyContent {
  tree: string
  /** The tree that `git diff` compares with. With none, that is the user's last commit. */
  base?: string
  ignored: IgnoredFiles
  overlays: Overlay[]
  /** Whether commands will see the copy at the workspace's path. If not, paths in installed scripts are rewritten. */
  mounted: boolean
  /** A folder from which to move the installed dependencies, in place of copying them. */
  installedIn?: string
}

export const placeAt = ({ top, root }: Repository, folder: string): CopyPlace => ({
  top: folder,
  path: join(folder, relative(top, root)),
})

/** A file that is written once the copy is complete, so that later changes can be told by their time. */
export const markerOf = (repository: Repository, path: string): string =>
  join(recordsOf(repository, path), 'made')

interface WorkspaceContent {
  tree: string
  ignored: IgnoredFiles
}

/** By shadow repository, a read that has not begun. Its result is fresh enough for all who ask until then. */
const waitingReads = new Map<string, Promise<WorkspaceContent>>()

/**
 * A file that appears between the snapshot and the listing would pass for an ignored one. The lock keeps landings
 * out. For what an agent or the user writes, only files that two snapshots left out count.
 */
export function readWorkspace(repository: Repository): Promise<WorkspaceContent> {
  const { root, folder } = repository
  const waiting = waitingReads.get(folder)
  if (waiting) return waiting
  const read = async () => {
    const tree = await snapshotWorkspace(repository)
    return { tree, ignored: await ignoredFiles(repository, root, tree) }
  }
  const stopSharing = () => waitingReads.get(folder) === reading && waitingReads.delete(folder)
  const reading: Promise<WorkspaceContent> = repository
    .locked(LANDING_LOCK, async () => {
      stopSharing()
      const first = await read()
      if (first.ignored.other.length === 0) return first
      const earlier = new Set(first.ignored.other)
      const { tree, ignored } = await read()
      return { tree, ignored: { ...ignored, other: ignored.other.filter((path) => earlier.has(path)) } }
    })
    .finally(stopSharing)
  waitingReads.set(folder, reading)
  return reading
}

/** Links to all of a monorepo that lies around the workspace, such as other packages and hoisted dependencies. */
async function linkSurroundings({ top, root }: Repository, folder: string): Promise<void> {
  let at = ''
  for (const step of relative(top, root).split('/').filter(Boolean)) {
    for (const name of await readdir(join(top, at)))
      if (name !== step && name !== '.git') await symlink(join(top, at, name), join(folder, at, name))
    at = join(at, step)
  }
}

/** `beforePublishing` runs when the copy is complete, and not yet in its place. */
export async function createCopy(
  repository: Repository,
  place: CopyPlace,
  { tree, base, ignored, overlays, mounted, installedIn }: CopyContent,
  { scratch, beforePublishing }: { scratch: string; beforePublishing?: () => Promise<void> },
): Promise<void> {
  const tempCopy = placeAt(repository, join(scratch, 'new'))
  const move = { from: repository.root, to: mounted ? repository.root : place.path }
  await mkdir(tempCopy.path, { recursive: true })
  await linkSurroundings(repository, tempCopy.top)
  await copyIgnoredFiles(installedIn ? { ...ignored, installed: [] } : ignored, tempCopy.path, move)
  for (const path of installedIn ? ignored.installed : []) {
    await mkdir(dirname(join(tempCopy.path, path)), { recursive: true })
    await rename(join(installedIn ?? '', path), join(tempCopy.path, path))
  }
  for (const overlay of overlays)
    await applyOverlay(repository, overlay, { target: tempCopy.path, refersTo: move.to }, scratch)
  // The tree goes last, since it may hold a file that the workspace ignores.
  const index = join(scratch, 'index')
  const env = { GIT_WORK_TREE: tempCopy.path, GIT_INDEX_FILE: index }
  await repository.git(['read-tree', '--reset', '-u', tree], { cwd: tempCopy.path, env })

  await beforePublishing?.()
  await mkdir(dirname(place.top), { recursive: true })
  await rename(tempCopy.top, place.top)
  const git = { base: base ?? tree, mounted, atUsersHead: !base, checkout: { tree, index } }
  await writeCopyGit(repository, place, git, scratch)
  // The copy's first snapshot then reads only the files that have changed.
  await rename(index, indexOf(repository, place.path))
  await writeMarker(markerOf(repository, place.path))
}
