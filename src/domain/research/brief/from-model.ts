/** A model's brief, and what code accepts of it. */
import { z } from 'zod'
import { describeIssues } from '../../errors.js'
import type { Question } from '../../run/questions.js'
import { oneLine } from '../../text.js'
import { briefSchema, ITEM_TYPES, PRIORITIES, type Brief } from './index.js'
import { oneOf } from '../depth.js'
import { detectLanguage } from '../language.js'

/** Each item costs several model calls, so a model may not spend what a person's own brief may. */
export const MAX_PROPOSED = { items: 8, questions: 6 }

const itemSchema = z.object({
  topic: z.string(),
  type: oneOf(ITEM_TYPES),
  priority: oneOf(PRIORITIES),
  questions: z.array(z.string()),
})

export const briefProposalSchema = z.object({
  goal: z.string(),
  language: z.string().optional(),
  scope_items: z.array(itemSchema),
  ambiguous: z.boolean().optional(),
  ask_user: z.string().nullish(),
  options: z.array(z.string()).optional(),
})
export type BriefProposal = z.infer<typeof briefProposalSchema>

export const revisionProposalSchema = z.object({
  goal: z.string(),
  scope_items: z.array(z.object({ id: z.string().optional(), ...itemSchema.shape })),
})
export type RevisionProposal = z.infer<typeof revisionProposalSchema>

interface Checked<Value> {
  value?: Value
  faults: string[]
}

function checked(brief: object): Checked<Brief> {
  const parsed = briefSchema.safeParse(brief)
  return parsed.success ? { value: parsed.data, faults: [] } : { faults: [describeIssues(parsed.error)] }
}

/** A brief, or what to ask the user first. With `mayAsk` false, as after an answer, only a brief will do. */
export function checkBrief(
  { goal, language = '', scope_items, ambiguous, ask_user, options = [] }: BriefProposal,
  { question, mayAsk }: { question: string; mayAsk: boolean },
): Checked<{ brief: Brief } | { ask: Question[] }> {
  const ask = oneLine(ask_user ?? '', 1000)
  // Small models fill in every field, so the question alone does not show that one means to ask.
  if (mayAsk && ask !== '' && (ambiguous === true || scope_items.length === 0)) {
    const choices = options.map((option) => oneLine(option, 200)).filter(Boolean)
    return { value: { ask: [{ question: ask, options: choices.slice(0, 6) }] }, faults: [] }
  }
  const { value, faults } = checked({
    goal,
    // They also say "en" of any text.
    language: /^(?!en)[a-z]{2}$/.test(language) ? language : detectLanguage(question),
    scope_items: scope_items
      .slice(0, MAX_PROPOSED.items)
      .map((item) => ({ ...item, questions: item.questions.slice(0, MAX_PROPOSED.questions) })),
  })
  return { value: value && { brief: value }, faults }
}

/** The revised brief. Items that stay keep their ids and whatever fields the model was not shown. */
export function checkRevision({ goal, scope_items }: RevisionProposal, brief: Brief): Checked<Brief> {
  const unclaimed = new Set(brief.scope_items)
  const items = scope_items.map(({ id, ...item }) => {
    const old =
      [...unclaimed].find((old) => old.topic === item.topic) ?? [...unclaimed].find((old) => old.id === id)
    if (old) unclaimed.delete(old)
    return { ...old, ...item }
  })
  return checked({ ...brief, goal, scope_items: items })
}
