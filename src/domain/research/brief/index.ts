/** The schema of brief.json, tolerant of hand-written files. Unknown fields are kept. */
import { z } from 'zod'
import { messageOf, parseInput, WaggleError } from '../../errors.js'
import { depthSchema, oneOf } from '../depth-schemas.js'
import { detectLanguage, languageCode } from '../language.js'
import { requireJson } from '../../json.js'

export const PRIORITIES = ['high', 'medium', 'low'] as const
export type Priority = (typeof PRIORITIES)[number]
export const ITEM_TYPES = ['overview', 'data', 'research', 'both'] as const

/** A brief is stored in workflow history, and each item can start four child workflows in a round. */
export const BRIEF_LIMITS = { items: 100, questions: 100, characters: 2000, bytes: 400_000 }

/** A field that may be left out, or left blank. */
const optional = <Schema extends z.ZodType>(schema: Schema) =>
  z.preprocess((value) => (value === null || value === '' ? undefined : value), schema.optional()).optional()

const text = z
  .string({ error: ({ input }) => (input === undefined ? 'is required' : 'must be text') })
  .trim()
  .min(1, 'must not be empty')
  .max(BRIEF_LIMITS.characters, `must be at most ${BRIEF_LIMITS.characters} characters`)

const questionsSchema = z.preprocess(
  (value) => [value].flat().filter((question) => typeof question !== 'string' || question.trim() !== ''),
  z
    .array(z.unknown())
    .max(BRIEF_LIMITS.questions, `must hold at most ${BRIEF_LIMITS.questions} questions; split the item`)
    .pipe(z.array(text)),
)

const writtenItemSchema = z.looseObject({
  id: optional(z.preprocess((id) => (typeof id === 'number' ? String(id) : id), text)),
  topic: text,
  type: optional(oneOf(ITEM_TYPES)),
  priority: optional(oneOf(PRIORITIES)),
  questions: optional(questionsSchema),
  updated_in_continuation: optional(z.boolean()),
  added_in_continuation: optional(z.boolean()),
  continuation_reason: optional(z.string()),
})

const scopeSchema = z
  .array(z.unknown(), { error: 'must be a list of items, each with a topic' })
  .min(1, 'must hold at least one item with a topic')
  .max(BRIEF_LIMITS.items, `must hold at most ${BRIEF_LIMITS.items} items; split the research`)
  .pipe(z.array(writtenItemSchema))
  .superRefine((items, context) => {
    const seen = new Set<string>()
    items.forEach(({ id }, index) => {
      if (id === undefined) return
      const addIssue = (message: string) => context.addIssue({ code: 'custom', path: [index, 'id'], message })
      if (seen.has(id.toLowerCase())) addIssue(`"${id}" is repeated; give each item its own id`)
      // Ids are the keys of by_scope.
      if (id === '__proto__') addIssue(`"${id}" is reserved; choose another id`)
      seen.add(id.toLowerCase())
    })
  })
  .transform((items) => {
    const taken = new Set(items.map(({ id }) => id?.toLowerCase()))
    const freeId = (number: number): string => {
      while (taken.has(`s${number}`)) number++
      taken.add(`s${number}`)
      return `s${number}`
    }
    return items.map(({ id, topic, type, priority, questions, ...rest }, index) => ({
      id: id ?? freeId(index + 1),
      topic,
      type: type ?? 'research',
      priority: priority ?? 'medium',
      questions: questions?.length ? [...new Set(questions)] : [topic],
      ...rest,
    }))
  })

export const briefSchema = z
  .looseObject(
    {
      id: z.unknown().optional(),
      title: z.unknown().optional(),
      goal: text,
      language: optional(text.transform(languageCode)),
      preferences: optional(z.looseObject({ depth: optional(depthSchema), audience: optional(z.string()) })),
      scope_items: scopeSchema,
      constraints: z.unknown().optional(),
      is_continuation: optional(z.boolean()),
    },
    { error: 'must be a JSON object with goal and scope_items' },
  )
  .transform(({ goal, language, preferences, ...rest }) => ({
    goal,
    language:
      language ?? detectLanguage([goal, ...rest.scope_items.flatMap((item) => item.questions)].join(' ')),
    preferences: preferences ?? {},
    ...rest,
  }))

export type Brief = z.output<typeof briefSchema>
export type ScopeItem = Brief['scope_items'][number]

export function parseBrief(value: unknown, what = 'brief'): Brief {
  const brief = parseInput(briefSchema, value, what)
  if (new TextEncoder().encode(JSON.stringify(brief)).length > BRIEF_LIMITS.bytes)
    throw new WaggleError(
      `Invalid ${what}: it is over ${BRIEF_LIMITS.bytes / 1000} kB; shorten it or split the research`,
    )
  return brief
}

/** Parses a state file, ignoring a BOM that an editor may have added. */
export function readJson(content: string, what: string): unknown {
  try {
    return requireJson(content.replace(/^\uFEFF/, ''))
  } catch (error) {
    throw new WaggleError(`Invalid ${what}: it is not JSON (${messageOf(error).replace(/\s+/g, ' ')})`)
  }
}

export function readBrief(content: string, what = 'brief'): Brief {
  return parseBrief(readJson(content, what), what)
}

/** One line for each constraint, whether they were written as an object, a list or a sentence. */
export function describeConstraints({ constraints }: Brief): string {
  const describe = (value: unknown): string => {
    if (Array.isArray(value)) return value.map(describe).join(', ')
    return typeof value === 'string' ? value : JSON.stringify(value)
  }
  if (constraints === undefined || constraints === null) return ''
  if (Array.isArray(constraints)) return constraints.map(describe).join('\n')
  if (typeof constraints !== 'object') return describe(constraints)
  return Object.entries(constraints)
    .map(([name, value]) => `${name}: ${describe(value)}`)
    .join('\n')
}
