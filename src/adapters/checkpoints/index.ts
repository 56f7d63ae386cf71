/** Checkpoints and session folders, in a git repository of Waggle's own. Trees are git tree ids. */
import { realpath } from 'node:fs/promises'
import { join } from 'node:path'
import { waggleHome } from '../fs/paths.js'
import type { Env } from '../secrets.js'
import { openBranch } from './branch.js'
import { type CommitRequest, type Committed, commitToUser } from './commit.js'
import { requireGit } from './git.js'
import { apply, wasApplied } from './journal.js'
import { isWithin, textOf } from './names.js'
import { type TreeDiff, netChange, type Replay, replayOnWorkspace } from './replay.js'
import { openRepository, requireProjectFolder } from './repository.js'
import { SessionFolder } from './session-folder.js'
import { snapshotSince } from './since.js'
import { snapshot } from './snapshot.js'
import { type Change, changeOf, editsBetween, mergeTrees, patchBetween, type Sides } from './trees.js'

export { checkpointsLeftBy, releaseCheckpoints } from './release.js'
export type { Landing, SessionFolder } from './session-folder.js'
export type { Change, Committed, TreeDiff }

export interface Shadow {
  snapshot(folder?: string): Promise<string>
  /** The workspace, under the ignore rules that `before` was taken with. */
  snapshotSince(before: string): Promise<string>
  changes(from: string, to: string): Promise<Change[]>
  diff(from: string, to: string): Promise<string>
  /** On a conflict, the tree holds markers. */
  merge(sides: Sides): Promise<{ tree: string; conflicts: string[] }>
  /** All or nothing, and only to files that are as in `from`. An id that was applied is not applied again. */
  apply(request: { id: string; from: string; to: string; folder?: string }): Promise<{ clashes: string[] }>
  wasApplied(id: string): Promise<boolean>
  /** Works out what these changes would make of the workspace as it is now. */
  replay(legs: TreeDiff[]): Promise<Replay>
  netChange(legs: TreeDiff[]): Promise<TreeDiff>
  /** Runs `work` while no other process runs work of that name. */
  alone<Result>(name: string, work: () => Promise<Result>): Promise<Result>
  sessionFolder(key: string): SessionFolder
  /** Commits a change that has been applied, once for each id. It runs no hooks and does not sign. */
  commitToUser(request: CommitRequest): Promise<Committed>
}

/** A run names its `uid`, so that its checkpoints are kept until it is pruned. */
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
      return { tree, conflicts: conflicts.map(textOf) }
    },
    async apply({ folder, ...request }) {
      return {
        clashes: (await apply(repository, { ...request, folder: await resolved(folder) })).map(textOf),
      }
    },
    wasApplied: (id) => wasApplied(repository, repository.root, id),
    replay: (legs) => replayOnWorkspace(repository, legs),
    netChange: (legs) => netChange(repository, legs),
    alone: (name, work) => repository.locked(name, work),
    sessionFolder: (key) => new SessionFolder(repository, key),
    commitToUser: (request) => commitToUser(repository, request),
  }
}

export const isSessionFolder = async (folder: string, env: Env): Promise<boolean> =>
  isWithin(folder, join(await realpath(waggleHome(env)), 'shadows'))

/** Refuses, changing nothing, where `openShadow` could not work, or with `commit` where `commitToUser` could not. */
export async function checkShadow(root: string, env: Env, { commit = false } = {}): Promise<void> {
  const folder = await requireProjectFolder(root, env)
  await requireGit(env)
  if (commit) await openBranch(folder, env)
}
