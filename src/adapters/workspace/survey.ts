/** Looks at a workspace when an agent starts. A follow-up's request waits for this, so it must be quick. */
import { execFile } from 'node:child_process'
import { readdir, stat } from 'node:fs/promises'
import { machine, type } from 'node:os'
import { join, relative } from 'node:path'
import { promisify } from 'node:util'
import { describeFiles, describeGit, type GitState } from '../../domain/agent/environment.js'
import type { Facts } from '../../domain/agent/facts.js'
import type { WorkspaceRef } from '../../domain/run/input.js'
import { repositoryRootOf } from '../checkpoints/user-git.js'
import { unlessMissing } from '../fs/atomic.js'
import type { Env } from '../secrets.js'
import { runningIn } from '../shell/background/registry.js'
import { findProgram } from '../shell/programs.js'
import { findRepository, LIST_SETTINGS, readOnlyEnv, safeOverrides } from '../shell/virtual/safe-git.js'

/** About 20,000 files. `git status` looks at each one, which in a larger repository would delay the request. */
const MAX_INDEX_BYTES = 2_000_000
const GIT_TIMEOUT_MS = 2000

// A changed submodule would be examined by a second git, under that repository's own settings.
const STATUS = [
  ...['status', '--porcelain', '-z', '--no-renames', '--untracked-files=normal', '--ignore-submodules=dirty'],
  ...['--', '.', ':!.hive'],
]

async function gitStateOf({ root, copy }: WorkspaceRef, env: Env): Promise<GitState | undefined> {
  const program = findProgram('git', env, root)
  const top = program && (copy ? root : await repositoryRootOf(root, env))
  const repository = top && findRepository(top, top)
  if (!program || !repository) return undefined
  const git = (args: string[], extraEnv = {}) =>
    promisify(execFile)(program, args, {
      cwd: root,
      env: { ...readOnlyEnv(repository, env.HOME), ...extraEnv },
      timeout: GIT_TIMEOUT_MS,
      killSignal: 'SIGKILL',
    }).then(({ stdout }) => stdout)

  const changedPaths = async () => {
    // A process could add a filter after the settings are listed, and this git runs outside the sandbox.
    if (runningIn(root).length > 0) return undefined
    const index = await unlessMissing(stat(join(repository.gitDir, 'index')))
    const safe = (index?.size ?? 0) <= MAX_INDEX_BYTES && safeOverrides(await git(LIST_SETTINGS))
    if (!safe) return undefined
    const entries = (await git([...safe.flags, ...STATUS], safe.env)).split('\0').filter(Boolean)
    return entries.map((entry) => relative(root, join(top, entry.slice('XY '.length))) || '.')
  }
  const [branch, changed] = await Promise.all([
    git(['branch', '--show-current']),
    changedPaths().catch(() => undefined),
  ])
  return { branch: branch.trim() || undefined, changed }
}

/** Folders come first and dot files last, since a long list is cut. */
async function topLevelNames(root: string): Promise<string[]> {
  const rank = (name: string) => (name.startsWith('.') ? 2 : name.endsWith('/') ? 0 : 1)
  return (await readdir(root, { withFileTypes: true }).catch(() => []))
    .filter(({ name }) => name !== '.git' && name !== '.hive')
    .map((entry) => entry.name + (entry.isDirectory() ? '/' : ''))
    .sort()
    .sort((a, b) => rank(a) - rank(b))
}

/** A failure of git does not stop an agent from starting. */
export async function surveyWorkspace(
  workspace: WorkspaceRef,
  { env, redact }: { env: Env; redact: (text: string) => string },
): Promise<Facts> {
  const files = describeFiles((await topLevelNames(workspace.root)).map(redact))
  if (workspace.scratch) return { files }
  const git = await gitStateOf(workspace, env).then(describeGit, () => 'Git: its state could not be read.')
  return {
    system: `The system is ${type().replace('Darwin', 'macOS')}, on ${machine()}.`,
    git: redact(git),
    files,
  }
}
