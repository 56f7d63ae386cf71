/** Checkpoints, working copies and landings. They live in a shadow repository: a git repository of Waggle's own, outside the workspace. A tree is a git tree id. */
import { realpath } from 'node:fs/promises'
import { join } from 'node:path'
import type { FileChange, TreeRef } from '../../domain/rewind/timeline.js'
import { listIfPresent } from '../fs/atomic.js'
import { requireRoom } from '../fs/disk-space.js'
import { isWithin, waggleHome } from '../fs/paths.js'
import type { Env } from '../secrets.js'
import type { FileWrite } from '../workspace/allowed-paths.js'
import { openBranch } from './branch.js'
import { type CommitRequest, type Committed, commitToUser } from './commit.js'
import {
  removeCheckCopies,
  withCheckCopy,
  type CheckCopy,
  type CheckCopyRequest,
} from './copies/check-copies.js'
import { overlaysInEffect, type Overlay } from './copies/overlays.js'
import { SessionFolder } from './copies/session-folder.js'
import { entryAt } from './disk.js'
import { storeFileChange } from './file-change.js'
import { requireGit } from './git.js'
import { apply, wasApplied } from './journal.js'
import { Landings } from './landings.js'
import { readLayout, restoreLayout, type Layout } from './layout.js'
import { fromBytePath } from './names.js'
import { type TreeDiff, netChange, type Replay, replayOnWorkspace } from './replay.js'
import { openRepository, requireProjectFolder, usersOf } from './repository.js'
import { checkpoint } from './since.js'
import type { Skipped } from './skipped.js'
import { snapshot } from './snapshot.js'
import {
  type Change,
  changeOf,
  editsBetween,
  mergeTrees,
  patchBetween,
  treeWith,
  type MergeSides,
} from './trees.js'
import { snapshotWorkspace } from './whole-snapshot.js'

export { openBranch } from './branch.js'
export {
  checkpointsLeftBy,
  hasOpenLandings,
  hasSessionFolders,
  moveShadow,
  releaseCheckpoints,
  runsAround,
} from './shadows.js'
export { filesMovedByGit } from './user-git.js'
export type { Overlay } from './copies/overlays.js'
export type { Landing } from './landings.js'
export type { Change, Committed, SessionFolder, TreeDiff }

export interface Shadow {
  landings: Landings
  snapshot(folder?: string, onSkipped?: (skipped: Skipped) => void): Promise<string>
  /** Snapshots the workspace but for its large files, under the ignore rules that `before` was taken with. */
  checkpoint(before?: string, signal?: AbortSignal): Promise<{ tree: string; skipped: Skipped[] }>
  /** Stores both versions of a file that is about to be written. Undefined if snapshots leave that file out. */
  storeFileChange(write: FileWrite): Promise<Omit<FileChange, 'at'> | undefined>
  /** What a snapshot would hold under this name now. */
  entryAt(name: string): Promise<string | undefined>
  /** Throws if the disk of the checkpoints is full. */
  requireRoom(): Promise<void>
  /** The workspace's modes and empty folders. `tree` is its present snapshot. */
  layout(tree: string): Promise<Layout>
  restoreLayout(layout: Layout, change: TreeDiff): Promise<void>
  changes(from: TreeRef, to: TreeRef): Promise<Change[]>
  diff(from: TreeRef, to: TreeRef): Promise<string>
  /** On a conflict, the tree holds markers. */
  merge(sides: MergeSides): Promise<{ tree: string; conflicts: string[] }>
  /** Whether `tree` has all of a change, with or without later edits on top of it. */
  holds(tree: string, change: TreeDiff): Promise<boolean>
  /** Applies the change atomically, and only once for each id. A file that differs from `from` is a clash, and nothing changes. */
  apply(request: { id: string; from: string; to: string; folder?: string }): Promise<{ clashes: string[] }>
  wasApplied(id: string): Promise<boolean>
  /** Computes the result of applying these diffs to the current workspace, without changing it. */
  replay(diffs: TreeDiff<TreeRef>[], except?: string[]): Promise<Replay>
  /** Combines the diffs into one. */
  netChange(diffs: TreeDiff<TreeRef>[], except?: string[]): Promise<TreeDiff>
  /** Runs `work` under a lock of that name, which holds across processes. */
  withLock<Result>(name: string, work: () => Promise<Result>): Promise<Result>
  /** The uids of the runs that have used it, and are not pruned. */
  runs(): Promise<string[]>
  sessionFolder(key: string): SessionFolder
  withCheckCopy<Result>(
    request: CheckCopyRequest,
    work: (copy: CheckCopy) => Promise<Result>,
  ): Promise<Result>
  /** Removes those that no check is using. */
  removeCheckCopies(): Promise<void>
  /** What landed sessions did to ignored files, oldest first. */
  overlays(): Promise<Overlay[]>
  /** The tree `to` without these writes: each file that is new, or holds just what was written, is as in `from`. */
  without(change: TreeDiff, written: Record<string, string>): Promise<string>
  /** Commits a change that has been applied, once for each id. It runs no hooks and does not sign. */
  commitToUser(request: CommitRequest): Promise<Committed>
}

