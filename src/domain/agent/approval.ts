/** Which calls wait for a person, what that person is shown, and what counts as a yes. */
import type { Answer, Question } from '../run/questions.js'
import { clip } from '../text.js'
import type { ToolCall } from './messages.js'
import { shortName, type BuiltInTool } from './tools/tool.js'

const OPTIONS = ['Approve', 'Deny']
const CLEAR_APPROVAL = /^(approved?|yes|y)[.!]?$/i
const CLEAR_DENIAL = /^(deny|denied|reject|no|n)[.!]?$/i

/** A question holds 4,000 characters, so longer arguments are shown in parts. */
const MAX_PART_CHARS = 3600
const MAX_PARTS = 12

export function matchesTool(pattern: string, tool: string): boolean {
  const wanted = pattern.trim().toLowerCase()
  return [tool, shortName(tool)]
    .map((name) => name.toLowerCase())
    .some((name) => (wanted.endsWith('*') ? name.startsWith(wanted.slice(0, -1)) : name === wanted))
}

/** Reports patterns that match no tool, since a typo would leave the intended tool unguarded. */
export function approvalPatternProblem(
  patterns: string[],
  builtIns: BuiltInTool[],
  customTools: string[],
): string | undefined {
  const known = [...builtIns.map(({ name }) => name), ...customTools]
  const unknown = patterns.filter((pattern) => !known.some((name) => matchesTool(pattern, name)))
  if (unknown.length === 0) return undefined
  return `No tool matches ${unknown.join(', ')}. Give --approve-tools some of: ${known.map(shortName).join(', ')}.`
}

const escaped = (character: string): string =>
  character.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)

/** A multi-line value, such as a file or a script, is shown line by line with a `|` prefix. */
function formatArgument([name, value]: [string, unknown]): string {
  const label = /^\w+$/.test(name) ? name : JSON.stringify(name)
  return typeof value === 'string' && value.includes('\n')
    ? `${label}:\n  | ${value.replaceAll('\n', '\n  | ')}`
    : `${label}: ${JSON.stringify(value, null, 2)}`
}

/** Formats arguments for approval. Invisible and control characters are escaped, so none can hide text. */
export const exactArguments = (input: ToolCall['input']): string =>
  (Object.entries(input).map(formatArgument).join('\n') || '(none)').replace(
    /[^\P{Cc}\n\t]|\p{Cf}/gu,
    escaped,
  )

function inParts(text: string): string[] {
  const parts: string[] = []
  for (let rest = text; rest !== ''; rest = rest.slice(parts.at(-1)?.length))
    parts.push(rest.slice(0, MAX_PART_CHARS).replace(/[\uD800-\uDBFF]$/, ''))
  return parts
}

/** Undefined where the arguments are too long to show. Nobody approves what they cannot see. */
export function approvalQuestions(tool: string, shown: string): Question[] | undefined {
  if (shown.length > MAX_PARTS * MAX_PART_CHARS) return undefined
  return inParts(shown).map((part, index) => ({
    header: 'Approval',
    question: `${index === 0 ? `Run ${shortName(tool)} with these arguments?` : 'The arguments go on:'}\n${part}`,
    options: OPTIONS,
    approves: tool,
  }))
}

export const TOO_LONG_TO_APPROVE =
  'Not run: this tool needs approval, and these arguments are too long to show to a person. Call it in smaller pieces.'

/** The denial message for the model, or undefined if every part was clearly approved. */
export function denialIn(answer: Answer): string | undefined {
  const replies = [answer].flat().map((reply) => reply.trim())
  const objections = replies.filter((reply) => !CLEAR_APPROVAL.test(reply))
  if (replies.length > 0 && objections.length === 0) return undefined
  return `Not run: the user did not approve this call. Do not do the same by other means. They said: ${clip(objections.join('\n'), 20_000)}`
}

/** Whether an answer says more than yes or no. */
export const hasReasons = (answer: Answer): boolean =>
  [answer].flat().some((reply) => !CLEAR_APPROVAL.test(reply.trim()) && !CLEAR_DENIAL.test(reply.trim()))
