/** What a task has seen and recorded so far. Every change is safe to repeat, since a tool may run again after a crash. */
import { z } from 'zod'
import { findingSchema, refusalSchema, type Finding } from '../findings.js'
import { gapSchema, guessedEncodingSchema } from '../sources.js'
import { researchTaskSchema } from '../task.js'

export const taskSetupSchema = z.object({
  task: researchTaskSchema,
  corpus: z.string().optional(),
  /** The schema of each of the user's databases, in their order. Empty for one that cannot be read. */
  schemas: z.array(z.string()),
})
export type TaskSetup = z.infer<typeof taskSetupSchema>

export const knownSchema = z.object({ claims: z.array(z.string()), findings: z.array(findingSchema) })

const shownPassageSchema = z.object({ sourceId: z.string(), start: z.int(), end: z.int() })
export type ShownPassage = z.infer<typeof shownPassageSchema>

export const taskLogSchema = z.object({
  /** A passage's number is its position, from 1. */
  passages: z.array(shownPassageSchema).default([]),
  /** The addresses that a search or a fetched page gave it. It may fetch no others. */
  addresses: z.array(z.string()).default([]),
  /** Those that the rules passed, with the leads, which have no question. */
  findings: z.array(findingSchema).default([]),
  refused: z.array(refusalSchema).default([]),
  /** Its searches and queries. */
  searches: z.array(z.string()).default([]),
  gaps: z.array(gapSchema).default([]),
  guessed: z.array(guessedEncodingSchema).default([]),
})
export type TaskLog = z.infer<typeof taskLogSchema>

/** What a task gives the ledger. Releases differ in the optional fields. */
export const taskOutcomeSchema = z.object({
  findings: z.array(findingSchema),
  gaps: z.array(gapSchema),
  /** Facts that answer no question, but may lead to an answer. They are never published. */
  leads: z.array(findingSchema).optional(),
  refused: z.array(refusalSchema).optional(),
  searches: z.array(z.string()).optional(),
  /** The model's last words, for later planners. */
  note: z.string().optional(),
})

/** Adds the value unless the list has an equal one. Returns its position, from 1. */
export function addOnce<Value>(list: Value[], value: Value): number {
  const key = JSON.stringify(value)
  return list.findIndex((other) => JSON.stringify(other) === key) + 1 || list.push(value)
}

/** What makes two findings the same. */
const contentOf = ({
  question,
  claim,
  quote,
  source_id,
  figure,
  calculation,
  more_quotes,
}: Finding): string =>
  JSON.stringify([
    question,
    claim,
    quote,
    source_id,
    figure,
    calculation,
    more_quotes?.map((more) => more.quote),
  ])

/** Gives the finding its id, unless the list has it already. */
export function addFinding(findings: Finding[], finding: Finding): void {
  if (!findings.some((other) => contentOf(other) === contentOf(finding)))
    findings.push({ ...finding, id: `${finding.task_id}.${findings.length + 1}` })
}

export const isLead = ({ question }: Finding): boolean => question === ''
