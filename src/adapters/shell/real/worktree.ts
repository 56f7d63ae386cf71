/** A linked git worktree keeps its index and its history outside the workspace, in the main repository's git folder. */
import { readFileSync, statSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { isWithin, realPath } from '../host.js'

/** The main worktree's own files, and those through which a command could get a program run there. */
const NOT_OURS = ['HEAD', 'index', 'worktrees', 'modules', 'config', 'config.worktree', 'hooks']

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
  return {
    writable: [shared, gitDir],
    // Through a link, a hidden file would become readable.
    readable: NOT_OURS.map((name) => join(shared, name)).filter((path) => realPath(path) === path),
  }
}
