/** The executor that a brief names, in a section or on a line of its own. */
import { COMMAND_PREFIX, OWN_EXECUTOR, PRESET_NAMES } from '../../agent/executor.js'
import { plainText } from '../../text.js'
import { fenced, findSection, linesOf, setSection, WHOLE_FILE } from '../markdown.js'

const LABEL = /^\s*(?:[-*+]\s+)?[*_]*executor[*_]*\s*:[*_]*(.*)$/i
const NO_NAME = /^(\{.*\}|<.*>|\[.*\]|\(?(none|default|any|tbd|todo|n\/a|not specified)\)?\.?|\W*)$/i
const MAX_NAME_WORDS = 2

/** An unknown name is returned too, so that it can be refused. A sentence about some other executor is no name. */
function nameIn(text: string): string | undefined {
  const value = text.trim().replace(/^[-*+]\s+/, '')
  const bare = (/^[*_]*(`+)(.+?)\1/.exec(value)?.[2] ?? value.replace(/^(\*\*?|__?)(.+)\1$/, '$2')).trim()
  if (bare.toLowerCase().startsWith(COMMAND_PREFIX)) return COMMAND_PREFIX + bare.slice(COMMAND_PREFIX.length)
  if (NO_NAME.test(bare)) return undefined
  const words = bare.toLowerCase().match(/[\p{L}\p{N}-]+/gu) ?? []
  const known = [OWN_EXECUTOR, ...PRESET_NAMES]
  const first = known.find((name) => name === words[0])
  const isName =
    words.length <= MAX_NAME_WORDS || PRESET_NAMES.some((name) => words.some((word) => word === name))
  return first ?? (isName ? bare : undefined)
}

/** The section wins over a line. The name is untrusted: it must be one that the user enabled. */
export function executorOf(brief: string): string | undefined {
  const lines = linesOf(plainText(brief), WHOLE_FILE)
  const section = findSection(lines, 'Executor')
  const body = section ? lines.slice(section.from, section.to) : []
  const first = body.find(({ kind, text }) => (kind === 'text' || kind === 'code') && text.trim() !== '')
  const labelled = lines.flatMap(({ kind, text, heading }) =>
    kind === 'text' || kind === 'heading' ? (LABEL.exec(heading?.title ?? text)?.[1] ?? []) : [],
  )
  return [first?.text.replace(LABEL, '$1') ?? '', ...labelled].map(nameIn).find((name) => name !== undefined)
}

/** With no `name`, the brief stays as it is. */
export const withExecutor = (brief: string, name: string | undefined): string =>
  name === undefined || executorOf(brief) === name
    ? brief
    : setSection(brief, 'Executor', name.startsWith(COMMAND_PREFIX) ? fenced(name) : name)
