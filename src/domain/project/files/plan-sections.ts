/** The sections of plan.md that sessions and checks use. */
import { plainText } from '../../text.js'
import { findSection, linesOf, sectionText, WHOLE_FILE } from '../markdown.js'
import { checkCommandOf } from './brief.js'

/** A deeper heading of the same name belongs to a phase. */
const hasOwn = (text: string, title: string): boolean =>
  findSection(linesOf(plainText(text), WHOLE_FILE), title)?.level === 2

export const projectCheckIn = (text: string): string | undefined =>
  hasOwn(text, 'Verify') ? checkCommandOf(text) : undefined

/** The whole goal, where the title holds only its start. */
export const goalIn = (text: string): string | undefined =>
  (hasOwn(text, 'Goal') && sectionText(text, 'Goal')?.replace(/^(`{3,})\w*\n([^]*)\n\1$/, '$2')) || undefined

export function notesIn(text: string): string | undefined {
  const notes = sectionText(text, 'Notes')
  return !notes || /^\W*none\W*$/i.test(notes) ? undefined : notes
}
