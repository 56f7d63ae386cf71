import { messageOf } from '../../../../domain/errors.js'
import { UnusableSource, type Content } from '../document.js'
import { MAX_JSON_DEPTH } from '../../../../domain/json.js'
import { lineCounter, TextBuilder, squeeze } from './text-builder.js'

/** Each pattern takes strings first, so that nothing inside one is mistaken for syntax. */
const outsideStrings = (rest: RegExp) =>
  new RegExp(String.raw`("[^"\\]*(?:\\.[^"\\]*)*"?)` + rest.source, 'g')
const TOKEN = outsideStrings(/(\s*:)?|[{}[\]]|[^\s,{}[\]"]+/)
const COMMENT = outsideStrings(/|\/\/.*|\/\*[^]*?(?:\*\/|$)/)
const NONSTANDARD = outsideStrings(/|,(?=\s*[}\]])|(NaN|-?Infinity)/)
const MAX_RECORD_CHARS = 600
const MAX_LABEL_LENGTH = 4

/** Comments, trailing commas and Python's NaN are common enough to read. Lines keep their numbers. */
function toStrictJson(text: string): string {
  try {
    return text
      .replace(COMMENT, (found, quoted?: string) => quoted ?? found.replace(/./g, ''))
      .replace(NONSTANDARD, (_, quoted?: string, notFinite?: string) => quoted ?? (notFinite ? 'null' : ''))
  } catch {
    // The patterns keep a place on the stack for each escape of a string.
    throw new UnusableSource('skipped', 'One text in it has millions of escapes. Save that as a text file.')
  }
}

function check(text: string): void {
  try {
    JSON.parse(text)
  } catch (error) {
    try {
      for (const line of text.split('\n')) if (line.trim()) JSON.parse(line)
    } catch {
      throw new UnusableSource('failed', `It is not valid JSON: ${messageOf(error)}`)
    }
  }
}

/**
 * JSON or JSON Lines, each record as `key: value` pairs. It walks the tokens, since parsed values have no
 * lines, and their numbers are rounded.
 */
export function readJson(source: string, unit: Content['unit']): Content {
  const text = toStrictJson(source)
  check(text)
  const builder = new TextBuilder(unit)
  const lineAt = lineCounter(text)
  /** For each open object its current key, and for each open array undefined. */
  const path: (string | undefined)[] = []
  let lastLabel: string | undefined
  for (const { 0: token, 1: quoted, 2: colon, index } of text.matchAll(TOKEN)) {
    const value = quoted ? squeeze(JSON.parse(quoted) as string).toWellFormed() : token
    if (colon) {
      path[path.length - 1] = value
    } else if (token === '{' || token === '[') {
      if (path.at(-1) === undefined) builder.join('paragraph')
      path.push(token === '{' ? '' : undefined)
      if (path.length > MAX_JSON_DEPTH)
        throw new UnusableSource('skipped', `Its values nest more than ${MAX_JSON_DEPTH} deep.`)
    } else if (token === '}' || token === ']') {
      path.pop()
      if (path.at(-1) === undefined) builder.join('paragraph')
    } else if (value !== '' && token !== 'null') {
      if (builder.paragraphLength + value.length > MAX_RECORD_CHARS) builder.join('paragraph')
      const label = labelOf(path)
      const continues = builder.paragraphLength > 0
      const sameList = continues && label === lastLabel
      if (continues) builder.append(sameList ? ',' : ';')
      builder.join('space').add(sameList || !label ? value : `${label}: ${value}`, lineAt(index))
      lastLabel = label
    }
  }
  return builder.content()
}

/** The keys that lead to a value from its record, which is the nearest object in a list. */
function labelOf(path: (string | undefined)[]): string {
  const keys = path.slice(0, path.findLastIndex((key) => key !== undefined) + 1)
  return keys
    .slice(keys.lastIndexOf(undefined) + 1)
    .slice(-MAX_LABEL_LENGTH)
    .join('.')
}