/** A run passes its `uid`, so that its checkpoints are kept until it is pruned. */
export async function openShadow(root: string, env: Env, uid?: string): Promise<Shadow> {
  const repository = await openRepository(root, env, uid)
  const resolved = (folder = repository.root): Promise<string> => requireProjectFolder(folder, env)
  return {
    landings: new Landings(repository),
    async snapshot(folder, onSkipped) {
      const path = await resolved(folder)
      return path === repository.root
        ? snapshotWorkspace(repository, onSkipped)
        : snapshot(repository, path, { onSkipped })
    },
    checkpoint: (before, signal) =>
      checkpoint(
        { ...repository, git: (args, options) => repository.git(args, { ...options, signal }) },
        before,
      ),
    storeFileChange: (write) => storeFileChange(repository, write),
    entryAt: (name) => entryAt(repository.root, name),
    requireRoom: () => requireRoom(repository.folder),
    layout: (tree) => readLayout(repository, tree),
    restoreLayout: (layout, change) => restoreLayout(repository, layout, change),
    changes: async (from, to) => (await editsBetween(repository, from, to)).map(changeOf),
    diff: (from, to) => patchBetween(repository, from, to),
    async merge(sides) {
      const { tree, conflicts } = await mergeTrees(repository, sides)
      return { tree, conflicts: conflicts.map(fromBytePath) }
    },
    async holds(tree, { from, to }) {
      const redone = await mergeTrees(repository, { base: from, ours: tree, theirs: to })
      // A conflict is an edit on top of the change. A part that would apply again is missing.
      const edits = await editsBetween(repository, tree, redone.tree)
      return edits.every(({ name }) => redone.conflicts.includes(name))
    },
    async apply({ folder, ...request }) {
      return {
        clashes: (await apply(repository, { ...request, folder: await resolved(folder) })).map(fromBytePath),
      }
    },
    wasApplied: (id) => wasApplied(repository, repository.root, id),
    replay: (diffs, except = []) => replayOnWorkspace(repository, diffs, except),
    netChange: (diffs, except = []) => netChange(repository, diffs, except),
    withLock: (name, work) => repository.locked(name, work),
    runs: () => listIfPresent(usersOf(repository)),
    sessionFolder: (key) => new SessionFolder(repository, key),
    withCheckCopy: (request, work) => withCheckCopy(repository, request, work),
    removeCheckCopies: () => removeCheckCopies(repository),
    overlays: () => overlaysInEffect(repository),
    async without({ from, to }, written) {
      const edits = (await editsBetween(repository, from, to)).filter(({ name, before, after }) =>
        before ? after !== undefined && written[name] === after : Object.hasOwn(written, name),
      )
      return treeWith(
        repository,
        to,
        edits.map(({ name, before }) => [name, before]),
      )
    },
    commitToUser: (request) => commitToUser(repository, request),
  }
}

export const isSessionFolder = async (folder: string, env: Env): Promise<boolean> =>
  isWithin(folder, join(await realpath(waggleHome(env)), 'shadows'))

/** A preflight check. Throws if `openShadow` would fail, or, with `commit`, if `commitToUser` would. */
export async function checkShadow(root: string, env: Env, { commit = false } = {}): Promise<void> {
  const folder = await requireProjectFolder(root, env)
  await requireGit(env)
  if (commit) await openBranch(folder, env)
}
