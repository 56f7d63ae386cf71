/** A session must not change its own check, so a run pins the checks when it starts. */
import { z } from 'zod'
import type { CheckResult } from '../../checks/result.js'
import type { Answer, Question } from '../../run/questions.js'
import { excerpt, paragraphs } from '../../text.js'
import { fenced } from '../markdown.js'

/** The key of the project's own check. A session's key has a slash. */
export const PROJECT_CHECK = 'project'

export const nameOfCheck = (key: string): string =>
  key === PROJECT_CHECK ? "the project's check" : `the check of ${key}`

/** Check commands by key. Null means that the session has no check. */
export const checksSchema = z.record(z.string(), z.string().nullable())
export type Checks = z.infer<typeof checksSchema>

export const changedChecks = (approved: Checks, current: Checks): string[] =>
  Object.keys(current).filter((key) => key in approved && approved[key] !== current[key])

const formatCheck = (check?: string | null): string =>
  check ? fenced(check, 'sh') : 'No check: it will be reported as unverified.'

export function checksReview(approved: Checks, current: Checks): string {
  const changes = changedChecks(approved, current).map((key) =>
    paragraphs(`## ${key}`, 'It was:', formatCheck(approved[key]), 'It is now:', formatCheck(current[key])),
  )
  return paragraphs(
    changes.length > 0 && '# Checks that changed during an earlier run',
    changes.length > 0 && 'A session may have changed them. Approve to run them as they are now.',
    ...changes,
  )
}

export const planReview = (planText: string, checks: Checks): string =>
  paragraphs(
    planText.trim(),
    '# The checks that will run',
    ...Object.entries(checks)
      .filter(([key, check]) => key !== PROJECT_CHECK || check)
      .map(([key, check]) => paragraphs(`## ${key}`, formatCheck(check))),
  )

export const failsAtStart = ({ command, output }: CheckResult): Question => ({
  header: "The project's check",
  question: paragraphs(
    'It fails before any work.',
    `$ ${excerpt(command, 600)}\n${excerpt(output.trim(), 2400)}`,
    'Go on all the same?',
  ),
  options: [
    {
      label: 'Go on',
      description: 'Landings must pass it from the first that does, and it must pass at the end',
    },
    { label: 'Stop', description: 'Start no session' },
  ],
})

/** Any answer but a clear yes stops the run, which has cost nothing yet. */
export const goesOn = (answer: Answer): boolean =>
  /^\W*(go|y|yes|ok|okay|sure|continue|proceed|carry on|1)\b/i.test([answer].flat().join(' '))
