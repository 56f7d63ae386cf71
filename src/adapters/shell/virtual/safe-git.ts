/** What it takes to run git outside the sandbox, in a repository whose settings anyone may have written. */
import { existsSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { realPath } from '../../fs/follow-links.js'
import { isWithin, readGitPointer } from '../../fs/paths.js'

export interface Repository {
  workTree: string
  gitDir: string
}

// Overrides every setting that could make a read-only command run a program or use a file elsewhere.
const SAFE_SETTINGS = {
  'core.fsmonitor': '',
  'core.hooksPath': '/dev/null',
  'core.splitIndex': 'false',
  'diff.orderFile': '/dev/null',
  'gpg.program': '/dev/null',
  'gpg.ssh.program': '/dev/null',
  'gpg.x509.program': '/dev/null',
  'log.showSignature': 'false',
  'mailmap.file': '/dev/null',
  'status.submoduleSummary': 'false',
}

export const LIST_SETTINGS = ['config', '--list', '--name-only', '-z']

export const readOnlyEnv = ({ workTree, gitDir }: Repository, home: string | undefined) => ({
  ...(home && { HOME: home }),
  GIT_DIR: gitDir,
  GIT_WORK_TREE: workTree,
  GIT_OPTIONAL_LOCKS: '0',
  // A partial clone would fetch what it lacks.
  GIT_ALLOW_PROTOCOL: '',
  GIT_NO_LAZY_FETCH: '1',
})

/**
 * The flags and variables that make a repository's settings harmless, given the output of `LIST_SETTINGS`.
 * Undefined if a filter's name is not UTF-8: it cannot be passed on, and so cannot be overridden.
 */
export function safeOverrides(names: string): { flags: string[]; env: Record<string, string> } | undefined {
  const filters = names.split('\0').filter((name) => name.startsWith('filter.'))
  if (filters.some((name) => name.includes('\uFFFD'))) return undefined
  const settings = { ...SAFE_SETTINGS, ...Object.fromEntries(filters.map((name) => [name, ''])) }
  return {
    // Unlike -c, this flag takes a filter whose name holds `=`.
    flags: Object.keys(settings).map((key, index) => `--config-env=${key}=SETTING_${index}`),
    env: Object.fromEntries(Object.values(settings).map((value, index) => [`SETTING_${index}`, value])),
  }
}

/** Looks no higher than the workspace, as the history of a wider repository holds files outside it. */
export function findRepository(folder: string, root: string): Repository | undefined {
  if (!isWithin(folder, root)) return undefined
  const dotGit = realPath(join(folder, '.git'))
  if (!dotGit) return folder === root ? undefined : findRepository(dirname(folder), root)
  if (!isWithin(dotGit, root)) return undefined
  const gitDir = statSync(dotGit).isFile() ? realPointer(dotGit) : dotGit
  if (!gitDir) return undefined
  // A linked worktree's git directory is elsewhere, and must point back to the worktree.
  const isOurs = isWithin(gitDir, root) || realPointer(join(gitDir, 'gitdir')) === dotGit
  return isOurs ? { workTree: folder, gitDir } : undefined
}

const realPointer = (file: string): string | undefined =>
  existsSync(file) ? realPath(readGitPointer(file)) : undefined
