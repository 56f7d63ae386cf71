/** Checkpoints and session folders. They live in a shadow repository: a git repository of Waggle's own, outside the workspace. A tree is a git tree id. */
import { realpath } from 'node:fs/promises'
import { join } from 'node:path'
import { waggleHome } from '../fs/paths.js'
import type { Env } from '../secrets.js'
import { openBranch } from './branch.js'
import { type CommitRequest, type Committed, commitToUser } from './commit.js'
import { requireGit } from './git.js'
import { apply, wasApplied } from './journal.js'
import { isWithin, fromBytePath } from './names.js'
import { type TreeDiff, netChange, type Replay, replayOnWorkspace } from './replay.js'
import { openRepository, requireProjectFolder } from './repository.js'
import { SessionFolder } from './session-folder.js'
import { snapshotSince } from './since.js'
import { snapshot } from './snapshot.js'
import { type Change, changeOf, editsBetween, mergeTrees, patchBetween, type MergeSides } from './trees.js'

export { checkpointsLeftBy, releaseCheckpoints } from './release.js'
export type { SessionFolder } from './session-folder.js'
export type { Change, Committed, TreeDiff }

export interface Shadow {
  snapshot(folder?: string): Promise<string>
  /** Snapshots the workspace under the ignore rules that `before` was taken with. */
  snapshotSince(before: string): Promise<string>
  changes(from: string, to: string): Promise<Change[]>
  diff(from: string, to: string): Promise<string>
  /** On a conflict, the tree holds markers. */
  merge(sides: MergeSides): Promise<{ tree: string; conflicts: string[] }>
  /** Applies the change atomically, and only once for each id. A file that differs from `from` is a clash, and nothing changes. */
  apply(request: { id: string; from: string; to: string; folder?: string }): Promise<{ clashes: string[] }>
  wasApplied(id: string): Promise<boolean>
  /** Computes the result of applying these diffs to the current workspace, without changing it. */
  replay(diffs: TreeDiff[]): Promise<Replay>
  /** Combines the diffs into one. */
  netChange(diffs: TreeDiff[]): Promise<TreeDiff>
  /** Runs `work` under a lock of that name, which holds across processes. */
  withLock<Result>(name: string, work: () => Promise<Result>): Promise<Result>
  sessionFolder(key: string): SessionFolder
  /** Commits a change that has been applied, once for each id. It runs no hooks and does not sign. */
  commitToUser(request: CommitRequest): Promise<Committed>
}

/** A run passes its `uid`, so that its checkpoints are kept until it is pruned. */
export async function openShadow(root: string, env: Env, uid?: string): Promise<Shadow> {
  const repository = await openRepository(root, env, uid)
  const resolved = (folder = repository.root): Promise<string> => requireProjectFolder(folder, env)
  return {
    snapshot: async (folder) => snapshot(repository, await resolved(folder)),
    snapshotSince: (before) => snapshotSince(repository, before),
    changes: async (from, to) => (await editsBetween(repository, from, to)).map(changeOf),
    diff: (from, to) => patchBetween(repository, from, to),
    async merge(sides) {
      const { tree, conflicts } = await mergeTrees(repository, sides)
      return { tree, conflicts: conflicts.map(fromBytePath) }
    },
    async apply({ folder, ...request }) {
      return {
        clashes: (await apply(repository, { ...request, folder: await resolved(folder) })).map(fromBytePath),
      }
    },
    wasApplied: (id) => wasApplied(repository, repository.root, id),
    replay: (diffs) => replayOnWorkspace(repository, diffs),
    netChange: (diffs) => netChange(repository, diffs),
    withLock: (name, work) => repository.locked(name, work),
    sessionFolder: (key) => new SessionFolder(repository, key),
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
