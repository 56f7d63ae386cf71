/** What an isolated run tells its agent and its user. */
import type { CheckResult } from '../checks/result.js'
import { exitNoteOf } from '../checks/remarks.js'
import { describeFailure, type SessionFailure } from '../project/session/outcome.js'
import { sessionRequest } from '../project/session/prompts.js'
import { oneLine, paragraphs } from '../text.js'
import { repairRequest } from './prompts.js'

/** Why work cannot land yet. `failed` has the checks, unless it is a conflict. */
export interface LandingFailure extends SessionFailure {
  failed?: CheckResult[]
}

export const ISOLATION_GUIDANCE = paragraphs(
  '# Your working copy',
  'You work in a copy of the project, while the user and other agents go on in theirs, so change only what the task needs. ' +
    '`git status` and `git diff` show your change. When you finish it is merged into their folder, uncommitted: do not commit. ' +
    'What git ignores is not merged, so declare any package that you install, and never edit one in place.',
)

const MERGED_IN = 'The latest changes of others are now merged into your workspace. Make both work together.'
const CHECKS_OF_OTHERS =
  'The check below is that of another run, which finished while you worked. It passes without your change, and must pass with it.'

export function landingRepairRequest({ failed, ...failure }: LandingFailure): string {
  if (!failed) return sessionRequest(undefined, failure, [])
  return paragraphs(
    failure.kind !== 'check' && MERGED_IN,
    failure.kind === 'other-check' && CHECKS_OF_OTHERS,
    repairRequest(failed),
  )
}

export function describeLandingFailure(failure: LandingFailure): string {
  const [first] = failure.failed ?? []
  if (!first) return describeFailure(failure)
  const note = exitNoteOf(first.output)
  const check = `\`${oneLine(first.command, 100)}\``
  if (failure.kind === 'other-check') return `it breaks ${check}, the check of a run that finished meanwhile`
  return `${check} fails${note ? ` (${note})` : ''}${failure.kind === 'merged-check' ? ' with the changes that were made meanwhile' : ''}`
}

export const EDITED_MEANWHILE =
  'Your folder kept changing during the checks, so they ran again after the landing, and fail with your latest edits.'

export const TAKES_UP_WORK = 'This run takes up the earlier work that had not landed.'
export const LEAVES_OUT_WORK =
  'The earlier work that had not landed conflicts with your folder, so this run starts without it.'
