/** The bottom of the screen, where the user types. It reads the keys, and gives each line to its taker. */
import { isKeyRelease, matchesKey, ProcessTerminal, type KeyId } from './pi-tui.js'
import { oneLine, paragraphs } from '../../domain/text.js'
import { fit, screen, wrapToRows, type InputArea } from '../terminal/screen.js'
import { bold, dim, yellow } from '../views/style.js'
import { commandRow, completions, readLine, type Line } from './commands.js'
import { LineEditor } from './line-editor.js'
import type { Menu, Reply } from './menu.js'
import { editorLabel, footerParts, rowsAbove, type Status } from './status.js'

export interface Listeners {
  /** A message or a command. Enter on an empty line gives an empty message. */
  onLine(line: Exclude<Line, { problem: string }>): void
  onStop(): void
  onLeave(): void
}

interface OpenMenu {
  menu: Menu
  close(reply?: Reply): void
  /** The line was begun before the menu opened, so it is no reply to it. */
  isLineOlder: boolean
}

const SEND_ANYWAY = 'Enter again sends the line as it is.'

export class Composer {
  private readonly terminal = new ProcessTerminal()
  private readonly editor = new LineEditor(this.terminal)
  private open?: OpenMenu
  /** Text that waits until no dialog is open. Undefined while none is. */
  private setAside?: string[]
  /** What was last put back on the line, while no key has been pressed since. */
  private untouched?: string
  /** Replaces the footer until the next key. */
  private remark?: string
  private isDrawDue = false
  /** True while another program, such as an editor, has the terminal. */
  isHandedOver = false
  lastKeyAt = -Infinity

  constructor(
    private readonly status: Status,
    private readonly listeners: Listeners,
  ) {}

  start(): void {
    this.listen()
    screen.showInput(() => this.render())
  }

  /** Restores the terminal, and keeps an unfinished line in the history. It is safe to call twice. */
  stop(): void {
    this.editor.remember(this.editor.text)
    this.editor.text = ''
    screen.showLive(undefined)
    screen.showInput(undefined)
    this.terminal.stop()
  }

  /** Draws once for many changes, such as the keys of one read. */
  refresh(): void {
    if (this.isDrawDue) return
    this.isDrawDue = true
    queueMicrotask(() => {
      this.isDrawDue = false
      screen.redraw()
    })
  }

  /** Puts text that was not delivered back on the line, before what is there. */
  giveBack(text: string): void {
    if (this.setAside) this.setAside.push(text)
    else if (this.editor.text === '') this.editor.text = this.untouched = text
    else this.editor.text = paragraphs(text, this.editor.text)
    this.refresh()
  }

  /** Text that is set aside during `dialog` returns to the line after it. */
  async during<Result>(dialog: () => Promise<Result>): Promise<Result> {
    const setAside: string[] = (this.setAside = [])
    try {
      return await dialog()
    } finally {
      this.setAside = undefined
      if (setAside.length > 0) this.giveBack(paragraphs(...setAside))
    }
  }

  /** Gives undefined on Esc, or once `dismissed` aborts. */
  ask(menu: Menu, dismissed: AbortSignal): Promise<Reply | undefined> {
    if (dismissed.aborted) return Promise.resolve(undefined)
    if (this.editor.text === this.untouched) {
      this.setAside?.push(this.editor.text)
      this.editor.text = ''
    }
    return new Promise((resolve) => {
      const dismiss = () => close()
      const close = (reply?: Reply) => {
        dismissed.removeEventListener('abort', dismiss)
        this.open = undefined
        this.refresh()
        resolve(reply)
      }
      dismissed.addEventListener('abort', dismiss)
      this.open = { menu, close, isLineOlder: this.editor.text !== '' }
      this.refresh()
    })
  }

  handOver(work: () => Promise<void>): Promise<void> {
    return screen.withPrompt(async () => {
      this.isHandedOver = true
      this.terminal.stop()
      await work().finally(() => {
        this.isHandedOver = false
        this.listen()
      })
    })
  }

