/** pi-tui's editor, drawn as a shell's prompt is. */
import { stripVTControlCharacters } from 'node:util'
import { CURSOR_MARKER, Editor, TUI, visibleWidth, type Terminal } from './pi-tui.js'
import { columns, type InputArea } from '../terminal/screen.js'
import { clean } from '../views/clean.js'
import { dim } from '../views/style.js'
import { addToHistory, readHistory } from './history.js'

const [PASTE_START, PASTE_END] = ['\x1b[200~', '\x1b[201~']
/** The editor turns a tab into spaces, which would break a pasted Makefile. This sign stands for one until it is sent. */
const TAB_SIGN = '␉'

const editable = (text: string): string => clean(text).replaceAll('\t', TAB_SIGN)

/** The editor's borders say how many rows are scrolled out of view, as in `─── ↑ 3 more ───`. */
const scrollNote = (border = ''): string[] => /[↑↓] \d+ more/.exec(border)?.slice(0, 1) ?? []

export class LineEditor {
  private readonly editor: Editor

  constructor(terminal: Terminal) {
    const plain = (text: string) => text
    const selectList = {
      selectedPrefix: plain,
      selectedText: plain,
      description: plain,
      scrollInfo: plain,
      noMatch: plain,
    }
    // The editor asks its TUI only for the terminal's height. That TUI is never started, since its renderer
    // wipes the scrollback on every resize.
    this.editor = new Editor(new TUI(terminal), { borderColor: plain, selectList })
    this.editor.focused = true
    for (const entry of readHistory(process.env)) this.editor.addToHistory(editable(entry))
  }

  get text(): string {
    return this.editor.getExpandedText().replaceAll(TAB_SIGN, '\t').trim()
  }

  set text(text: string) {
    this.editor.setText(editable(text))
  }

  /** Gives the line if this key ends it. A pasted line break never does. */
  press(key: string): string | undefined {
    let line: string | undefined
    this.editor.onSubmit = (text) => (line = text.replaceAll(TAB_SIGN, '\t').trim())
    const pasted = key.startsWith(PASTE_START) && key.slice(PASTE_START.length, -PASTE_END.length)
    this.editor.handleInput(pasted === false ? key : PASTE_START + editable(pasted) + PASTE_END)
    return line
  }

  remember(text: string): void {
    if (text === '') return
    this.editor.addToHistory(editable(text))
    addToHistory(process.env, text)
  }

  /** No row is padded to the terminal's width, so that a resize seldom rewraps one. */
  render(label: string): InputArea {
    const margin = ' '.repeat(visibleWidth(label))
    const [top, ...body] = this.editor.render(Math.max(columns() - margin.length - 1, 4))
    const [above, below] = [scrollNote(top), scrollNote(body.pop())]
    const row = Math.max(
      body.findIndex((line) => line.includes(CURSOR_MARKER)),
      0,
    )
    const column = margin.length + visibleWidth(body[row]?.split(CURSOR_MARKER)[0] ?? '')
    // The terminal's own cursor replaces the one that the editor draws.
    const typed = body.map((line) => stripVTControlCharacters(line.replace(CURSOR_MARKER, '')).trimEnd())
    return {
      rows: [
        ...above.map((note) => margin + dim(note)),
        ...typed.map((line, index) => (index === 0 ? label : margin) + line),
        ...below.map((note) => margin + dim(note)),
      ],
      cursor: { row: above.length + row, column },
    }
  }
}
