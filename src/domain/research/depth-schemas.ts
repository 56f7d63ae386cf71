import { z } from 'zod'
import { DEPTHS } from './depth.js'

export const depthSettingsSchema = z.object({
  tasks_per_scope: z.int(),
  max_iterations: z.int(),
  target_coverage: z.number(),
})

const lettersOf = (word: string) => word.toLowerCase().replace(/[\s_-]/g, '')

/** One of `words`, however it is typed: "Deep Dive" and "deep-dive" are both deep_dive. */
export function oneOf<const Words extends readonly string[]>(words: Words) {
  return z.preprocess(
    (typed) =>
      typeof typed === 'string'
        ? (words.find((word) => lettersOf(word) === lettersOf(typed)) ?? typed)
        : typed,
    z.enum(words, { error: ({ input }) => `${JSON.stringify(input)} is not one of ${words.join(', ')}` }),
  )
}

export const depthSchema = oneOf(DEPTHS)
