import type { AllowList, Parsed } from './flags.js'

const DIFF = {
  switches: `-p -u -s -w -b -z -M -R -W --patch --no-patch --stat --shortstat --numstat --dirstat --summary
    --compact-summary --raw --name-only --name-status --word-diff --color-words --color --no-color --unified
    --ignore-all-space --ignore-space-change --ignore-blank-lines --find-renames --no-renames --abbrev
    --function-context --minimal --patience --histogram --no-prefix --relative --no-ext-diff --no-textconv`,
  valued: '-U -S -G --diff-filter',
}

const HISTORY = {
  switches: `${DIFF.switches} -i -E -F --oneline --graph --all --branches --tags --remotes --decorate --no-decorate
    --pretty --format --abbrev-commit --reverse --follow --merges --no-merges --first-parent --left-right
    --topo-order --date-order --full-history --all-match --invert-grep --regexp-ignore-case --parents --quiet`,
  valued: `${DIFF.valued} -n -L --max-count --skip --since --after --until --before --author --committer --grep --date`,
}

// A changed submodule would be examined by a second git, under that repository's own settings.
const PLAIN_DIFF = ['--no-ext-diff', '--no-textconv', '--submodule=short', '--ignore-submodules=dirty']

const REF_FILTERS = '--contains --no-contains --merged --no-merged --points-at --sort --format'

export interface Subcommand extends AllowList {
  /** The flags that it always gets. */
  always: string[]
  /** Says what the command would change, if it is a form that writes. */
  changes?: (parsed: Parsed) => string | false
  /** Expands the short flags that getopt's rules would misread. By default, as `git log` has them. */
  inLongForm?: (arg: string, index: number, args: string[]) => string
  /** Its operands are names or patterns, or paths that git itself keeps inside the repository. */
  takesText?: true
}

const plain = (switches: string, valued = ''): Subcommand => ({ switches, valued, always: [] })

const hasFlag = ({ flags }: Parsed, names: RegExp): boolean => flags.some(({ name }) => names.test(name))

/** With a name and none of these flags, `branch` and `tag` create one. */
const createsA = (what: string) => (parsed: Parsed) =>
  parsed.operands.length > 0 &&
  !hasFlag(parsed, /^(-l|-n|--list|--(no-)?(contains|merged)|--points-at)$/) &&
  `create a ${what}`

/** Reading takes at most one operand. A setting's name has a dot, and a word without one may be an action, such as `edit`. */
const changesSettings = (parsed: Parsed) =>
  parsed.operands.some(
    (operand, index) => index > 0 || !(operand.includes('.') || hasFlag(parsed, /^--get/)),
  ) && 'change a setting'

