import type { z } from 'zod'
import type { askedSchema, pendingQuestionSchema } from './question-schemas.js'

export type Question = z.infer<typeof askedSchema>

export const isApproval = ({ questions }: { questions: Question[] }): boolean =>
  questions[0]?.approves !== undefined

export const hostsAskedIn = ({ questions }: { questions: Question[] }): string[] | undefined =>
  questions[0]?.allowsHosts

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
