/** A linked git worktree keeps its index and its history outside the workspace, in the main repository's git folder. */
import { mkdirSync, statSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { realPath } from '../../fs/follow-links.js'
import { isWithin, readGitPointer } from '../../fs/paths.js'

/** What a commit writes in the shared folder. Elsewhere, a new file could get a program run in the main worktree. */
const COMMIT_FOLDERS = ['objects', 'refs', 'logs', 'reftable', 'lfs', 'rr-cache']

/** Undefined for a link, which a command could have put there. */
const pointerUnlessLink = (file: string): string | undefined =>
  realPath(file) === file && statSync(file).isFile() ? realPath(readGitPointer(file)) : undefined

/**
 * The git folder of the linked worktree at `root`. A command can rewrite `.git`, so the folder must lie outside the
 * workspace and point back to it. Resolve it once, before any command runs.
 */
export function linkedGitDir(root: string): string | undefined {
  const dotGit = join(root, '.git')
  const gitDir = pointerUnlessLink(dotGit)
  if (gitDir === undefined || isWithin(gitDir, root) || basename(dirname(gitDir)) !== 'worktrees')
    return undefined
  return pointerUnlessLink(join(gitDir, 'gitdir')) === dotGit ? gitDir : undefined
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
