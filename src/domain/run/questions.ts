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
export type Question = z.infer<typeof askedSchema>

export const isApproval = ({ questions }: { questions: Question[] }): boolean =>
  questions[0]?.approves !== undefined

export const hostsAskedIn = ({ questions }: { questions: Question[] }): string[] | undefined =>
  questions[0]?.allowsHosts

export const pendingQuestionSchema = z.object({
  id: z.string(),
  /** The path of the agent that asks. */
  agent: z.string(),
  questions: z.array(askedSchema),
})
export type PendingQuestion = z.infer<typeof pendingQuestionSchema>

/** Free text, or one entry for each question. */
export type Answer = string | string[]

export const optionsOf = (question: Question): { label: string; description?: string }[] =>
  (question.options ?? []).map((option) => (typeof option === 'string' ? { label: option } : option))

export const defaultAnswer = (questions: Question[]): Answer =>
  questions.map(
    (question) =>
      optionsOf(question)[0]?.label ?? 'Nobody is here to answer. Choose sensibly, and say what you assumed.',
  )

/** The questions with their answers, as a model reads them. */
export function describeAnswer(questions: Question[], answer: Answer): string {
  const asked = questions.map(({ question }) => `Question: ${question}`)
  return typeof answer === 'string'
    ? `${asked.join('\n')}\nAnswer: ${answer}`
    : asked.map((question, index) => `${question}\nAnswer: ${answer[index] ?? ''}`).join('\n\n')
}
