/** A linked git worktree keeps its index and its history outside the workspace, in the main repository's git folder. */
import { mkdirSync, readFileSync, statSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { isWithin, realPath } from '../host.js'

/** What a commit writes in the shared folder. Elsewhere, a new file could get a program run in the main worktree. */
const COMMIT_FOLDERS = ['objects', 'refs', 'logs', 'reftable', 'lfs', 'rr-cache']

function pathNamedIn(file: string): string | undefined {
  if (realPath(file) !== file || !statSync(file).isFile()) return undefined
  return realPath(
    resolve(
      dirname(file),
      readFileSync(file, 'utf8')
        .replace(/^gitdir:/, '')
        .trim(),
    ),
  )
}

/**
 * The git folder of the linked worktree at `root`. A command can rewrite `.git`, so the folder must lie outside the
 * workspace and point back to it. Resolve it once, before any command runs.
 */
export function linkedGitDir(root: string): string | undefined {
  const dotGit = join(root, '.git')
  const gitDir = pathNamedIn(dotGit)
  if (gitDir === undefined || isWithin(root, gitDir) || basename(dirname(gitDir)) !== 'worktrees')
    return undefined
  return pathNamedIn(join(gitDir, 'gitdir')) === dotGit ? gitDir : undefined
}

/** What `git commit` needs. The shared folder is taken from the layout, since a command can rewrite `commondir`. */
export function worktreePaths(gitDir: string | undefined): { writable: string[]; readable: string[] } {
  if (gitDir === undefined || realPath(gitDir) !== gitDir) return { writable: [], readable: [] }
  const shared = dirname(dirname(gitDir))
  try {
    // A bare repository has no logs until its first commit in a worktree.
    mkdirSync(join(shared, 'logs'))
  } catch {
    // It exists, or git will say why it cannot write there.
  }
  // Through a link, any folder would become writable.
  const folders = COMMIT_FOLDERS.map((name) => join(shared, name)).filter((path) => realPath(path) === path)
  return { writable: [...folders, gitDir], readable: [shared] }
}
