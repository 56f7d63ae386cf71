export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

/** Undefined if `text` is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/** Whatever walks a value by recursion, as `JSON.stringify` and zod do, overflows the stack at a few thousand levels. */
export const MAX_JSON_DEPTH = 200

export const TOO_DEEP = `its values nest more than ${MAX_JSON_DEPTH} deep`

export function nestsTooDeep(text: string): boolean {
  let depth = 0
  let isInString = false
  for (let at = 0; at < text.length && depth <= MAX_JSON_DEPTH; at++) {
    const character = text[at]
    if (isInString && character === '\\') at++
    else if (character === '"') isInString = !isInString
    // A tolerant parser ends an unclosed string with its line.
    else if (character === '\n' || character === '\r') isInString = false
    else if (isInString) continue
    else if (character === '[' || character === '{') depth++
    else if (depth > 0 && (character === ']' || character === '}')) depth--
  }
  return depth > MAX_JSON_DEPTH
}

/** `JSON.parse` for a person's or a model's text. */
export function requireJson(text: string): unknown {
  if (nestsTooDeep(text)) throw new SyntaxError(TOO_DEEP)
  return JSON.parse(text)
}

/** As `requireJson`, but undefined where that throws. */
export const jsonIn = (text: string): unknown => (nestsTooDeep(text) ? undefined : parseJson(text))
