/** Owns stderr: permanent lines, a live area that is redrawn below them, and prompts, which suspend both. */
import { clearScreenDown, cursorTo, moveCursor } from 'node:readline'
import { wrapAnsi } from 'fast-wrap-ansi'
import { clean } from '../views/clean.js'
import { forStream } from '../views/style.js'

const { stdin, stderr } = process
const FRAME_MS = 80

export const canRedraw = (): boolean => stderr.isTTY && process.env.TERM !== 'dumb'

export const isInteractive = (): boolean => stdin.isTTY && canRedraw()

/** The height available to the live area. */
export const maxLiveRows = (): number => Math.max((stderr.rows || 24) - 2, 1)

/** Wraps text to the terminal's width, less `margin` columns. */
export const wrapToRows = (text: string, margin = 0): string[] =>
  wrapAnsi(text.replaceAll('\t', '    '), Math.max((stderr.columns || 80) - margin - 1, 10), {
    hard: true,
    trim: false,
  }).split('\n')

/** At a terminal, truncates each line to one row. Other output is left whole. */
export const fit = (text: string): string =>
  canRedraw()
    ? text.replace(/.+/g, (line) => {
        const [first = '', ...rest] = wrapToRows(line, 1)
        return rest.length > 0 ? `${first}…` : first
      })
    : text

export const write = (text: string): void => void stderr.write(forStream(stderr, `${text}\n`))

class Screen {
  private live?: { render: () => string[]; timer: NodeJS.Timeout }
  private rowsDrawn = 0
  /** Lines printed while a prompt is open. Undefined when none is. */
  private buffered?: string[]
  private lastPrompt: Promise<unknown> = Promise.resolve()

  print(text: string): void {
    if (this.buffered) this.buffered.push(text)
    else this.draw([text])
  }

  /** Redraws the lines from `render` several times a second, each truncated to one row. */
  showLive(render: (() => string[]) | undefined): void {
    if (!canRedraw()) return
    clearInterval(this.live?.timer)
    this.live = render && { render, timer: setInterval(() => this.draw([]), FRAME_MS).unref() }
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
    const live = (this.live?.render() ?? []).slice(0, maxLiveRows())
    stderr.cork()
    this.erase()
    for (const text of [...permanent, ...live.map(fit)]) write(text)
    stderr.uncork()
    this.rowsDrawn = live.length
  }

  private erase(): void {
    if (this.rowsDrawn === 0) return
    cursorTo(stderr, 0)
    moveCursor(stderr, 0, -this.rowsDrawn)
    clearScreenDown(stderr)
    this.rowsDrawn = 0
  }
}

export const screen = new Screen()

export const say = (line: string): void => screen.print(clean(line))
