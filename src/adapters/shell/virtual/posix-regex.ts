// An escape, a bracket expression, or one character.
const TOKEN = /\\.|\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|./gsu

/** Unclosed brackets take quadratic time. */
const MAX_PATTERN_CHARS = 10_000

const literal = (character: string) => character.replace(/[\\.+*?()|[\]{}^$]/, '\\$&')

/** Rewrites a basic or extended POSIX pattern for ripgrep; undefined where it has no sure equivalent. */
export function fromPosixRegex(pattern: string, extended: boolean): string | undefined {
  if (pattern.length > MAX_PATTERN_CHARS) return undefined
  // The two dialects differ in which spelling of these is the operator.
  const tokens = (pattern.match(TOKEN) ?? []).map((token) => {
    if (extended || !/^\\?[(){}|+?]$/.test(token)) return token
    return token.length === 1 ? `\\${token}` : token.slice(1)
  })

  let rewritten = ''
  for (const [index, token] of tokens.entries()) {
    const before = tokens[index - 1] ?? '('
    const startsBranch = before === '(' || before === '|'
    const endsBranch = [')', '|'].includes(tokens[index + 1] ?? ')')
    if (/^[*+?{]$/.test(token) && (startsBranch || /^[*+?}^]$/.test(before))) return undefined
    if (/^\\(\d|[`']|$)/.test(token) || token === '[') return undefined

    if (token.startsWith('[')) {
      if (/\[[.=]|--/.test(token)) return undefined
      // In POSIX brackets a backslash is itself, and sets neither nest nor intersect.
      rewritten += `[${token.slice(1).replace(/\[:\w+:\]|[\\[&~]/g, (part) => (part.length > 1 ? part : `\\${part}`))}`
    } else if (/^\\[^wWsSbB<>]/u.test(token)) rewritten += literal(token.slice(1))
    else if (!extended && token === '^' && !startsBranch) rewritten += '\\^'
    else if (!extended && token === '$' && !endsBranch) rewritten += '\\$'
    else rewritten += token
  }
  return rewritten
}
