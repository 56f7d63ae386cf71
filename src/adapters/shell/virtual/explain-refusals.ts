/**
 * The file system explains each write that it refuses. But a command can fail before it writes, such as on a flag
 * that just-bash lacks, and a model would then try other spellings. So those failures are explained too.
 */
import { defineCommand, type Command } from './just-bash.js'
import { words } from './flags.js'
import type { GuardedFs } from './guarded-fs.js'

/** Commands that exist to change files. */
const WRITERS = words('mv cp rm rmdir ln chmod mkdir mktemp touch tee split')

/** Commands that can change files or run other commands, depending on their arguments. */
const MAY_WRITE = words('xargs find env bash sh timeout time sed awk sort tar gzip gunzip yq')

/** Matches only the command's own error, not that of a command which it ran. */
const isUnsupportedUse = (name: string, stderr: string) =>
  stderr.startsWith(`${name}: `) &&
  /^\w+: (invalid option|unrecognized option|unknown predicate|.* to .-exec|.* is not supported|-\w+: No such file)/.test(
    stderr,
  )

const editsInPlace = (name: string, args: string[]) =>
  name === 'sed' && args.some((arg) => arg.startsWith('-i'))

/** just-bash takes the value of an xargs flag only as a separate argument: `-I {}`, but not `-I{}`. */
function separateXargsValues([first = '', ...rest]: string[]): string[] {
  const [, flag, attached] = /^(-[IdnP])(.*)$/s.exec(first) ?? []
  if (flag !== undefined) return [flag, attached || (rest.shift() ?? ''), ...separateXargsValues(rest)]
  if (first.startsWith('-')) return [first, ...separateXargsValues(rest)]
  return first === '' ? rest : [first, ...rest]
}

/** Replaces the built-in commands above, for an agent that may not write. */
export const explainingCommands = (fs: GuardedFs): Command[] =>
  [...WRITERS, ...MAY_WRITE].map((name) =>
    defineCommand(name, async (args, { origCommand }) => {
      if (!origCommand) throw new Error(`just-bash has no ${name}`)
      const result = await origCommand(name === 'xargs' ? separateXargsValues(args) : args)
      if (result.exitCode === 0 || fs.refusals.size > 0) return result
      if (WRITERS.includes(name) || editsInPlace(name, args)) fs.refuse(`${name} cannot change files`)
      else if (isUnsupportedUse(name, result.stderr)) fs.refuse(`this use of ${name} is not offered`)
      return result
    }),
  )

/** Explains a program that was named by its path, or sought on another PATH, and that the shell cannot run. */
export function explainMissingProgram(fs: GuardedFs, output: string, exitCode: number): void {
  if (exitCode === 0 || fs.refusals.size > 0) return
  const program = /^bash: (\S+): (command not found|No such file|Parse error)/m.exec(output)
  if (program && (exitCode === 127 || program[2] === 'Parse error'))
    fs.refuse(`${program[1] ?? ''} is not offered`)
}
