/** The conversation's commands: their names, their help, and how a line is told from a message. */
import { existsSync } from 'node:fs'
import { wrapToRows } from '../terminal/screen.js'
import { bold, cyan, dim, lines } from '../views/style.js'

const COMMANDS = {
  plan: { takes: '[MESSAGE]', does: 'plan first; nothing changes before you approve' },
  execute: { takes: '[MESSAGE]', does: 'work at once, with no plan' },
  diff: { takes: '[all]', does: 'the last changes in full, or every turn’s' },
  rewind: { takes: '', does: 'take back the last turn, with its files' },
  model: { takes: '[NAME]', does: 'show or change the model' },
  cost: { takes: '', does: 'tokens and cost, by turn' },
  image: { takes: '[FILE]', does: 'attach an image to the next turn; alone, drop them' },
  open: { takes: '[PORT]', does: 'reach a background server from this machine' },
  resume: { takes: '[FLAGS]', does: 'go on with a parked turn, or the last conversation' },
  new: { takes: '', does: 'start a new conversation' },
  help: { takes: '', does: 'commands and keys' },
  exit: { takes: '', does: 'leave; an open turn is paused' },
}
export type CommandName = keyof typeof COMMANDS
const NAMES = Object.keys(COMMANDS) as CommandName[]

const KEYS = {
  Enter: 'send; during a turn, as a note to the agent',
  'Ctrl-J': 'a new line; also Alt-Enter, or \\ and Enter',
  Tab: 'switch between plan and execute',
  Esc: 'stop the turn, and keep the conversation',
  '↑ ↓': 'earlier messages',
  'Ctrl-C': 'clear the line, or stop the turn',
  'Ctrl-D': 'leave',
}

export type Line = { command: CommandName; argument: string } | { message: string } | { problem: string }

/** A path or a route is a message, as in `/usr/bin is full` and `/login fails`. A lone unknown word is taken for a typo. */
export function readLine(text: string): Line {
  const [, word, argument = ''] = /^\/(\w*)(?:\s+([^]*))?$/.exec(text) ?? []
  if (word === undefined) return { message: text }
  const command = NAMES.find((name) => name === word.toLowerCase().replace(/^quit$/, 'exit'))
  if (!command)
    return argument !== '' || (word !== '' && existsSync(text))
      ? { message: text }
      : { problem: `There is no command ${text}.` }
  if (argument !== '' && COMMANDS[command].takes === '')
    return { problem: `/${command} takes nothing after it.` }
  return { command, argument }
}

/** The commands that the line could still become. */
export const completions = (text: string): CommandName[] =>
  /^\/\w*$/.test(text) ? NAMES.filter((name) => name.startsWith(text.slice(1).toLowerCase())) : []

const NAME_COLUMNS = 21

const helpRow = (name: string, does: string): string =>
  `${cyan(`  ${name}`.padEnd(NAME_COLUMNS))}${dim(does)}`

const usage = (name: CommandName): string => `/${name} ${COMMANDS[name].takes}`

export const commandRow = (name: CommandName): string => helpRow(usage(name), COMMANDS[name].does)

const wrappedRows = (name: string, does: string): string[] =>
  wrapToRows(does, NAME_COLUMNS).map((row, index) => helpRow(index === 0 ? name : '', row.trim()))

export const helpText = (): string =>
  lines(
    bold('Commands'),
    ...NAMES.flatMap((name) => wrappedRows(usage(name), COMMANDS[name].does)),
    bold('Keys'),
    ...Object.entries(KEYS).flatMap(([key, does]) => wrappedRows(key, does)),
  )
