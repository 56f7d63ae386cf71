/** Finds a line such as `// ... rest unchanged`, which a model wrote in place of text that it meant to keep. */
import { linesOf } from './lines.js'

const MAX_LINE_CHARS = 160

const COMMENT = /^(?:\/\/+|#+|\{?\/\*+|\*|<!--|--|;+|%+|[[(<])\s*(.*?)\s*(?:\*+\/\}?|-->|[\])>])?$/
/** A comment after code. A quote before it may open a string. */
const TRAILING_COMMENT = /^[^'"`]+?(?:\/\*|\/\/|\s#|<!--)\s*((?:\.{3}|…).*?)\s*(?:\*\/.*|-->.*)?$/
/** With no space after it, three dots are a spread. */
const LEADING_DOTS = /^(\.{3}\s|…)/
const DOTS = /^(\.{3}|…)|(\.{3}|…)$/
const PROSE_FILE = /\.(md|mdx|markdown|txt|rst|adoc)$/i
/** The end of a shortened list, as a program shows it. */
const COUNTS_MORE = /^and (\d|[{$%])/
const HINT =
  /\b(rest|remainder|remaining|existing|unchanged|unmodified|omitted|as before|same as|the same|previous|original|other \w+s)\b/

const PART =
  '(file|code|content|text|document|class|component|module|function|method|implementation|logic|config(uration)?|setting|script|test|import|line|section|style|route|handler)(s|es)?'
const THE_REST = `((rest|remainder)( of( \\w+){1,3})?|everything else|(all )?(other|remaining|existing|previous|original)( \\w+)? ${PART})`
const KEPT =
  '(unchanged|unmodified|untouched|(the )?same( as (before|above))?|as (before|is|it (is|was))|omitted|(goes )?here)'
/** Whole sentences only: "the rest of the list is unchanged by a sort" is a statement about a program. */
const SAYS_KEPT = new RegExp(
  `^(keep |leave )?(the )?${THE_REST}( (above|below))?[ ,:(-]+((stays?|remains?|is|are|kept|left) )*${KEPT}( for brevity)?\\)?$`,
)
const NAMES_THE_REST = new RegExp(`^(the )?((rest|remainder) of (the |your )?${PART}|(keep )?existing code)$`)
const TERSE = /^(|unchanged|no changes|same as before|omitted for brevity)$/

/** `likely` lines are also written honestly, so they count only where the text has shrunk. */
function rate(line: string, isProse: boolean): 'certain' | 'likely' | undefined {
  if (line.length > MAX_LINE_CHARS) return undefined
  const isBulletOrHeading = line.startsWith('* ') || (isProse && line.startsWith('#'))
  const comment = (COMMENT.exec(line) ?? TRAILING_COMMENT.exec(line))?.[1]
  const body = (comment ?? line).toLowerCase()
  const words = body.replace(/^[\s.…([]+|[\s.…!)\]]+$/g, '')
  const hasDots = (comment === undefined ? LEADING_DOTS : DOTS).test(body)
  const isSpread = /^[[(]\.{3}\S/.test(line) && !/^[[(]\.{3}[\w ]+ [\w .]+[\])]$/.test(line)
  if (isSpread || (isBulletOrHeading && !hasDots) || (comment === undefined && COUNTS_MORE.test(words)))
    return undefined
  const saysKept = SAYS_KEPT.test(words) || NAMES_THE_REST.test(words)
  const isElision = comment !== undefined && !isBulletOrHeading && /^[.…]/.test(body)
  if (hasDots && (saysKept || HINT.test(words))) return saysKept || isElision ? 'certain' : 'likely'
  if (saysKept) return comment === undefined ? 'likely' : 'certain'
  return comment !== undefined && TERSE.test(words) && (words !== '' || hasDots) ? 'likely' : undefined
}

/** Examples in a Markdown code block often leave parts out. */
function outsideFences(lines: string[]): string[] {
  let isInside = false
  return lines.filter((line) => {
    if (/^(```|~~~)/.test(line)) isInside = !isInside
    return !isInside
  })
}

const filledLines = (text: string): string[] =>
  linesOf(text)
    .map((line) => line.trim())
    .filter(Boolean)

/** The placeholder in `after`. A line counts only if it is new, and lines of `before` would be lost. */
export function placeholderIn(before: string, after: string, file = ''): string | undefined {
  const [oldLines, newLines] = [filledLines(before), filledLines(after)]
  const [had, has] = [new Set(oldLines), new Set(newLines)]
  if (oldLines.every((line) => has.has(line))) return undefined
  const hasShrunk = newLines.length <= oldLines.length
  return outsideFences(newLines).find((line) => {
    const rating = had.has(line) ? undefined : rate(line, PROSE_FILE.test(file))
    return rating === 'certain' || (rating === 'likely' && hasShrunk)
  })
}