/** Each subcommand that is offered, with the flags that it may be given. */
export const SUBCOMMANDS = new Map(
  Object.entries<Subcommand>({
    log: { ...HISTORY, always: PLAIN_DIFF },
    show: { ...HISTORY, always: PLAIN_DIFF },
    diff: {
      switches: `${DIFF.switches} --cached --staged --merge-base --check --quiet --exit-code`,
      valued: DIFF.valued,
      always: PLAIN_DIFF,
    },
    status: {
      switches: '-s -b -z --short --branch --long --porcelain --ignored --untracked-files --no-renames',
      valued: '',
      always: ['--ignore-submodules=dirty'],
    },
    blame: {
      switches: '-w -s -e -l -f -n -t -p -M -C --porcelain --line-porcelain --show-email --root --abbrev',
      valued: '-L --date --since',
      always: ['--no-textconv', '--no-ignore-revs-file'],
    },
    'ls-files': {
      switches:
        '-c -d -m -o -i -s -z --cached --deleted --modified --others --ignored --stage --exclude-standard --full-name --error-unmatch',
      valued: '',
      always: [],
    },
    'rev-parse': {
      switches:
        '-q --quiet --verify --short --abbrev-ref --symbolic-full-name --show-toplevel --show-prefix --git-dir --is-inside-work-tree',
      valued: '',
      always: [],
    },
    branch: {
      switches: '-a -r -v -l --all --remotes --verbose --list --show-current --no-color',
      valued: REF_FILTERS,
      always: [],
      changes: createsA('branch'),
    },
    tag: {
      switches: '-l -i --list --ignore-case --no-color',
      valued: `-n ${REF_FILTERS}`,
      always: ['--list'],
      changes: createsA('tag'),
      inLongForm: (arg) => (arg === '-n' ? '-n1' : arg),
    },
    grep: {
      switches: `-n -i -w -v -l -L -c -h -H -o -q -a -I -r -z -p -W -E -F -G -P --line-number --column --ignore-case
        --word-regexp --invert-match --files-with-matches --name-only --files-without-match --count --only-matching
        --quiet --text --null --extended-regexp --fixed-strings --basic-regexp --perl-regexp --full-name --heading
        --break --show-function --function-context --cached --untracked --and --or --not --all-match --color --no-color`,
      valued: '-e -A -B -C -m --after-context --before-context --context --max-count --max-depth',
      always: ['--no-textconv', '--no-recurse-submodules'],
      inLongForm: (arg, index, args) => (args[index - 1] === '-e' ? arg : arg.replace(/^-(\d+)$/, '-C$1')),
      takesText: true,
    },
    remote: {
      ...plain('-v --verbose'),
      changes: ({ operands }) => operands.length > 0 && 'change or contact a remote',
    },
    'remote get-url': plain('--push --all'),
    config: {
      ...plain('-l --list --get --get-all --get-regexp --local --name-only --show-scope'),
      // The user's settings lie outside the workspace, and an include can name any file on the machine.
      always: ['--local', '--no-includes'],
      changes: changesSettings,
      inLongForm: (arg, index) => (index === 0 ? arg.replace(/^(get|list)$/, '--$1') : arg),
      takesText: true,
    },
    'stash list': { ...HISTORY, always: PLAIN_DIFF },
    'stash show': { ...DIFF, always: PLAIN_DIFF },
    'reflog show': { ...HISTORY, always: PLAIN_DIFF },
    'worktree list': plain('-v --verbose --porcelain'),
    shortlog: plain(
      '-s -n -e --summary --numbered --email --all --no-merges',
      '--since --until --author --max-count',
    ),
    'rev-list': {
      switches: `${HISTORY.switches} --count`,
      valued: `${HISTORY.valued} --max-parents`,
      always: [],
    },
    describe: plain(
      '--tags --all --always --long --abbrev --contains --exact-match --first-parent',
      '--match --exclude',
    ),
    'merge-base': plain('-a --all --is-ancestor --fork-point --octopus'),
    'name-rev': plain('--name-only --tags --always'),
    'show-ref': plain('-d -s -q --head --heads --tags --verify --hash --abbrev --dereference --quiet'),
    'for-each-ref': plain('', `--count ${REF_FILTERS}`),
    'symbolic-ref': {
      ...plain('-q --quiet --short'),
      changes: ({ operands }) => operands.length > 1 && 'change a ref',
    },
    'ls-tree': plain('-r -d -t -l -z --long --name-only --full-name --full-tree --abbrev'),
    'cat-file': plain('-p -t -s -e'),
    'diff-tree': { ...DIFF, switches: `${DIFF.switches} -r --root --no-commit-id`, always: PLAIN_DIFF },
    'check-ignore': plain('-v -q -n --verbose --quiet --non-matching'),
    'count-objects': plain('-v -H --verbose --human-readable'),
  }),
)

/** The subcommand's name, which may be two words, and the arguments after it. */
export function splitSubcommand([first = '', ...rest]: string[]): { name: string; rest: string[] } {
  const long = `${first} ${rest[0] ?? ''}`
  if (SUBCOMMANDS.has(long)) return { name: long, rest: rest.slice(1) }
  const isShow = first === 'reflog' && !/^(expire|delete|drop|write)$/.test(rest[0] ?? '')
  return { name: isShow ? 'reflog show' : first, rest }
}

/** Expands the short flags that getopt's rules would misread. */
export const inLongForm = (arg: string): string =>
  arg
    .replace(/^-(\d+)$/, '--max-count=$1')
    .replace(/^-u(no|normal|all)$/, '--untracked-files=$1')
    .replace(/^-M(\d+%?)$/, '--find-renames=$1')
