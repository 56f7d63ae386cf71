/** The sentences that qualify a verdict. They go into `remarks`, the report and a run's last lines. */
import { oneLine } from '../text.js'
import { cannotFail } from './cannot-fail.js'
import { weakenedTests } from './weakened.js'

export const REMARKS = {
  passedBefore: 'Its check passed before the work too, so it proves little.',
  retried: 'Its check passed only on a retry, with no change to the files.',
  passedAlone: 'Its check passed only on a retry, with no other check running.',
  unchanged: 'It changed nothing, so its check says nothing about its work.',
}

/** What can be said against a pass from the checks' text and the change alone. */
export function remarksOnChange(patch: string, commands: string[]): string[] {
  const weakened = commands.length > 0 ? weakenedTests(patch, commands) : []
  return [
    ...commands.filter(cannotFail).map((command) => `The check \`${oneLine(command, 100)}\` cannot fail.`),
    ...(weakened.length > 0 ? [`Its tests may have been weakened: it ${weakened.join('; ')}.`] : []),
  ]
}
