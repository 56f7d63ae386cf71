/** What an outside agent is told. It has a system prompt of its own, so all of this goes in user messages. */
import { excerpt, oneLine, paragraphs } from '../../text.js'
import { callsOf, textOf, type Message } from '../messages.js'

const MAX_RECAP_CHARS = 40_000

export const OUTSIDE_PROMPT = `You are run by Waggle, for a user who may be away for hours. Nobody answers a question in your reply, so decide what you can, and say what you assumed.
Leave the user's uncommitted work alone, and commit only if asked. You run in a sandbox, and your processes end when you finish.
When you have finished, say what you did, how you checked it, and what is left.`

const INTERRUPTED =
  'You were stopped in the middle of this work, and have been started again. The files are as you left them. ' +
  'A command that was running has ended, perhaps halfway: check what it did before you repeat it. Then go on, and do not redo what is done.'

export const GO_ON = 'You stopped before the work was finished. Go on from there.'

export const afterDenial = (denial: string): string =>
  paragraphs(`About your last call: ${denial}`, 'Go on without it, or say what stops you.')

export const APPROVED_TOO_LATE =
  'Not run yet, since the agent was restarted while the user was asked. They approved it, so exactly the same call is to be made again.'

export const CANNOT_ALLOW = 'Not run: the request for permission had no option that allows the call.'

export const CUT_SHORT =
  'The agent was stopped before it reported the end of this call, so the outcome is unknown. Waggle did not run it again.'

export const NO_RESULT = 'The agent reported no end of this call.'

function asText(message: Message): string {
  if (message.role === 'user') return `[user]\n${message.text}`
  if (message.role === 'tool')
    return `[${message.isError ? 'failed' : 'result'}] ${oneLine(message.text, 300)}`
  const calls = callsOf(message.parts).map(
    ({ name, input }) => `[call] ${name} ${oneLine(JSON.stringify(input), 300)}`,
  )
  const text = textOf(message.parts).trim()
  return [...(text ? [`[agent]\n${text}`] : []), ...calls].join('\n')
}

interface Situation {
  /** The agent's instructions and the conversation so far, if its session may lack them. */
  briefing?: { instructions: string; earlier: Message[] }
  wasInterrupted: boolean
  /** The call that it made last, if it never saw the end of that. */
  lastCall?: { input: unknown; outcome: string }
  messages: string[]
}

export const promptFor = ({ briefing, wasInterrupted, lastCall, messages }: Situation): string =>
  paragraphs(
    briefing?.instructions,
    briefing?.earlier.length
      ? paragraphs(
          '# The conversation so far',
          `<conversation>\n${excerpt(briefing.earlier.map(asText).join('\n'), MAX_RECAP_CHARS)}\n</conversation>`,
        )
      : false,
    briefing && '# Now',
    wasInterrupted && INTERRUPTED,
    lastCall && `Your last call was ${excerpt(JSON.stringify(lastCall.input), 4000)}\n${lastCall.outcome}`,
    ...messages,
  )
