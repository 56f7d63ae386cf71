/** The folders under WAGGLE_HOME that runs share, and so go only with the last of them. */
import { lstat, readdir, realpath } from 'node:fs/promises'
import { basename, dirname, join, sep } from 'node:path'
import { unlessMissing } from '../../adapters/fs/atomic.js'
import { hashOf } from '../../adapters/hash.js'
import { waggleHome } from '../../adapters/fs/paths.js'
import type { Env } from '../../adapters/secrets.js'
import type { SurveyedRun } from './survey.js'

/** Each file and link at or under a path. Links are not followed. */
export async function filesAt(path: string): Promise<{ path: string; bytes: number }[]> {
  const stats = await unlessMissing(lstat(path))
  if (!stats?.isDirectory()) return stats ? [{ path, bytes: stats.size }] : []
  const names = await readdir(path).catch(() => [])
  return (await Promise.all(names.map((name) => filesAt(join(path, name))))).flat()
}

/** The server lists a pruned run for a while yet. */
const isGone = ({ state, hasData, origin, pointers }: SurveyedRun): boolean =>
  state === 'finished' && !hasData && !origin && pointers.length === 0

/** Of a run on another server, only a claim may tell where it works. */
const uses = ({ folders, pointers }: SurveyedRun, root: string): boolean =>
  folders.some((folder) => (folder + sep).startsWith(root + sep)) ||
  pointers.some(({ key }) => key.startsWith(`claims/${hashOf(root)}`))

/** A research folder or a project's plan goes on without any run. */
const LASTING = /\/(state\/session\.json$|\.ctx\/)/

export interface SharedFolders {
  temp: string[]
  scratch: { path: string; files: number }[]
  /** Scratch workspaces that hold research or a project. */
  lasting: string[]
}

export async function foldersLeftBy(
  run: SurveyedRun,
  others: SurveyedRun[],
  env: Env,
): Promise<SharedFolders> {
  const home = waggleHome(env)
  const scratchFolder = await unlessMissing(realpath(join(home, 'scratch')))
  const roots = run.folders.filter((root) => !others.some((other) => !isGone(other) && uses(other, root)))
  const left: SharedFolders = {
    temp: roots.map((root) => join(home, 'tmp', hashOf(root, 16))),
    scratch: [],
    lasting: [],
  }
  for (const root of roots) {
    if (dirname(root) !== scratchFolder || basename(root).startsWith('.')) continue
    const files = await filesAt(root)
    if (files.some(({ path }) => LASTING.test(path.slice(root.length)))) left.lasting.push(root)
    else left.scratch.push({ path: root, files: files.length })
  }
  return left
}
