import { statSync } from 'node:fs'
import { isAbsolute } from 'node:path'
import { realPath } from '../../fs/follow-links.js'
import { defineCommand, latin1FromBytes, type Command } from './just-bash.js'
import { findBundledRipgrep, findProgram } from '../programs.js'
import { parseFlags, flagToArgs } from './flags.js'
import { grepAsRipgrep, type Search } from './grep.js'
import type { GuardedFs } from './guarded-fs.js'
import { runNative } from './native.js'
import type { Job } from './threads.js'

const bundledRipgrep = await findBundledRipgrep()

// None of these follows links, runs a program (--pre, -z) or names a file to read (-f, --ignore-file).
const RIPGREP_FLAGS = {
  switches: `-i -s -S -w -x -v -F -P -U -n -N -H -I -l -c -o -q -a -u -b -p -0 -. --ignore-case --case-sensitive
    --smart-case --word-regexp --line-regexp --invert-match --fixed-strings --pcre2 --multiline
    --multiline-dotall --line-number --no-line-number --with-filename --no-filename --files-with-matches
    --files-without-match --count --count-matches --only-matching --quiet --text --binary --hidden
    --no-ignore --no-ignore-vcs --unrestricted --files --heading --no-heading --column --vimgrep --json
    --null --trim --stats --crlf --no-messages --byte-offset --max-columns-preview --type-list --version`,
  valued: `-e -g -t -T -A -B -C -m -M -d -r --regexp --glob --iglob --type --type-not --type-add --context
    --after-context --before-context --max-count --max-columns --max-depth --max-filesize --replace --sort
    --sortr --color`,
}

function ripgrepSearch(args: string[]): Search | undefined {
  const parsed = parseFlags(args, RIPGREP_FLAGS)
  if ('refused' in parsed) return undefined
  const flags = parsed.flags.flatMap(flagToArgs)
  if (
    parsed.flags.some(({ name }) => ['-e', '--regexp', '--files', '--type-list', '--version'].includes(name))
  )
    return { flags, paths: parsed.operands }
  const [pattern, ...paths] = parsed.operands
  return pattern === undefined ? undefined : { flags: [...flags, `--regexp=${pattern}`], paths }
}

const asGrepErrors = (errors: string) =>
  errors.replace(/^rg:/gm, 'grep:').replace(/IO error for operation on .*?: | \(os error \d+\)/g, '')

/** Searches go to ripgrep where that is safe and means the same; the built-in command takes the rest. */
export function searchCommands(fs: GuardedFs, { env, workspace }: Job): Command[] {
  const ripgrep = bundledRipgrep ?? findProgram('rg', env, workspace.root)
  if (!ripgrep) return []

  const command = (name: string, translate: (args: string[]) => Search | undefined) =>
    defineCommand(name, async (args, { cwd, stdin, signal, origCommand }) => {
      if (!origCommand) throw new Error(`just-bash has no ${name}`)
      await fs.savePlan()
      const search = translate(args)
      // Not normalised: to a real program, `link/..` is the parent of the link's target.
      const paths = search?.paths.map((path) => (isAbsolute(path) ? path : `${cwd}/${path}`)) ?? []
      const isFile = (path: string) => realPath(path) !== undefined && !statSync(path).isDirectory()
      if (!search || ![cwd, ...paths].every((path) => fs.shows(path))) return origCommand(args)
      if (search.needsFolders && paths.some(isFile)) return origCommand(args)

      const input = Buffer.from(latin1FromBytes(stdin), 'latin1')
      const result = await runNative({
        argv: [
          ripgrep,
          '--no-config',
          '--no-ignore-messages',
          '--sort=path',
          ...search.flags,
          '--',
          ...search.paths,
        ],
        cwd,
        env: {},
        input: name === 'rg' && input.length > 0 ? input : undefined,
        stop: signal,
      })
      if (name === 'rg') return result
      if (result.stderr.includes('regex parse error')) return origCommand(args)
      // To grep, filters that leave no file are just a search without a match.
      if (result.stderr.includes('No files were searched')) return { stdout: '', stderr: '', exitCode: 1 }
      return { ...result, stderr: asGrepErrors(result.stderr) }
    })

  return [
    command('rg', ripgrepSearch),
    command('grep', grepAsRipgrep),
    command('egrep', (args) => grepAsRipgrep(['-E', ...args])),
    command('fgrep', (args) => grepAsRipgrep(['-F', ...args])),
  ]
}
