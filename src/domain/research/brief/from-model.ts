/** Validates a brief that a model proposes. */
import { z } from 'zod'
import { describeIssues } from '../../errors.js'
import { boundedList, boundedText } from '../../run/proposals.js'
import type { Question } from '../../run/questions.js'
import { oneLine } from '../../text.js'
import { briefSchema, ITEM_TYPES, PRIORITIES, type Brief } from './index.js'
import { oneOf } from '../depth-schemas.js'
import { detectLanguage } from '../language.js'

/** Lower than the limits on a user's own brief, since each item costs several model calls. */
export const MAX_PROPOSED = { items: 8, questions: 6 }
const MAX_OPTIONS = 6

const itemSchema = z.object({
  topic: boundedText(200),
  type: oneOf(ITEM_TYPES),
  priority: oneOf(PRIORITIES),
  questions: boundedList(boundedText(400), 1, MAX_PROPOSED.questions),
})

export const briefProposalSchema = z.object({
  title: boundedText(200).optional(),
  goal: boundedText(1000),
  language: boundedText(2).optional(),
  scope_items: boundedList(itemSchema, 1, MAX_PROPOSED.items),
  ambiguous: z.boolean().optional(),
  ask_user: boundedText(1000).nullish(),
  options: boundedList(boundedText(200), 0, MAX_OPTIONS).optional(),
})
type BriefProposal = z.infer<typeof briefProposalSchema>

/** It has no bounds, since it repeats a brief that the user may have made longer than a model would. */
export const revisionProposalSchema = z.object({
  goal: z.string(),
  scope_items: z.array(
    z.object({
      id: z.string().optional(),
      ...itemSchema.shape,
      topic: z.string(),
      questions: z.array(z.string()),
    }),
  ),
})
type RevisionProposal = z.infer<typeof revisionProposalSchema>

interface Checked<Value> {
  value?: Value
  faults: string[]
}

function validateBrief(brief: object): Checked<Brief> {
  const parsed = briefSchema.safeParse(brief)
  return parsed.success ? { value: parsed.data, faults: [] } : { faults: [describeIssues(parsed.error)] }
}

/**
 * Returns a brief, or a question to ask the user first. If `mayAsk` is false, as after an answer, only a
 * brief is valid.
 */
export function checkBrief(
  { title, goal, language = '', scope_items, ambiguous, ask_user, options = [] }: BriefProposal,
  { question, mayAsk }: { question: string; mayAsk: boolean },
): Checked<{ brief: Brief } | { ask: Question[] }> {
  const ask = oneLine(ask_user ?? '', 1000)
  // Small models fill in every field, so `ask_user` alone does not show that the model means to ask.
  if (mayAsk && ask !== '' && (ambiguous === true || scope_items.length === 0)) {
    const choices = options.map((option) => oneLine(option, 200)).filter(Boolean)
    return { value: { ask: [{ question: ask, options: choices.slice(0, MAX_OPTIONS) }] }, faults: [] }
  }
  const { value, faults } = validateBrief({
    ...(title?.trim() && { title: oneLine(title, 200) }),
    goal,
    // Small models also answer "en" for any text, so detect the language in that case.
    language: /^(?!en)[a-z]{2}$/.test(language) ? language : detectLanguage(question),
    scope_items: scope_items
      .slice(0, MAX_PROPOSED.items)
      .map((item) => ({ ...item, questions: item.questions.slice(0, MAX_PROPOSED.questions) })),
  })
  return { value: value && { brief: value }, faults }
}

/** The revised brief. Items that remain keep their ids, and any fields that the model was not shown. */
export function checkRevision({ goal, scope_items }: RevisionProposal, brief: Brief): Checked<Brief> {
  const unmatched = new Set(brief.scope_items)
  const items = scope_items.map(({ id, ...item }) => {
    const old =
      [...unmatched].find((old) => old.topic === item.topic) ?? [...unmatched].find((old) => old.id === id)
    if (old) unmatched.delete(old)
    return { ...old, ...item }
  })
  // The title was made for the old goal.
  const { title, ...untitled } = brief
  return validateBrief({ ...(goal === brief.goal ? brief : untitled), goal, scope_items: items })
}
