/** What an agent is told about the user's messages, and about the turns before its own. */
import { paragraphs } from '../text.js'

export const SKIPPED_FOR_NOTE =
  'Not run: the user sent a note first. Read it, and make this call again if it is still needed.'

export const PLAN_IS_OPTIONAL =
  'If the user only asks a question and wants no change, answer it in your reply and write no plan.'

export const WAS_STOPPED = 'The user stopped you at this point. Their next message says how to go on.'

export const PLAN_WAS_REJECTED = 'The user rejected that plan, and nothing was changed.'

export const revisionRecord = (notes: string): string => `On reading a draft of the plan:\n${notes}`

export const earlierPlan = (plan: string): string =>
  paragraphs(
    'For the record, this is the plan that the user approved for the last request.',
    `<plan>\n${plan}\n</plan>`,
  )

/** Earlier messages may speak of the other mode, such as a refusal in plan mode. */
export function modeChange(wasPlanning: boolean, isPlanning: boolean): string | undefined {
  if (wasPlanning === isPlanning) return undefined
  return isPlanning
    ? 'The user has switched to plan mode. The workspace is read-only from here on.'
    : 'Plan mode is over. You can change files and run programs from here on.'
}

export const filesWereRewound = (task: string, paths: string[]): string =>
  `The user has since moved files to another step of the work on "${task}", by a rewind or by undoing one. ` +
  `Read these again before you rely on them: ${paths.slice(0, 30).join(', ')}${paths.length > 30 ? ', and more' : ''}.`
