/** Folders under WAGGLE_HOME that several runs share. Each is removed with the last run that uses it. */
import { lstat, readdir, realpath } from 'node:fs/promises'
import { basename, dirname, join, sep } from 'node:path'
import { unlessMissing } from '../../adapters/fs/atomic.js'
import { hashOf } from '../../adapters/hash.js'
import { waggleHome } from '../../adapters/fs/paths.js'
import type { Env } from '../../adapters/secrets.js'
import { tempFolder } from '../../adapters/workspace/folders.js'
import type { SurveyedRun } from './survey.js'

/** Each file and link at or under a path. Links are not followed. */
export async function filesAt(path: string): Promise<{ path: string; bytes: number }[]> {
  const stats = await unlessMissing(lstat(path))
  if (!stats?.isDirectory()) return stats ? [{ path, bytes: stats.size }] : []
  const names = await readdir(path).catch(() => [])
  return (await Promise.all(names.map((name) => filesAt(join(path, name))))).flat()
}

/** The server deletes in the background, so it may still list a run that was pruned. */
const isPruned = ({ state, hasData, origin, pointers }: SurveyedRun): boolean =>
  state === 'finished' && !hasData && !origin && pointers.length === 0

/** For a run on another server, a claim may be the only record of its folder. */
const usesFolder = ({ folders, pointers }: SurveyedRun, root: string): boolean =>
  folders.some((folder) => (folder + sep).startsWith(root + sep)) ||
  pointers.some(({ key }) => key.startsWith(`claims/${hashOf(root)}`))

/** Matches the files of research or a project, which are still useful once their runs are gone. */
const RESEARCH_OR_PROJECT_FILE = /\/(state\/session\.json$|\.ctx\/)/

export interface SharedFolders {
  temp: string[]
  scratch: { path: string; files: number }[]
  /** Scratch workspaces to keep, since they hold research or a project. */
  kept: string[]
}

export async function foldersUsedOnlyBy(
  run: SurveyedRun,
  others: SurveyedRun[],
  env: Env,
): Promise<SharedFolders> {
  const home = waggleHome(env)
  const scratchFolder = await unlessMissing(realpath(join(home, 'scratch')))
  const roots = run.folders.filter(
    (root) => !others.some((other) => !isPruned(other) && usesFolder(other, root)),
  )
  const folders: SharedFolders = {
    temp: roots.map((root) => tempFolder(env, root)),
    scratch: [],
    kept: [],
  }
  for (const root of roots) {
    if (dirname(root) !== scratchFolder || basename(root).startsWith('.')) continue
    const files = await filesAt(root)
    if (files.some(({ path }) => RESEARCH_OR_PROJECT_FILE.test(path.slice(root.length))))
      folders.kept.push(root)
    else folders.scratch.push({ path: root, files: files.length })
  }
  return folders
}
