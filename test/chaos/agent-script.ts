// A test double: agents whose next reply follows from the conversation alone, so a repeated request gets the same one.
import { OUTCOME_UNKNOWN } from '../../src/domain/agent/prompts.js'
import type { Reply, Seen } from '../support/scripted-model/index.js'
import type { Call } from '../support/scripted-model/wire.js'

/** `key` names a step of the script. It is the same in every run. */
export interface Turn {
  key: string
  reply: Reply | Promise<Reply>
  /** The step that a follow-up comes before. It is an extra turn, which looks into calls whose outcome is unknown. */
  before?: string
}

export type Steps = (string | Call[] | ((request: Seen) => Reply | Promise<Reply>))[]

const FOLLOW_UP = 'I will check what that did.'

const followUps = new Map<string, Call>()

function withFollowUp(call: Call, followUp: Call): Call {
  followUps.set(JSON.stringify(call), followUp)
  return call
}

export const shell = (command: string): Call => ({ name: '__shell__', input: { command } })

/** Each start adds a line to NAME.log. `work` must be safe to repeat. */
export function command(name: string, work = 'true'): Call {
  const text = `echo ${name} >> ${name}.log; sleep 0.1; ${work}; echo did ${name}`
  return withFollowUp(shell(text), shell(`test -s ${name}.log || ${text}`))
}

/** A process that would run for ever. Its start is logged as a command's is. */
export function background(name: string): Call {
  const log = `echo ${name} >> ${name}.log`
  return withFollowUp(
    { name: '__shell__', input: { command: `${log}; sleep 9999 & wait`, background: true } },
    shell(`test -s ${name}.log || ${log}`),
  )
}

export const write = (path: string, content: string): Call => ({
  name: '__write__',
  input: { path, content },
})

/** Made twice, it would add its text twice. */
export const insert = (path: string, after: string, text: string): Call =>
  withFollowUp(
    { name: '__edit__', input: { path, oldText: after, newText: `${after} ${text}` } },
    shell(`grep -q ${text} ${path} || echo "$(sed 's/${after}/& ${text}/' ${path})" > ${path}`),
  )

export const ask = (question: string): Call => ({
  name: '__ask_user__',
  input: { questions: [{ question }] },
})

export const delegate = (agent: string, prompt: string): Call => ({
  name: '__sub_agent__',
  input: { agent, prompt },
})

export const openingOf = ({ messages }: Seen): string => messages[0]?.text ?? ''

/** What the model has been told since its last reply. */
export const heardIn = ({ messages }: Seen): string[] =>
  messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1).map(({ text }) => text)

/** A reply with calls gives its number, since a compaction drops the replies before it. */
export const numbered = (number: number, calls: Call[]) => ({ text: `Step ${number}.`, calls })

const stepsIn = (replies: Seen['messages']): number =>
  replies
    .filter(({ text }) => text !== FOLLOW_UP)
    .reduce((done, { text }) => Number(/^Step (\d+)\.$/.exec(text)?.[1] ?? done + 1), 0)

/** The step that is due, as a careful model would take it: an unknown outcome is checked first. */
export function turnOf(agent: string, steps: Steps, request: Seen): Turn {
  const replies = request.messages.filter(({ role }) => role === 'assistant')
  const done = stepsIn(replies)
  const checks = replies.length - 1 - replies.findLastIndex(({ text }) => text !== FOLLOW_UP)
  const step = `${agent} ${done + 1}`
  const heard = heardIn(request)
  const unknown = (replies.at(-1)?.calls ?? []).filter((_, index) => heard[index]?.includes(OUTCOME_UNKNOWN))
  if (unknown.length > 0) {
    const calls = unknown.map((call) => followUps.get(JSON.stringify(call)) ?? call)
    return { key: `${step}, check ${checks + 1}`, reply: { text: FOLLOW_UP, calls }, before: step }
  }
  const due = steps[done] ?? { status: 400, errorMessage: `The script has no step ${step}` }
  const reply = typeof due === 'function' ? due(request) : Array.isArray(due) ? numbered(done + 1, due) : due
  return { key: step, reply }
}

export const followsCheck = ({ messages }: Seen): boolean =>
  messages.findLast(({ role }) => role === 'assistant')?.text === FOLLOW_UP
