/** Reads one `config.json`. It may have comments and trailing commas. */
import { readFile, stat } from 'node:fs/promises'
import {
  getNodeValue,
  parseTree,
  stripComments,
  printParseErrorCode,
  type Node,
  type ParseError,
} from 'jsonc-parser'
import { z } from 'zod'
import { planAndExecuteInputSchema } from '../../domain/agent/input.js'
import { codeOf, describeIssues, messageOf, WaggleError } from '../../domain/errors.js'
import { settingsSchema } from '../../domain/run/settings.js'
import { oneLine, plainText } from '../../domain/text.js'
import { parseModelName } from '../models/providers.js'
import { modelsIn } from '../models/run-models.js'
import { nestsTooDeep, TOO_DEEP } from '../../domain/json.js'

const MAX_BYTES = 100_000

const { check, isolated } = planAndExecuteInputSchema.shape
const fileSchema = settingsSchema.extend({ check, isolated })
export type FileSettings = z.infer<typeof fileSchema>
export type SettingName = keyof FileSettings

export const SETTING_NAMES = fileSchema.keyof().options

/** A key of a file that has no effect. `message` says why, and where it belongs. */
export interface Ignored {
  file: string
  key?: string
  message: string
}

export const ignore = (file: string, key: string, why: string): Ignored => ({
  file,
  key: oneLine(key, 60),
  message: `Ignored "${oneLine(key, 60)}" in ${file}: ${why}`,
})

const invalid = (where: string, problem: string) =>
  new WaggleError(`Invalid config ${where}: ${oneLine(problem, 500).replace(/\.$/, '')}.`)

/** `max-cost`, `max_cost` and `MaxCost` all mean `maxCost`. */
const folded = (key: string): string => key.toLowerCase().replace(/[\s_-]/g, '')

const FIXES: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  CommaExpected: 'add a comma after the value before it',
  ColonExpected: 'add a colon after the key',
  ValueExpected: 'add a value, or remove the extra comma',
  CloseBraceExpected: 'add the closing }',
  CloseBracketExpected: 'add the closing ]',
  EndOfFileExpected: 'put every setting inside one pair of { }',
  UnexpectedEndOfString: 'add the closing double quote',
  UnexpectedEndOfComment: 'close the comment with */',
  InvalidEscapeCharacter: 'write a backslash as \\\\',
  InvalidNumberFormat: 'write a number such as 2.5',
}

async function readText(file: string): Promise<string> {
  try {
    const stats = await stat(file)
    if (!stats.isFile()) throw invalid(file, 'it is not a file. Remove it')
    if (stats.size > MAX_BYTES) throw invalid(file, `it is over ${MAX_BYTES / 1000} kB. Shorten it`)
    const [bytes, { decode }] = await Promise.all([readFile(file), import('../fs/encoding.js')])
    return plainText(decode(bytes).text)
  } catch (error) {
    if (error instanceof WaggleError) throw error
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return ''
    throw invalid(file, `it cannot be read (${String(codeOf(error))}). Make it readable, or remove it`)
  }
}

function parseObject(text: string, place: (offset: number) => string): Node[] {
  const errors: ParseError[] = []
  if (nestsTooDeep(stripComments(text))) throw invalid(place(0), `${TOO_DEEP}. Flatten them`)
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true })
  // The line is not quoted, since someone may have put a key there.
  if (errors[0]) {
    const fix = FIXES[printParseErrorCode(errors[0].error)] ?? 'put keys and texts in plain double quotes'
    throw invalid(place(errors[0].offset), `it is not JSON; ${fix}`)
  }
  if (tree && tree.type !== 'object')
    throw invalid(place(tree.offset), 'it must be an object, such as { "model": "provider:model" }')
  return tree?.children ?? []
}

const whyUnknown = (key: string): string =>
  /key|token$|secret|url|endpoint|header|proxy|^env$|notify/i.test(key)
    ? 'keys, addresses and the notify command come only from the environment.'
    : 'a config file has no such setting. Check its spelling in docs/reference/configuration.md.'

export interface ConfigFile {
  file: string
  settings: FileSettings
  ignored: Ignored[]
}

/** A file that does not exist has no settings. A setting for which `whyNot` gives a reason is left out unchecked. */
export async function readConfigFile(
  file: string,
  whyNot: (name: SettingName) => string | undefined = () => undefined,
): Promise<ConfigFile> {
  const text = await readText(file)
  const place = (offset: number) => `${file}, line ${text.slice(0, offset).split('\n').length}`
  const settings: FileSettings = {}
  const ignored: Ignored[] = []
  for (const { offset, children: [keyNode, valueNode] = [] } of parseObject(text, place)) {
    const key = String(keyNode?.value)
    if (key === '$schema' || !valueNode || valueNode.type === 'null') continue
    const name = SETTING_NAMES.find((each) => folded(each) === folded(key))
    const why = name ? whyNot(name) : whyUnknown(key)
    if (why) ignored.push(ignore(file, key, why))
    if (why || !name) continue
    if (name in settings) throw invalid(place(offset), `"${name}" is set twice. Keep one`)
    const value: unknown = getNodeValue(valueNode)
    const isWord = typeof value === 'string' && (name === 'effort' || name === 'sandbox')
    const { data, error } = fileSchema.safeParse({ [name]: isWord ? value.toLowerCase() : value })
    if (error) throw invalid(place(offset), describeIssues(error))
    try {
      for (const model of modelsIn(data)) parseModelName(model)
    } catch (cause) {
      throw invalid(place(offset), `${name}: ${messageOf(cause)}`)
    }
    Object.assign(settings, data)
  }
  return { file, settings, ignored }
}
