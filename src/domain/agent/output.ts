/** Structured output: an agent that has an output schema can end only by calling `__output__`. */
import { z } from 'zod'
import type { Cause } from '../run/memo.js'
import { clip, oneLine } from '../text.js'
import type { Inbox, ToolResult } from './transcript.js'

export const jsonObjectSchema = z.record(z.string(), z.unknown())
export type JsonObject = z.infer<typeof jsonObjectSchema>

export const OUTPUT_TOOL = '__output__'

/** Replies that try to end the run without a valid output, before it parks. */
export const MAX_OUTPUT_TRIES = 4

export const OUTPUT_GUIDANCE = `# Output

A program reads your result. So, whatever is said above, do not end with a plain reply: when you have finished, call ${OUTPUT_TOOL} once, with the result as its arguments.`

export const CALL_OUTPUT = `You have not given your result yet. When you have finished, call ${OUTPUT_TOOL} with the result as its arguments.`

export const wrongOutput = (violations: string[]): string =>
  `Not accepted: wrong arguments for ${OUTPUT_TOOL}. Correct these and call it again: ${clip(violations.join('; '), 20_000)}`

/** The model wrote the output before it saw the results of the reply's other calls, so those must have succeeded. */
export const outputResult = (failedCalls: string[]): ToolResult =>
  failedCalls.length === 0
    ? { text: 'Accepted.', isError: false }
    : {
        text: `Not accepted, since another call of this reply failed (${clip(failedCalls.join('; '), 1000)}). Deal with that, then call ${OUTPUT_TOOL} again.`,
        isError: true,
      }

/** `inbox` holds the pending feedback on the model's last try. */
export function noValidOutput(agent: string, inbox: Inbox): Cause {
  const rejected = inbox.filter((entry) => 'call' in entry).findLast(({ isError }) => isError)
  const last = rejected ? oneLine(rejected.text, 300) : `It did not call ${OUTPUT_TOOL}.`
  return {
    reason: 'bad_output',
    message: `The agent ${agent} gave no valid output in ${MAX_OUTPUT_TRIES} tries. (${last}) Resume to try again, perhaps with another model.`,
  }
}
