import { z } from 'zod'

const optionSchema = z.union([
  z.string().min(1).max(500),
  z.object({ label: z.string().min(1).max(500), description: z.string().max(1000).optional() }),
])

export const questionSchema = z.object({
  question: z.string().min(1).max(4000),
  header: z.string().max(200).optional().describe('A label of a few words'),
  options: z.array(optionSchema).max(12).optional().describe('Likely answers, the one you recommend first'),
})

/** A question as shown to a person. A model cannot set these fields. */
export const askedSchema = questionSchema.extend({
  /** The tool whose call awaits approval. */
  approves: z.string().optional(),
  /** The blocked hosts that a yes would allow. */
  allowsHosts: z.array(z.string()).optional(),
})

export const pendingQuestionSchema = z.object({
  id: z.string(),
  /** The path of the agent that asks. */
  agent: z.string(),
  questions: z.array(askedSchema),
})
