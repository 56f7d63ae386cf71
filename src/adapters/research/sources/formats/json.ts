import { messageOf } from '../../../../domain/errors.js'
import { Unusable, type Content } from '../document.js'
import { lineCounter, Prose, squeeze } from './prose.js'

/** Each pattern takes strings first, so that nothing inside one is mistaken for syntax. */
const besideStrings = (rest: RegExp) => new RegExp(String.raw`("[^"\\]*(?:\\.[^"\\]*)*"?)` + rest.source, 'g')
const TOKEN = besideStrings(/(\s*:)?|[{}[\]]|[^\s,{}[\]"]+/)
const COMMENT = besideStrings(/|\/\/.*|\/\*[^]*?(?:\*\/|$)/)
const LAXITY = besideStrings(/|,(?=\s*[}\]])|(NaN|-?Infinity)/)
const MAX_RECORD_CHARS = 600
const MAX_LABEL_LENGTH = 4
const DEEPEST = 200

/** Comments, trailing commas and Python's NaN are common enough to read. Lines keep their numbers. */
const tidy = (text: string): string =>
  text
    .replace(COMMENT, (found, quoted?: string) => quoted ?? found.replace(/./g, ''))
    .replace(LAXITY, (_, quoted?: string, notFinite?: string) => quoted ?? (notFinite ? 'null' : ''))

function check(text: string): void {
  try {
    JSON.parse(text)
  } catch (error) {
    try {
      for (const line of text.split('\n')) if (line.trim()) JSON.parse(line)
    } catch {
      throw new Unusable('failed', `It is not valid JSON: ${messageOf(error)}`)
    }
  }
}

/**
 * JSON or JSON Lines, each record as `key: value` pairs. It walks the tokens, since parsed values have no
 * lines, and their numbers are rounded.
 */
export function readJson(source: string, unit: Content['unit']): Content {
  const text = tidy(source)
  check(text)
  const prose = new Prose(unit)
  const lineAt = lineCounter(text)
  /** For each open object its current key, and for each open array undefined. */
  const path: (string | undefined)[] = []
  let lastLabel: string | undefined
  for (const { 0: token, 1: quoted, 2: colon, index } of text.matchAll(TOKEN)) {
    const value = quoted ? squeeze(JSON.parse(quoted) as string).toWellFormed() : token
    if (colon) {
      path[path.length - 1] = value
    } else if (token === '{' || token === '[') {
      if (path.at(-1) === undefined) prose.join('paragraph')
      path.push(token === '{' ? '' : undefined)
      if (path.length > DEEPEST) throw new Unusable('skipped', `Its values nest more than ${DEEPEST} deep.`)
    } else if (token === '}' || token === ']') {
      path.pop()
      if (path.at(-1) === undefined) prose.join('paragraph')
    } else if (value !== '' && token !== 'null') {
      if (prose.paragraphLength + value.length > MAX_RECORD_CHARS) prose.join('paragraph')
      const label = labelOf(path)
      const goesOn = prose.paragraphLength > 0
      const sameList = goesOn && label === lastLabel
      if (goesOn) prose.append(sameList ? ',' : ';')
      prose.join('space').add(sameList || !label ? value : `${label}: ${value}`, lineAt(index))
      lastLabel = label
    }
  }
  return prose.content()
}

/** The keys that lead to a value from its record, which is the nearest object in a list. */
function labelOf(path: (string | undefined)[]): string {
  const keys = path.slice(0, path.findLastIndex((key) => key !== undefined) + 1)
  return keys
    .slice(keys.lastIndexOf(undefined) + 1)
    .slice(-MAX_LABEL_LENGTH)
    .join('.')
}
