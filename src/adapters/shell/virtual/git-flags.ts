import type { AllowList } from './flags.js'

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

/** Each subcommand that is offered, with the flags that it may be given and those that it always gets. */
export const SUBCOMMANDS = new Map<string, AllowList & { always: string[] }>(
  Object.entries({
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
      valued: '--contains --merged --no-merged --sort --format',
      always: [],
    },
  }),
)

/** Expands the short flags that getopt's rules would misread. */
export const inLongForm = (arg: string): string =>
  arg
    .replace(/^-(\d+)$/, '--max-count=$1')
    .replace(/^-u(no|normal|all)$/, '--untracked-files=$1')
    .replace(/^-M(\d+%?)$/, '--find-renames=$1')
