/** A session must not change its own check, so a run pins the checks when it starts. */
import { z } from 'zod'
import { paragraphs } from '../../text.js'
import { fenced } from '../markdown.js'

/** Check commands by session key. Null means that the session has no check. */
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
    ...Object.entries(checks).map(([key, check]) => paragraphs(`## ${key}`, formatCheck(check))),
  )
