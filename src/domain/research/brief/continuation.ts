/** Turns a request for more research into scope items that are flagged for the next pass. */
import { z } from 'zod'
import { boundedList, boundedText } from '../../run/proposals.js'
import { oneLine } from '../../text.js'
import { ITEM_TYPES, BRIEF_LIMITS, type Brief } from './index.js'
import { oneOf } from '../depth-schemas.js'
import { applyChanges, scopeChangesIn, type ScopeChange } from './from-rules.js'

const MAX_CHANGES = 8

export const continuationProposalSchema = z.object({
  changes: boundedList(
    z.object({
      /** An item's id, or "new". */
      scope_item_id: boundedText(100),
      topic: boundedText(200),
      type: oneOf(ITEM_TYPES),
      questions: boundedList(boundedText(400), 1, MAX_CHANGES),
    }),
    1,
    MAX_CHANGES,
  ),
})
export type ContinuationProposal = z.infer<typeof continuationProposalSchema>

function acceptChanges(brief: Brief, { changes }: ContinuationProposal): ScopeChange[] {
  const accepted = changes.flatMap(({ scope_item_id, topic, type, questions: proposed }) => {
    const questions = proposed.map((question) => oneLine(question, BRIEF_LIMITS.characters)).filter(Boolean)
    const [first] = questions
    if (first === undefined) return []
    const item = brief.scope_items.find(({ id }) => id.toLowerCase() === scope_item_id.trim().toLowerCase())
    return [
      {
        id: item?.id,
        topic: oneLine(topic.trim() || first, 200),
        type,
        questions: questions.slice(0, MAX_CHANGES),
      },
    ]
  })
  return accepted.slice(0, MAX_CHANGES)
}

const addsQuestion = (brief: Brief, { id, questions }: ScopeChange) =>
  questions.some(
    (question) => !brief.scope_items.find((item) => item.id === id)?.questions.includes(question),
  )

export function continuationProblems(proposal: ContinuationProposal, brief: Brief): string[] {
  return acceptChanges(brief, proposal).some((change) => addsQuestion(brief, change))
    ? []
    : ['No change has a new question. Turn the request into at least one question that the brief lacks.']
}

/**
 * Clears the previous continuation's flags and flags at least one item. Falls back to rules if the proposal
 * adds no question.
 */
export function continueBrief(brief: Brief, context: string, proposal?: ContinuationProposal): Brief {
  const scope_items = brief.scope_items.map(
    ({ updated_in_continuation, added_in_continuation, continuation_reason, ...item }) => item,
  )
  const proposed = proposal
    ? acceptChanges(brief, proposal).filter((change) => addsQuestion(brief, change))
    : []
  return applyChanges(
    { ...brief, scope_items, is_continuation: true },
    proposed.length > 0 ? proposed : scopeChangesIn(context, brief),
    (change) => ({
      [`${change}_in_continuation`]: true,
      continuation_reason: `additional_context asked: ${oneLine(context, 300)}`,
    }),
  )
}
