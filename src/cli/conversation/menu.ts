/** The choices of an open prompt. None is selected at first, so that a stray Enter chooses nothing. */
import { oneLine } from '../../domain/text.js'
import type { Choice } from '../terminal/dialog.js'
import { wrapToRows } from '../terminal/screen.js'
import { bold, cyan, dim } from '../views/style.js'

export type Reply = { choice: Choice<string> } | { text: string }

const comparable = (text: string): string => text.toLowerCase().replace(/[.!]$/, '')

export class Menu {
  private selected = -1

  /** `typingHint` says what typed text does. With none, only a choice is a reply. */
  constructor(
    private readonly choices: Choice<string>[],
    private readonly typingHint?: string,
  ) {}

  get hint(): string {
    if (this.choices.length === 0) return 'Type your answer'
    return `Number or ↓, and Enter${this.typingHint ? ` · or ${this.typingHint}` : ''}`
  }

  /** False if the selection cannot move, as above the first choice. */
  move(by: -1 | 1): boolean {
    const next = this.selected + by
    if (next < -1 || this.choices.length === 0) return false
    this.selected = Math.min(next, this.choices.length - 1)
    return true
  }

  /** What Enter would reply, with this text on the line. */
  replyTo(text: string): Reply | undefined {
    const choice = text === '' ? this.choices[this.selected] : this.named(text)
    if (choice) return { choice }
    return text !== '' && this.typingHint !== undefined ? { text } : undefined
  }

  /** The choice that Enter would take is shown whole. */
  rows(text: string): string[] {
    const reply = this.replyTo(text)
    return this.choices.flatMap((choice, index) => {
      const label = `${index + 1}. ${oneLine(choice.label)}`
      const hint = choice.hint ? `  ${dim(oneLine(choice.hint))}` : ''
      if (!reply || !('choice' in reply) || reply.choice !== choice) return `  ${label}${hint}`
      return wrapToRows(bold(cyan(label)) + hint, 4).map(
        (row, line) => `${line === 0 ? cyan('›') : ' '} ${row}`,
      )
    })
  }

  /** A label wins over a position, since labels may be numbers. */
  private named(text: string): Choice<string> | undefined {
    const labelled = (name: string) => this.choices.find(({ label }) => comparable(label) === name)
    const name = comparable(text)
    if (/^y(es)?$/.test(name)) return labelled(name) ?? labelled('yes') ?? labelled('approve')
    return labelled(name) ?? (/^\d+$/.test(name) ? this.choices[Number(name) - 1] : undefined)
  }
}
