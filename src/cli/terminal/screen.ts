/**
 * Owns the terminal's output: permanent lines, a live area that is redrawn below them, and prompts, which
 * suspend both. Permanent lines are written once, so they stay in the terminal's own scrollback.
 */
import { clearScreenDown, cursorTo, moveCursor } from 'node:readline'
import { wrapAnsi } from 'fast-wrap-ansi'
import { clean } from '../views/clean.js'
import { forStream } from '../views/style.js'

const FRAME_MS = 80

/** A command keeps stdout for its result. A conversation has none, and draws there. */
let output: NodeJS.WriteStream = process.stderr

export const canRedraw = (): boolean => output.isTTY && process.env.TERM !== 'dumb'

export const isInteractive = (): boolean => process.stdin.isTTY && canRedraw()

/** The height available to the live area. */
export const maxLiveRows = (): number => Math.max((output.rows || 24) - 2, 1)

export const columns = (): number => output.columns || 80

/** Wraps text to the terminal's width, less `margin` columns. */
export const wrapToRows = (text: string, margin = 0): string[] =>
  wrapAnsi(text.replaceAll('\t', '    '), Math.max(columns() - margin - 1, 10), {
    hard: true,
    trim: false,
  }).split('\n')

/** At a terminal, breaks long lines between words. A long word, such as an address, stays whole so that it can be copied. */
export const wrapped = (text: string): string =>
  canRedraw()
    ? text.replace(/.+/g, (line) =>
        wrapAnsi(line, columns() - 1, { trim: false }).replaceAll(/ *\n((?:\p{Cc}\[\d+m)*) ?/gu, '\n$1'),
      )
    : text

/** At a terminal, truncates each line to one row. Other output is left whole. */
export const fit = (text: string): string =>
  canRedraw()
    ? text.replace(/.+/g, (line) => {
        // No row holds more, and wrapping a minified file's one line would take seconds.
        const [first = '', ...rest] = wrapAnsi(
          line.slice(0, 4000).replaceAll('\t', '    '),
          Math.max(columns() - 2, 10),
          {
            hard: true,
            trim: false,
            wordWrap: false,
          },
        ).split('\n')
        return rest.length > 0 ? `${first}…` : first
      })
    : text

/** A row that was drawn before the terminal got narrower now takes several. */
const heightOf = (row: string): number =>
  wrapAnsi(row, columns(), { hard: true, trim: false, wordWrap: false }).split('\n').length

export const write = (text: string): void => void output.write(forStream(output, `${text}\n`))

/** The rows in which the user types, each narrower than the terminal, and the cursor's place in them. */
export interface InputArea {
  rows: string[]
  cursor: { row: number; column: number }
}

class Screen {
  private live?: { render: () => string[]; timer: NodeJS.Timeout }
  private renderInput?: () => InputArea
  /** The redrawn rows above the cursor, and the cursor's column. Undefined when nothing is to be erased. */
  private drawn?: { above: string[]; column: number }
  /** Lines printed while a prompt is open. Undefined when none is. */
  private buffered?: string[]
  private endsBlank = false
  private lastPrompt: Promise<unknown> = Promise.resolve()

  /** Texts that each ask for a blank line between them get one, not two. */
  print(given: string): void {
    const text = this.endsBlank ? given.replace(/^\n/, '') : given
    this.endsBlank = text.endsWith('\n')
    if (this.buffered) this.buffered.push(text)
    else this.draw([text])
  }

  /** Redraws the lines from `render` several times a second, each truncated to one row. */
  showLive(render: (() => string[]) | undefined): void {
    if (!canRedraw()) return
    clearInterval(this.live?.timer)
    this.live = render && { render, timer: setInterval(() => this.redraw(), FRAME_MS).unref() }
    this.redraw()
  }

  useStdout(): void {
    output = process.stdout
  }

  /** Keeps an input area below all else. */
  showInput(render: (() => InputArea) | undefined): void {
    this.renderInput = render
    this.redraw()
  }

  redraw(): void {
    this.draw([])
  }

  /** Runs one prompt at a time. Lines printed meanwhile are buffered until it closes. */
  withPrompt<Result>(prompt: () => Promise<Result>): Promise<Result> {
    const turn = this.lastPrompt.then(async () => {
      this.erase()
      const buffered = (this.buffered = [])
      try {
        return await prompt()
      } finally {
        this.buffered = undefined
        this.draw(buffered)
      }
    })
    this.lastPrompt = turn.catch(() => undefined)
    return turn
  }

  /** Clears the live area, after waiting for any open prompt or editor. */
  async release(): Promise<void> {
    await this.lastPrompt
    this.showLive(undefined)
  }

  private draw(permanent: string[]): void {
    if (this.buffered) return
    const input = this.renderInput?.()
    const room = Math.max(maxLiveRows() - (input?.rows.length ?? 0), 0)
    const live = (this.live?.render() ?? []).slice(0, room).map(fit)
    output.cork()
    this.erase()
    for (const text of [...permanent, ...live]) write(text)
    if (input) this.drawInput(input, live)
    else if (live.length > 0) this.drawn = { above: live, column: 0 }
    output.uncork()
  }

  private drawInput({ rows, cursor }: InputArea, live: string[]): void {
    // A row that has scrolled off the top could not be erased.
    const first = Math.min(Math.max(rows.length - maxLiveRows(), 0), cursor.row)
    const shown = rows.slice(first, first + maxLiveRows())
    output.write(forStream(output, shown.join('\n')))
    moveCursor(output, 0, cursor.row - first - (shown.length - 1))
    cursorTo(output, cursor.column)
    this.drawn = { above: [...live, ...rows.slice(first, cursor.row)], column: cursor.column }
  }

  private erase(): void {
    if (!this.drawn) return
    const { above, column } = this.drawn
    const height = above.reduce((sum, row) => sum + heightOf(row), Math.floor(column / columns()))
    cursorTo(output, 0)
    moveCursor(output, 0, -height)
    clearScreenDown(output)
    this.drawn = undefined
  }
}

export const screen = new Screen()

export const say = (line: string): void => screen.print(wrapped(clean(line)))
