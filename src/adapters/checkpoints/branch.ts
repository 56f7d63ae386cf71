/** The checked-out branch of the user's repository, for the `commit` option. */
import { existsSync } from 'node:fs'
import { join, relative } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { WaggleError, type ErrorCode } from '../../domain/errors.js'
import type { Env } from '../secrets.js'
import { type Git, gitWith, lineOf, usersEnv } from './git.js'
import { type BytePath, toBytePath } from './names.js'
import { repositoryRootOf } from './user-git.js'

export interface Branch {
  git: Git
  top: string
  /** The workspace's path from the repository's root, with a trailing slash. */
  prefix: BytePath
  ref: string
  /** Undefined before the first commit. */
  head?: string
}

const UNFINISHED = {
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
}

/** An editor that polls `git status` holds the index for moments at a time. */
const INDEX_WAIT_MS = 10_000

/** Throws if a commit cannot be made. With `expected`, also if another branch than that one is checked out. */
export async function openBranch(root: string, env: Env, expected?: string): Promise<Branch> {
  const refusal = (cause: string, fix: string, code: ErrorCode = 'setup'): WaggleError =>
    new WaggleError(`Cannot commit in ${root}: ${cause}. ${fix}, or leave out \`commit\` (--commit).`, {
      code,
    })
  const top = await repositoryRootOf(root, env)
  if (!top) throw refusal('it is not part of a git repository', 'Run `git init`')
  const git = gitWith({ cwd: top, env: usersEnv(env) })
  const ask = (...args: string[]) => git(args, { mayFail: true })
  const gitDir = lineOf(await git(['rev-parse', '--absolute-git-dir']))
  const lock = join(gitDir, 'index.lock')
  for (const deadline = Date.now() + INDEX_WAIT_MS; existsSync(lock);) {
    await sleep(50)
    if (Date.now() > deadline)
      throw refusal('another git holds its index', `Wait for it, delete ${lock} if none runs`, 'conflict')
  }
  const [ref, head, author, committer] = await Promise.all([
    ask('symbolic-ref', '--quiet', 'HEAD'),
    ask('rev-parse', '--quiet', '--verify', 'HEAD'),
    ask('var', 'GIT_AUTHOR_IDENT'),
    ask('var', 'GIT_COMMITTER_IDENT'),
  ])
  for (const [file, action] of Object.entries(UNFINISHED)) {
    if (existsSync(join(gitDir, file)))
      throw refusal(`a ${action} is under way`, 'Finish or abort it', 'conflict')
  }
  if (!ref.ok) throw refusal('no branch is checked out', 'Run `git switch BRANCH`')
  if (!author.ok || !committer.ok) {
    throw refusal('git does not know who you are', 'Set user.name and user.email with `git config`')
  }
  if (expected !== undefined && lineOf(ref) !== expected) {
    const [was = '', is = ''] = [expected, lineOf(ref)].map((name) => name.replace('refs/heads/', ''))
    throw refusal(
      `the run began on the branch ${was}, and ${is} is checked out now`,
      `Switch back to ${was} and resume`,
      'conflict',
    )
  }
  const prefix = top === root ? '' : `${toBytePath(relative(top, root))}/`
  return { git, top, prefix, ref: lineOf(ref), head: head.ok ? lineOf(head) : undefined }
}

/** The entries of a commit, or else of the index, by path. A conflicted file gets one that equals no other. */
export async function entriesOf({ git }: Branch, commit?: string): Promise<Map<BytePath, string>> {
  const { output } = await git(commit ? ['ls-tree', '-r', '-z', commit] : ['ls-files', '--stage', '-z'])
  const records = output.matchAll(/(\d+) (?:(?:blob|commit) )?(\w+)(?: (\d))?\t([^\0]+)\0/g)
  return new Map(
    [...records].map(([, mode = '', blob = '', stage = '0', name = '']) => [
      name,
      stage === '0' ? `${mode} ${blob}` : 'unmerged',
    ]),
  )
}
