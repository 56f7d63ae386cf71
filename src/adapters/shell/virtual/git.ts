import { existsSync, readFileSync, statSync } from 'node:fs'
import { cp, mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { defineCommand, type Command, type ExecResult } from 'just-bash'
import { unlessMissing } from '../../fs/atomic.js'
import { findProgram, isWithin, realPath } from '../host.js'
import { parseFlags, flagToArgs } from './flags.js'
import { inLongForm, SUBCOMMANDS } from './git-flags.js'
import type { GuardedFs } from './guarded-fs.js'
import { runNative } from './native.js'
import type { Job } from './threads.js'

interface Repository {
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

const failure = (message: string, exitCode: number) => ({ stdout: '', stderr: `${message}\n`, exitCode })

export function gitCommand(fs: GuardedFs, job: Job): Command {
  const { root } = job.workspace
  const refuse = (what: string) => failure(fs.refuse(what).message, 1)

  return defineCommand('git', async (given, context) => {
    const args = given.filter((arg) => arg !== '--no-pager')
    const cwd = realPath(resolve(context.cwd, args[0] === '-C' ? (args.splice(0, 2)[1] ?? '') : ''))
    const [name = '', ...rest] = args
    const subcommand = SUBCOMMANDS.get(name)
    if (!subcommand) return refuse(`git ${name} is not offered, only ${[...SUBCOMMANDS.keys()].join(', ')}`)
    const parsed = parseFlags(rest.map(inLongForm), subcommand)
    if ('refused' in parsed) return refuse(`git ${name} ${parsed.refused} is not offered`)
    const { flags, operands, separator } = parsed
    if (name === 'branch' && operands.length > 0 && !flags.some((flag) => /^(-l|--list)$/.test(flag.name)))
      return refuse('cannot create a branch')

    const repository = cwd === undefined ? undefined : findRepository(cwd, root)
    if (!cwd || !repository) return failure('fatal: not a git repository within the workspace', 128)
    // Given a path outside the tree, diff compares plain files; blame reads through a linked folder.
    const outside = operands.find((operand) => {
      const path = resolve(cwd, operand)
      return !isWithin(repository.workTree, path) || (name === 'blame' && !fs.shows(path))
    })
    if (outside !== undefined) return refuse(`cannot read ${outside}, which is outside the repository`)

    const git = findProgram('git', job.env, root)
    if (!git) return failure('bash: git: command not found', 127)
    await fs.savePlan()
    const targets = separator === undefined ? operands : operands.toSpliced(separator, 0, '--')
    const argv = [name, ...subcommand.always, ...flags.flatMap(flagToArgs), ...targets]
    return runReadOnly(git, argv, { ...repository, cwd, home: job.env.HOME, stop: context.signal })
  })
}

/** Looks no higher than the workspace, as the history of a wider repository holds files outside it. */
function findRepository(folder: string, root: string): Repository | undefined {
  if (!isWithin(root, folder)) return undefined
  const dotGit = realPath(join(folder, '.git'))
  if (!dotGit) return folder === root ? undefined : findRepository(dirname(folder), root)
  if (!isWithin(root, dotGit)) return undefined
  const gitDir = statSync(dotGit).isFile() ? pathNamedIn(dotGit) : dotGit
  if (!gitDir) return undefined
  // A linked worktree's git directory is elsewhere, and must point back to the worktree.
  const isOurs = isWithin(root, gitDir) || pathNamedIn(join(gitDir, 'gitdir')) === dotGit
  return isOurs ? { workTree: folder, gitDir } : undefined
}

function pathNamedIn(file: string): string | undefined {
  if (!existsSync(file)) return undefined
  const named = readFileSync(file, 'utf8').replace(/^gitdir:/, '')
  return realPath(resolve(dirname(file), named.trim()))
}

async function runReadOnly(
  git: string,
  args: string[],
  { workTree, gitDir, cwd, home, stop }: Repository & { cwd: string; home?: string; stop?: AbortSignal },
): Promise<ExecResult> {
  const temp = await mkdtemp(join(tmpdir(), 'waggle-git-'))
  const env = {
    ...(home && { HOME: home }),
    TMPDIR: temp,
    GIT_DIR: gitDir,
    GIT_WORK_TREE: workTree,
    // `git diff` refreshes the index even without optional locks, so it gets a copy.
    GIT_INDEX_FILE: join(temp, 'index'),
    GIT_OPTIONAL_LOCKS: '0',
    // A partial clone would fetch what it lacks.
    GIT_ALLOW_PROTOCOL: '',
    GIT_NO_LAZY_FETCH: '1',
  }
  try {
    await unlessMissing(cp(join(gitDir, 'index'), env.GIT_INDEX_FILE, { preserveTimestamps: true }))
    const names = await runNative({ argv: [git, 'config', '--list', '--name-only', '-z'], cwd, env, stop })
    if (names.exitCode !== 0) return { ...names, stdout: '' }
    const filters = Buffer.from(names.stdout, 'latin1')
      .toString()
      .split('\0')
      .filter((name) => name.startsWith('filter.'))
    // A name that is not UTF-8 cannot be passed on, and so cannot be overridden.
    if (filters.some((name) => name.includes('\uFFFD'))) return failure('fatal: a filter has a bad name', 128)
    const settings = { ...SAFE_SETTINGS, ...Object.fromEntries(filters.map((name) => [name, ''])) }
    // Unlike -c, this flag takes a filter whose name holds `=`.
    const overrides = Object.keys(settings).map((key, index) => `--config-env=${key}=SETTING_${index}`)
    const values = Object.values(settings).map((value, index) => [`SETTING_${index}`, value] as const)
    const argv = [git, '--no-pager', ...overrides, ...args]
    return await runNative({ argv, cwd, env: { ...env, ...Object.fromEntries(values) }, stop })
  } finally {
    await rm(temp, { recursive: true, force: true })
  }
}