  private listen(): void {
    this.terminal.start(
      (key) => this.onKey(key),
      () => this.refresh(),
    )
  }

  private onKey(key: string): void {
    if (isKeyRelease(key)) return
    const is = (...names: KeyId[]) => names.some((name) => matchesKey(key, name))
    this.lastKeyAt = performance.now()
    const { open, editor, remark } = this
    const isEmpty = editor.text === ''
    this.remark = this.untouched = undefined

    if (is('ctrl+c')) this.onInterrupt(remark)
    else if (is('escape')) this.stopWork()
    else if (is('ctrl+d') && isEmpty) this.listeners.onLeave()
    else if (is('tab', 'shift+tab')) this.onTab()
    else if (!(open && isEmpty && is('up', 'down') && open.menu.move(is('up') ? -1 : 1))) {
      const line = editor.press(key)
      if (line !== undefined) this.onEnter(line, remark)
    }
    if (open && editor.text === '') open.isLineOlder = false
    this.refresh()
  }

  private onInterrupt(remark: string | undefined): void {
    const again = 'Press Ctrl-C again to leave'
    const { turn, waiting } = this.status
    if (this.editor.text !== '') {
      this.editor.remember(this.editor.text)
      this.editor.text = ''
    } else if (remark === again) this.listeners.onLeave()
    else if (this.open || (turn ? turn.state !== 'stopping' : waiting.length > 0)) this.stopWork()
    else this.remark = again
  }

  private stopWork(): void {
    if (this.open) this.open.close()
    else this.listeners.onStop()
  }

  private onTab(): void {
    const [command] = completions(this.editor.text)
    if (command) this.editor.text = `/${command} `
    else this.status.mode = this.status.mode === 'plan' ? 'execute' : 'plan'
  }

  private onEnter(text: string, remark: string | undefined): void {
    const { open, editor } = this
    const line = remark?.endsWith(SEND_ANYWAY) ? { message: text } : readLine(text)
    if ('problem' in line) {
      editor.text = text
      this.remark = `${line.problem} ${SEND_ANYWAY}`
    } else if (!open || 'command' in line) {
      editor.remember(text)
      this.listeners.onLine(line)
    } else if (open.isLineOlder) {
      editor.remember(text)
      this.setAside?.push(text)
    } else this.reply(open, text)
  }

  private reply(open: OpenMenu, text: string): void {
    const reply = open.menu.replyTo(text)
    if (!reply) {
      this.editor.text = text
      this.remark = `Choose first. ${open.menu.hint}.`
      return
    }
    if ('text' in reply) this.editor.remember(text)
    // The user has recalled it from the history, to reply with it.
    if (this.setAside?.includes(text)) this.setAside.splice(this.setAside.indexOf(text), 1)
    open.close(reply)
  }

  private footer(): string[] {
    const { open, remark } = this
    if (remark !== undefined) return wrapToRows(yellow(oneLine(remark, 300)), 1)
    const commands = completions(this.editor.text)
    if (commands.length > 0) return commands.map(commandRow)
    if (open?.isLineOlder) return wrapToRows(yellow('Enter sets your text aside, so that you can reply'), 1)
    const parts = open ? [open.menu.hint, 'Esc: stop'] : footerParts(this.status, this.editor.text === '')
    return [dim(parts.filter(Boolean).join(' · '))]
  }

  private render(): InputArea {
    const { open, editor, status } = this
    const above = [
      '',
      ...rowsAbove(status),
      ...(this.setAside ?? []).map((text) => dim(`set aside (↑ recalls it): ${oneLine(text, 300)}`)),
      ...(open?.menu.rows(open.isLineOlder ? '' : editor.text) ?? []),
    ].map(fit)
    const { rows, cursor } = editor.render(
      open && !open.isLineOlder ? bold(yellow('reply ❯ ')) : editorLabel(status),
    )
    return {
      rows: [...above, ...rows, ...this.footer().map(fit)],
      cursor: { ...cursor, row: above.length + cursor.row },
    }
  }
}
