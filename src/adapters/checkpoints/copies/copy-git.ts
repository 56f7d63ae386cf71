/**
 * Gives a working copy a git repository of its own, which borrows the user's history and can write nothing to it.
 * An agent may change that repository, so it is replaced as a whole and never read.
 */
import { copyFileSync, existsSync, mkdirSync, renameSync, statSync, utimesSync, writeFileSync } from 'node:fs'
import { readlink, rename, rm, symlink } from 'node:fs/promises'
import { dirname, join, relative } from 'node:path'
import type { WorkspaceRef } from '../../../domain/run/input.js'
import { readIfPresent, unlessMissing } from '../../fs/atomic.js'
import { isWithin } from '../../fs/paths.js'
import { lineOf } from '../git.js'
import { ALWAYS_IGNORED } from '../ignore-rules.js'
import { writeLooseCommit } from '../loose-commit.js'
import { joinRecords, splitRecords, toBytePath } from '../names.js'
import { ATTRIBUTES, recordsOf, type Repository } from '../repository.js'
import { historyOf, type UserHistory } from '../user-git.js'

/** A working copy. In a monorepo `path` lies within `top`, among links to the other packages. */
export interface CopyPlace {
  top: string
  path: string
}

const BASE_MESSAGE = 'The workspace before this change, with its uncommitted work'

const objectsLink = ({ folder }: Pick<Repository, 'folder'>): string => join(folder, 'user-objects')

export function workspaceAt(
  repository: Pick<Repository, 'root' | 'folder' | 'gitDir'>,
  path: string,
  mounted: boolean,
): WorkspaceRef {
  const gitDir = join(recordsOf(repository, path), 'git')
  const objects = [join(repository.gitDir, 'objects'), objectsLink(repository)]
  return { root: path, scratch: false, copy: { of: repository.root, mounted, gitDir, objects } }
}

async function linkObjects(
  repository: Repository,
  { gitDir }: UserHistory,
  scratch: string,
): Promise<string> {
  const [link, objects] = [objectsLink(repository), join(gitDir, 'objects')]
  if ((await unlessMissing(readlink(link))) !== objects) {
    await symlink(objects, join(scratch, 'link'))
    await rename(join(scratch, 'link'), link)
  }
  return link
}

/** Ignore rules that hide the links around a package. */
const allBut = (steps: string[]): string[] =>
  steps.flatMap((_, depth) => [
    `/${[...steps.slice(0, depth), '*'].join('/')}`,
    `!/${steps.slice(0, depth + 1).join('/')}`,
  ])

/** Keeps the index's time, by which git notices edits made in the same second. */
function copyIndex(source: string, target: string): void {
  const { atime, mtimeMs } = statSync(source)
  copyFileSync(source, target)
  utimesSync(target, atime, Math.floor(mtimeMs / 1000))
}

interface CopyGit {
  base: string
  mounted: boolean
  atUsersHead?: boolean
  /** The index that the copy's files were checked out with. It saves git from reading each of them again. */
  checkout?: { tree: string; index: string }
}

/** HEAD holds `base`, so that `git diff` shows what changed since. With `atUsersHead` it is the user's, if they have one. */
export async function writeCopyGit(
  repository: Repository,
  { top, path }: CopyPlace,
  { base, mounted, atUsersHead, checkout }: CopyGit,
  scratch: string,
): Promise<void> {
  const history = await historyOf(repository.root, repository.env)
  const prefix = history ? relative(top, path) : ''
  const tempGitDir = join(scratch, 'git')
  const fromUser = async (name: string) =>
    (history && (await readIfPresent(join(history.gitDir, name)))) ?? ''
  const ref = history?.branch ?? 'refs/heads/main'
  const alternates = [
    join(repository.gitDir, 'objects'),
    ...(history ? [await linkObjects(repository, history, scratch)] : []),
  ]
  const workTree = prefix && `  worktree = ${JSON.stringify(mounted ? repository.top : top)}\n`
  const files = {
    HEAD: `ref: ${ref}\n`,
    config: `[core]\n  repositoryFormatVersion = 0\n${workTree}[gc]\n  auto = 0\n`,
    'packed-refs': history?.refs,
    shallow: await fromUser('shallow'),
    // The read-only shell takes a git folder outside the workspace only if it points back.
    gitdir: prefix ? '' : join(path, '.git'),
    'info/attributes': ATTRIBUTES,
    'info/exclude': [
      await fromUser('info/exclude'),
      ...ALWAYS_IGNORED,
      ...allBut(prefix.split('/').filter(Boolean)),
    ].join('\n'),
    'objects/info/alternates': `${alternates.join('\n')}\n`,
  }
  const write = (name: string, text: string) => {
    mkdirSync(dirname(join(tempGitDir, name)), { recursive: true })
    writeFileSync(join(tempGitDir, name), text)
  }
  mkdirSync(join(tempGitDir, 'refs'), { recursive: true })
  for (const [name, text] of Object.entries(files)) if (text) write(name, text)

  const git = (args: string[], input?: string) =>
    repository.git(args, { cwd: scratch, input, env: { GIT_DIR: tempGitDir, GIT_WORK_TREE: scratch } })
  const isAtHead = history && (atUsersHead === true || (!prefix && history.tree === base))
  const indexed = history && (prefix || isAtHead) ? history.tree : base
  if (indexed === checkout?.tree) copyIndex(checkout.index, join(tempGitDir, 'index'))
  else await git(['read-tree', indexed])
  if (prefix) {
    const names = splitRecords((await git(['ls-files', '-z'])).output)
    const update = (flag: string, inside: boolean) =>
      git(
        ['update-index', flag, '-z', '--stdin'],
        joinRecords(names.filter((name) => isWithin(name, toBytePath(prefix)) === inside)),
      )
    if (!isAtHead)
      await update('--force-remove', true).then(() => git(['read-tree', `--prefix=${prefix}/`, base]))
    await update('--skip-worktree', false)
  }
  const tree = prefix ? lineOf(await git(['write-tree'])) : base
  const commit =
    history && (isAtHead || history.tree === tree)
      ? history.head
      : writeLooseCommit(join(tempGitDir, 'objects'), { tree, parent: history?.head, message: BASE_MESSAGE })
  write(ref, `${commit}\n`)

  const gitDir = join(recordsOf(repository, path), 'git')
  if (existsSync(gitDir)) renameSync(gitDir, join(scratch, 'old-git'))
  mkdirSync(dirname(gitDir), { recursive: true })
  renameSync(tempGitDir, gitDir)
  await rm(join(path, '.git'), { recursive: true, force: true })
  writeFileSync(join(path, '.git'), `gitdir: ${gitDir}\n`)
}
