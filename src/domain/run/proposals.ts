/** A proposal is JSON in a model's reply, which code validates before anything uses it. */
import { z } from 'zod'
import { describeIssues, tryParse } from '../errors.js'
import { isObject, jsonIn } from '../json.js'

/** The result of validating one reply. If `faults` lists problems, `value` is the part that passed. */
export interface Proposed<Value> {
  head: string
  value?: Value
  faults: string[]
}

/** The previous try's reply and problems, which the model is asked to fix. */
export type Repair = Omit<Proposed<never>, 'value'>

/**
 * Bounds for a response schema. Under constrained decoding they make a model stop that would repeat itself until it
 * is cut off. They are not validated, so a server that ignores them costs no repair.
 */
export const boundedText = (maxLength: number) => z.string().meta({ maxLength })
export const boundedList = <Item extends z.ZodType>(item: Item, minItems: number, maxItems: number) =>
  z.array(item).meta({ minItems, maxItems })

/** A model that is stuck can repeat an object until it is cut off. */
const MAX_CANDIDATES = 1000
/** An escaped quotation mark starts no string, or an unclosed one would be searched from each. */
const STRING_OR_BRACE = /(?<!\\)"[^"\\\n]*(?:\\.[^"\\\n]*)*"|[{}]/g

/** The JSON objects in a reply, last first, found by their braces. Braces in prose give none. */
function objectsIn(text: string): unknown[] {
  const spans: string[] = []
  let [depth, start] = [0, 0]
  for (const { 0: token, index } of text.matchAll(STRING_OR_BRACE)) {
    if (token === '{' && depth++ === 0) start = index
    if (token === '}' && depth > 0 && --depth === 0) spans.push(text.slice(start, index + 1))
  }
  return spans.slice(-MAX_CANDIDATES).map(jsonIn).filter(isObject).reverse()
}

/** Reads the last object that fits, through any prose, code fence or reasoning tags around it. */
export function readProposal<Value>(
  reply: string,
  schema: z.ZodType<Value>,
): { value?: Value; faults: string[] } {
  const answer = reply.replace(/^\s*<(think|thinking|reasoning)>[\s\S]*?<\/\1>/i, '')
  const candidates = objectsIn(answer).map((object) => tryParse(schema, object))
  if (!candidates.every((each) => each !== undefined))
    return { faults: ['A list in the reply is far too long. Give less.'] }
  const best = candidates.find(({ success }) => success) ?? candidates[0]
  if (!best)
    return {
      faults: ['The reply held no complete JSON object. Reply with one JSON object and nothing else.'],
    }
  return best.success ? { value: best.data, faults: [] } : { faults: [describeIssues(best.error)] }
}
