/** Sentences that qualify a pass. They go into `remarks`, the report and a run's last lines. */
import { oneLine } from '../text.js'

export const REMARKS = {
  passedBefore: 'Its check passed before the work too, so it proves little.',
  retried: 'Its check passed only on a retry, with no change to the work.',
  passedAlone: 'Its check passed only on a retry, with no other check running.',
  cannotFail: 'Its check cannot fail.',
  unfinished: 'The run ended before its final checks.',
  onlyAtMerge: 'Its check passed when it was merged. The release that ran it had no final checks.',
  unchanged: 'It changed nothing in your folder, so its check says nothing about its work.',
}

/** Names the check in a remark, for a run that may have several. */
export const aboutCheck = (command: string, remark: string): string =>
  `The check \`${oneLine(command, 100)}\`${remark.replace(/^Its check/, '')}`

/** How a failed command ended, such as `exit code 1`, from the last line of its output. */
export const exitNoteOf = (output: string): string | undefined => /\[([^\n]*)\]$/.exec(output)?.[1]

/** How the remarks of a final check begin. */
export const FAILS = 'Its check fails'
export const FAILS_AT_THE_END = `${FAILS} on the final files.`
export const NEEDS = 'Its check needs what does not land'

/** What a completed session's remarks say against calling it verified. */
export function objectionIn(remarks: string[]): 'failing' | 'unverified' | undefined {
  if (remarks.some((remark) => remark.startsWith(FAILS))) return 'failing'
  return remarks.some(
    (remark) => remark.startsWith(NEEDS) || [REMARKS.unchanged, REMARKS.unfinished].includes(remark),
  )
    ? 'unverified'
    : undefined
}
