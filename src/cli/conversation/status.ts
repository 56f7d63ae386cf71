/** Where the conversation stands, and the rows around the editor that say so. */
import { basename } from 'node:path'
import { oneLine } from '../../domain/text.js'
import { clean } from '../views/clean.js'
import { bold, cyan, dim, green } from '../views/style.js'

export type Mode = 'plan' | 'execute'

export interface Status {
  /** The mode of the next turn. */
  mode: Mode
  /** Absent between turns. */
  turn?: { mode: Mode; state: 'running' | 'stopping' | 'parked' }
  /** The last conversation here, until the user goes on with it or starts another. */
  offered?: string
  model?: string
  /** The outside agent that executes. */
  executor?: string
  /** Messages that the agent has not read yet, oldest first. */
  waiting: { text: string; isSent: boolean }[]
  /** Paths of the images that go with the next turn. */
  images: string[]
  /** How many messages and commands are under way, or wait for their turn. */
  queued: number
  isLeaving?: boolean
}

const modeLabel = (mode: Mode): string => bold((mode === 'plan' ? cyan : green)(`${mode} ❯ `))

export const editorLabel = ({ mode, turn }: Status): string => (turn ? bold('note ❯ ') : modeLabel(mode))

export const rowsAbove = ({ waiting, images }: Status): string[] => [
  ...waiting.map(({ text, isSent }) =>
    dim(`${isSent ? 'waiting for the agent' : 'sending'}: ${oneLine(clean(text), 300)}`),
  ),
  ...images.map((path) => dim(`for the next turn: ${oneLine(clean(basename(path)))}`)),
]

/** The most useful part comes first, since a narrow terminal cuts the rest. */
export function footerParts(status: Status, isLineEmpty: boolean): (string | false | undefined)[] {
  const { mode, turn, offered, model, executor, queued, isLeaving } = status
  if (isLeaving) return [turn ? 'pausing the turn…' : 'leaving…', 'Ctrl-D: at once']
  if (!turn && queued > 0) return ['one moment…']
  const toggle = `Tab: ${mode === 'plan' ? 'execute' : 'plan'}`
  const worker = mode === 'execute' ? (executor ?? model) : model
  if (!turn)
    return [
      isLineEmpty && offered && 'Enter: go on with the last',
      toggle,
      '/help',
      worker && oneLine(clean(worker)),
    ]
  if (turn.state === 'stopping') return ['stopping…']
  return [
    turn.state === 'parked' ? 'parked · /resume: try again' : turn.mode === 'plan' ? 'planning' : 'executing',
    'Esc: stop',
    mode !== turn.mode && `next turn: ${mode}`,
  ]
}
