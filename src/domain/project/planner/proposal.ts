/** The plan as a model proposes it. Fields have defaults wherever possible. */
import { z } from 'zod'
import { oneOf } from '../../research/depth-schemas.js'
import { linesOf, outlineOf, titleKey } from '../markdown.js'
import { SESSION_TYPES } from '../files/templates.js'

export const MAX_NAME_CHARS = 80
/** A model that is stuck can repeat a session until it is cut off, and sessions of one name are compared in pairs. */
const MAX_PROPOSED_SESSIONS = 1000

const text = z.preprocess((value) => value ?? '', z.string().trim())
const list = z.preprocess((value) => [value ?? []].flat().filter((item) => item !== ''), z.array(z.string()))
const name = z
  .string()
  .trim()
  .max(MAX_NAME_CHARS)
  .regex(/[\p{L}\p{N}]/u, 'must hold a letter or a digit')

/** An extra field fills the section of that name in the session's template. */
const sessionSchema = z.looseObject({
  name,
  type: z.preprocess((value) => value || 'feature', oneOf(SESSION_TYPES)).default('feature'),
  objective: text.default(''),
  context_files: list.default([]),
  criteria: list.default([]),
  depends_on: list.default([]),
  /** If omitted, the session keeps its current check. */
  verify: z.string().nullish(),
  /** If omitted, or not one that the user enabled, the session keeps its current executor. */
  executor: z.string().nullish().catch(undefined),
})
export type ProposedSession = z.infer<typeof sessionSchema>

export const planProposalSchema = z.object({
  overview: text.default(''),
  phases: z
    .array(z.object({ name, purpose: text.default(''), sessions: z.array(sessionSchema) }))
    .refine((phases) => phases.some(({ sessions }) => sessions.length > 0), 'must hold a session')
    .refine(
      (phases) =>
        Math.max(phases.length, phases.flatMap(({ sessions }) => sessions).length) <= MAX_PROPOSED_SESSIONS,
      `must hold at most ${MAX_PROPOSED_SESSIONS} sessions`,
    ),
  /** The project's own check. If omitted or empty, the plan keeps the one that it has. */
  verify: z.string().nullish(),
  open_questions: list.default([]),
  notes: list.default([]),
  project: text.default(''),
})
export type PlanProposal = z.infer<typeof planProposalSchema>

/** Whether a reply holds JSON that is meant as a whole plan, even if it is invalid or cut off. */
export const holdsPlan = (reply: string): boolean => /"phases"\s*:/.test(reply)

const COMMON_SECTIONS = ['Objective', 'Context Files', 'Success Criteria', 'Dependencies', 'Verify'].map(
  titleKey,
)

/** A template's headings other than those that all templates share. */
export const extraHeadings = (template: string): string[] =>
  outlineOf(linesOf(template))
    .filter(({ level, title }) => level === 2 && !COMMON_SECTIONS.includes(titleKey(title)))
    .map(({ title }) => title)

export function extraSections(session: ProposedSession, template: string): Record<string, string | string[]> {
  const fields = new Map(Object.entries(session).map(([field, value]) => [titleKey(field), value]))
  const body = z.union([z.string(), z.array(z.string())]).catch('')
  return Object.fromEntries(
    extraHeadings(template).map((title) => [title, body.parse(fields.get(titleKey(title)))]),
  )
}
