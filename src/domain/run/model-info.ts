/** What a user states about a model: its window, whether it sees images, and its prices in US dollars for a million tokens. */
import { z } from 'zod'
import { describeIssues, WaggleError } from '../errors.js'
import { shellWord } from '../text.js'

const MAX_MODELS = 10

const price = z.number().nonnegative().optional()

const factsSchema = z
  .strictObject({
    window: z.int().min(1000).optional(),
    vision: z.boolean().optional(),
    input: price,
    output: price,
    cacheRead: price,
    cacheWrite: price,
  })
  .refine(
    ({ window, vision, ...prices }) =>
      Object.keys(prices).length === 0
        ? (window ?? vision) !== undefined
        : prices.input !== undefined && prices.output !== undefined,
    'Give a window, vision, or both an input and an output price',
  )

/** By the model's name, as `provider:model`. */
export const modelInfoSchema = z
  .record(
    z
      .string()
      .max(200)
      .regex(/^[^\s:]+:\S/, 'Name the model as provider:model'),
    factsSchema,
  )
  .refine((info) => Object.keys(info).length <= MAX_MODELS, `At most ${MAX_MODELS} models`)
export type ModelInfo = z.infer<typeof modelInfoSchema>

const FACT = /[\s,]+([\w-]+)\s*=\s*\$?([^\s,]*)/g

const BOOLEANS = new Map(Object.entries({ true: true, yes: true, false: false, no: false }))

/** A flag that states these facts, to paste. */
export const modelInfoFlag = (model: string, facts: string): string =>
  `--model-info ${shellWord(`${model} ${facts}`)}`

export const describeModelInfo = (info: ModelInfo): string =>
  Object.entries(info)
    .map(([model, facts]) => [model, ...Object.entries(facts).map((fact) => fact.join('='))].join(' '))
    .join('; ')

/** Reads `provider:model window=200000 input=3 output=15`. A `;` or a line break starts the next model. */
export function readModelInfo(text: string, what: string): ModelInfo {
  const entries = text.split(/[;\r\n]/).filter((entry) => entry.trim() !== '')
  const given = entries.map((entry) => {
    const facts = [...entry.matchAll(FACT)].map(([, name = '', value = '']) => [
      name.replace(/-(\w)/, (_, letter: string) => letter.toUpperCase()),
      /^\d*\.?\d+$/.test(value) ? Number(value) : (BOOLEANS.get(value.toLowerCase()) ?? value),
    ])
    const model = entry.replace(FACT, '').trim()
    // What is left over, as of `input=1,5`, would otherwise pass for part of the name.
    const name = /[\s,]/.test(model) ? '' : model.replace(/^[^:]+/, (provider) => provider.toLowerCase())
    return [name, Object.fromEntries(facts) as object] as const
  })
  const { data, error } = modelInfoSchema.safeParse(Object.fromEntries(given))
  if (data) return data
  throw new WaggleError(
    `Invalid ${what} (${describeIssues(error)}). Write it as "provider:model window=200000 input=3 output=15", with prices in US dollars for a million tokens.`,
  )
}
