/** Sentences that qualify a pass. They go into `remarks`, the report and a run's last lines. */
import { oneLine } from '../text.js'
import { cannotFail } from './cannot-fail.js'

export const REMARKS = {
  passedBefore: 'Its check passed before the work too, so it proves little.',
  retried: 'Its check passed only on a retry, with no change to the work.',
  passedAlone: 'Its check passed only on a retry, with no other check running.',
  cannotFail: 'Its check cannot fail.',
  unfinished: 'The run ended before its final checks.',
  unchanged: 'It changed nothing in your folder, so its check says nothing about its work.',
}

/** Names the check in a remark, for a run that may have several. */
export const aboutCheck = (command: string, remark: string): string =>
  `The check \`${oneLine(command, 100)}\`${remark.replace(/^Its check/, '')}`

export const remarksOnCheck = (command: string, passedAlone: boolean | undefined): string[] => [
  ...(passedAlone ? [aboutCheck(command, REMARKS.passedAlone)] : []),
  ...(cannotFail(command) ? [aboutCheck(command, REMARKS.cannotFail)] : []),
]
