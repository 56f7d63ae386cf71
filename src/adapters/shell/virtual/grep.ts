import { parseFlags, flagToArgs, words, type Flag } from './flags.js'
import { fromPosixRegex } from './posix-regex.js'

/** Arguments for ripgrep. */
export interface Search {
  flags: string[]
  paths: string[]
  /** grep applies its filters to the files that it is given by name, and ripgrep does not. */
  needsFolders?: boolean
}

const SHORT_NAMES: Record<string, string> = {
  '--recursive': '-r',
  '--extended-regexp': '-E',
  '--fixed-strings': '-F',
  '--perl-regexp': '-P',
  '--regexp': '-e',
  '--count': '-c',
  '--only-matching': '-o',
  '--invert-match': '-v',
}

const SHARED = {
  switches: `-i -n -l -c -v -w -x -o -H -q -a --ignore-case --line-number --files-with-matches --word-regexp
    --line-regexp --with-filename --no-filename --quiet --text --no-messages --null`,
  valued: '-A -B -C -m --after-context --before-context --context --max-count',
}

const GREP_FLAGS = {
  switches: `${SHARED.switches} -r -R -E -F -G -P -I -h -s --color --recursive --extended-regexp --fixed-strings
    --perl-regexp --count --only-matching --invert-match`,
  valued: `${SHARED.valued} -e --regexp --include --exclude --exclude-dir`,
}

/** The ripgrep search that means the same as a recursive grep, if there is one. */
export function grepAsRipgrep(args: string[]): Search | undefined {
  const parsed = parseFlags(args, GREP_FLAGS)
  if ('refused' in parsed) return undefined
  const flags = parsed.flags.map((flag) => ({ ...flag, name: SHORT_NAMES[flag.name] ?? flag.name }))
  const has = (...names: string[]) => flags.some(({ name }) => names.includes(name))
  const paths = [...parsed.operands]
  const given = has('-e') ? valuesOf(flags, '-e') : paths.splice(0, 1)
  const patterns = given
    .flatMap((pattern) => pattern.split('\n'))
    .map((pattern) => (has('-F', '-P') ? pattern : fromPosixRegex(pattern, has('-E'))))
  const globs = globsOf(flags)
  if (!has('-r', '-R') || paths.includes('-') || !globs) return undefined
  if (patterns.length === 0 || !patterns.every((pattern) => pattern !== undefined)) return undefined
  // When two alternatives match, `grep -o` prints the longer and ripgrep prints the first.
  const hasAlternatives = !has('-P') && (patterns.length > 1 || patterns.join().includes('|'))
  if (has('-o') && (hasAlternatives || has('-c', '-v'))) return undefined
  if (has('-c') && has('-l', '--files-with-matches', '-I')) return undefined

  const shared = words(`${SHARED.switches} ${SHARED.valued} -F -P`)
  return {
    flags: [
      ...['--no-ignore', '--hidden', '--encoding=none'],
      ...(has('-I') ? [] : ['--binary']),
      ...(has('-c') ? ['--include-zero'] : []),
      ...(has('-h') ? ['--no-filename'] : []),
      ...(has('-s') ? ['--no-messages'] : []),
      ...flags.filter(({ name }) => shared.includes(name)).flatMap(flagToArgs),
      ...globs.map((glob) => `--glob=${glob}`),
      ...patterns.map((pattern) => `--regexp=${pattern}`),
    ],
    paths,
    needsFolders: has('--include', '--exclude'),
  }
}

const valuesOf = (flags: Flag[], wanted: string) =>
  flags.flatMap(({ name, value = '' }) => (name === wanted ? [value] : []))

function globsOf(flags: Flag[]): string[] | undefined {
  const files = flags.filter(({ name }) => name === '--include' || name === '--exclude')
  const folders = valuesOf(flags, '--exclude-dir').map((glob) => glob.replace(/\/$/, ''))
  const all = [...files.map(({ value = '' }) => value), ...folders]
  if (all.some((glob) => /^$|^[!#]|[/{}]/.test(glob))) return undefined
  return [
    // grep searches the files that match no filter, unless the first filter is --include.
    ...(files[0]?.name === '--exclude' ? ['*'] : []),
    ...files.map(({ name, value = '' }) => (name === '--include' ? value : `!${value}`)),
    ...(files.length > 0 ? ['*/'] : []),
    ...folders.map((glob) => `!${glob}/`),
  ]
}
