import { cp, mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { realPath } from '../../fs/follow-links.js'
import { isWithin } from '../../fs/paths.js'
import { defineCommand, type Command, type ExecResult } from './just-bash.js'
import { unlessMissing } from '../../fs/atomic.js'
import { findProgram } from '../programs.js'
import { inBubblewrap } from '../real/bubblewrap.js'
import { parseFlags, flagToArgs } from './flags.js'
import { inLongForm, splitSubcommand, SUBCOMMANDS } from './git-flags.js'
import { withoutCredentials } from './git-secrets.js'
import type { GuardedFs } from './guarded-fs.js'
import { runNative } from './native.js'
import { findRepository, LIST_SETTINGS, readOnlyEnv, safeOverrides, type Repository } from './safe-git.js'
import type { Job } from './threads.js'

const failure = (message: string, exitCode: number) => ({ stdout: '', stderr: `${message}\n`, exitCode })

export function gitCommand(fs: GuardedFs, job: Job): Command {
  const { root } = job.workspace
  const refuse = (what: string) => failure(fs.refuse(what).message, 1)

  return defineCommand('git', async (given, context) => {
    const args = given.filter((arg) => arg !== '--no-pager')
    const cwd = realPath(resolve(context.cwd, args[0] === '-C' ? (args.splice(0, 2)[1] ?? '') : ''))
    const { name, rest } = splitSubcommand(args)
    const subcommand = SUBCOMMANDS.get(name)
    if (!subcommand) return refuse(`git ${name} is not offered, only ${[...SUBCOMMANDS.keys()].join(', ')}`)
    const parsed = parseFlags(rest.map(subcommand.inLongForm ?? inLongForm), subcommand)
    if ('refused' in parsed) return refuse(`git ${name} ${parsed.refused} is not offered`)
    const { flags, operands, separator } = parsed
    const change = subcommand.changes?.(parsed)
    if (change) return refuse(`cannot ${change}`)

    const repository = cwd === undefined ? undefined : findRepository(cwd, root)
    if (!cwd || !repository) return failure('fatal: not a git repository within the workspace', 128)
    // Given a path outside the tree, diff compares plain files; blame reads through a linked folder.
    const outside = operands.find((operand) => {
      const path = resolve(cwd, operand)
      return !isWithin(path, repository.workTree) || (name === 'blame' && !fs.shows(path))
    })
    if (outside !== undefined && !subcommand.takesText)
      return refuse(`cannot read ${outside}, which is outside the repository`)

    const git = findProgram('git', job.env, root)
    if (!git) return failure('bash: git: command not found', 127)
    await fs.savePlan()
    const run = (argv: string[]) => runReadOnly(git, argv, { ...repository, cwd, job, stop: context.signal })
    if (name === 'grep') {
      const linked = await trackedThroughLink(run, repository, fs)
      if (linked !== undefined) return refuse(`git grep would read ${linked} through a link, so use rg`)
    }
    const targets = separator === undefined ? operands : operands.toSpliced(separator, 0, '--')
    // With no revision and no terminal, shortlog would read a log from its input.
    if (name === 'shortlog' && (separator ?? operands.length) === 0) targets.unshift('HEAD')
    const result = await run([
      ...name.split(' '),
      ...subcommand.always,
      ...flags.flatMap(flagToArgs),
      ...targets,
    ])
    if (!/^(remote|config)/.test(name)) return result
    const isOneValue = name === 'config' && !flags.some((flag) => flag.name === '--get-regexp')
    return { ...result, stdout: withoutCredentials(result.stdout, isOneValue ? operands[0] : undefined) }
  })
}

const namesIn = ({ stdout }: ExecResult): string => Buffer.from(stdout, 'latin1').toString()

/** A tracked file whose folder is now a link out of the workspace. Git counts it as deleted, yet its grep reads it. */
async function trackedThroughLink(
  run: (argv: string[]) => Promise<ExecResult>,
  { workTree }: Repository,
  fs: GuardedFs,
): Promise<string | undefined> {
  const deleted = await run(['diff-files', '--name-only', '-z', '--diff-filter=DU', '--ignore-submodules'])
  return namesIn(deleted)
    .split('\0')
    .find((path) => !fs.shows(dirname(join(workTree, path))) && path !== '')
}

async function runReadOnly(
  git: string,
  args: string[],
  { cwd, job, stop, ...repository }: Repository & { cwd: string; job: Job; stop?: AbortSignal },
): Promise<ExecResult> {
  const temp = await mkdtemp(join(tmpdir(), 'waggle-git-'))
  // `git diff` refreshes the index even without optional locks, so it gets a copy.
  const env = { ...readOnlyEnv(repository, job.env.HOME), TMPDIR: temp, GIT_INDEX_FILE: join(temp, 'index') }
  try {
    await unlessMissing(
      cp(join(repository.gitDir, 'index'), env.GIT_INDEX_FILE, { preserveTimestamps: true }),
    )
    // `git config` runs no program, and would list the overrides as if they were the repository's.
    if (args[0] === 'config') return await runNative({ argv: [git, '--no-pager', ...args], cwd, env, stop })
    const names = await runNative({ argv: [git, ...LIST_SETTINGS], cwd, env, stop })
    if (names.exitCode !== 0) return { ...names, stdout: '' }
    const safe = safeOverrides(namesIn(names))
    if (!safe) return failure('fatal: a filter has a bad name', 128)
    const command = [git, '-C', cwd, '--no-pager', ...safe.flags, ...args]
    // The sandbox shows `temp` as /tmp.
    const argv = job.gitPolicy
      ? inBubblewrap(['GIT_INDEX_FILE=/tmp/index', ...command], { ...job.gitPolicy, temp }, job)
      : command
    return await runNative({ argv, cwd, env: { ...env, ...safe.env }, stop })
  } finally {
    await rm(temp, { recursive: true, force: true })
  }
}
