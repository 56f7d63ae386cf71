/** Finds, in a patch, the changes that make a passing check prove less. */
import { count, oneLine } from '../text.js'

export const TEST_FILE =
  /(^|\/)(tests?|specs?|__tests__|e2e)\/|(^|[/._-])(tests?|specs?|conftest)([._-][^/]*)?\.\w+$|[a-z]Tests?\.\w+$/
const TEST_CONFIG =
  /(^|\/)(package\.json|pyproject\.toml|setup\.cfg|(pytest|tox)\.ini|(jest|vitest)\.config\.\w+|\.mocharc\.\w+|Makefile)$/
const SCRIPT = /\.(sh|bash)$|(^|\/)[^./]+$|(^|[/._-])(check|verify)[^/]*$/

const ASSERTION =
  /\b(assert\w*|expect|should|raises|require\.[A-Z]\w*|t\.(is|not|true|false|deepEqual|equal|throws|ok|Error|Fatal)\w*)\b|^\s*((async )?def test|func Test|(it|test)[.(]|#\[test]|@Test|throw |raise )/
const SKIP =
  /\b(it|test|describe|t)\.(skip|only|todo|Skip)\w*\b|\bx(it|test|describe)\(|\b(pytest\.(mark\.)?|unittest\.)(skip|xfail)|\bskip: *true|#\[ignore|@(Disabled|Ignore)\b|\bcollect_ignore/
const OVERRIDE =
  /\b(process\.exit|sys\.exit|os\._exit)\(0\)|\b(exitstatus|exitCode) *= *0|\bpytest_(collection_modifyitems|runtest_makereport|ignore_collect)\b/
const EXCLUSION = /--(ignore|deselect)\b|testPathIgnorePatterns|passWithNoTests/
const TEST_SCRIPT = /^\s*"test[\w:-]*"\s*:|^\s*testpaths\b/

const MAX_NAMED = 5

interface FilePatch {
  path: string
  isDeleted: boolean
  isNew: boolean
  removed: string[]
  added: string[]
}

function filesIn(patch: string): FilePatch[] {
  return patch
    .split(/^diff --git /m)
    .slice(1)
    .map((text) => {
      const [header = '', ...hunks] = text.split(/^@@.*$/m)
      const lines = hunks.join('').split('\n')
      const marked = (sign: string) =>
        lines.filter((line) => line.startsWith(sign)).map((line) => line.slice(1))
      return {
        path: /^"?a\/(.+?)"? "?b\/\1"?$/m.exec(header)?.[1] ?? '',
        isDeleted: /^deleted file/m.test(header),
        isNew: /^new file/m.test(header),
        removed: marked('-'),
        added: marked('+'),
      }
    })
}

/** The form in which a line that was only moved or reformatted is the same. */
const normalized = (line: string): string => line.replace(/[\s;,]/g, '').replaceAll('"', "'")
const isCode = (line: string): boolean => !/^\s*(#(?!\[)|\/\/|$)/.test(line)

/** One phrase for each file, such as `deleted tests/test_sum.py`. `commands` are the checks that passed. */
export function weakenedTests(patch: string, commands: string[]): string[] {
  const files = filesIn(patch)
  const kept = new Set(files.flatMap(({ added }) => added.filter(isCode).map(normalized)))
  const named = new Set(
    commands.flatMap((command) => command.split(/[\s;&|()'"]+/)).map((word) => word.replace(/^\.\//, '')),
  )

  function describe({ path, isDeleted, isNew, removed, added }: FilePatch): string | undefined {
    const lost = removed.filter((line) => isCode(line) && !kept.has(normalized(line)))
    const gained = (pattern: RegExp) =>
      added.filter((line) => pattern.test(line)).length > removed.filter((line) => pattern.test(line)).length
    if (TEST_CONFIG.test(path)) {
      const isChanged = lost.some((line) => TEST_SCRIPT.test(line)) || gained(EXCLUSION)
      return isChanged ? `changed which tests ${path} runs` : undefined
    }
    const isTest = TEST_FILE.test(path)
    const isRun = named.has(path) && (isTest || SCRIPT.test(path))
    if (!isTest && !isRun) return undefined
    if (isDeleted) return lost.length > 0 ? `deleted ${path}` : undefined
    const assertions = lost.filter((line) => ASSERTION.test(line)).length
    if (assertions > 0) return `removed or changed ${count(assertions, 'test line')} in ${path}`
    if (gained(SKIP)) return `added a skip to ${path}`
    if (gained(OVERRIDE)) return `added a way to override the result to ${path}`
    const isCut = isRun
      ? lost.length > 0 || (!isNew && gained(/^\s*exit 0/))
      : lost.length > 0 && !added.some(isCode)
    return isCut ? `removed or changed lines of ${path}` : undefined
  }

  const found = files.flatMap((file) => describe(file) ?? []).map((phrase) => oneLine(phrase, 200))
  const more = found.length - MAX_NAMED
  return more > 0 ? [...found.slice(0, MAX_NAMED), `did the like in ${count(more, 'more file')}`] : found
}

export function remarksOnTests(patch: string, commands: string[]): string[] {
  const weakened = commands.length > 0 ? weakenedTests(patch, commands) : []
  return weakened.length > 0 ? [`Its tests may have been weakened: it ${weakened.join('; ')}.`] : []
}
