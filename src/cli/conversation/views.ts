/** The conversation's permanent lines, other than a turn's progress. */
import { redactor, type FileChange, type ProcessInfo, type RunResult } from '../../client/index.js'
import { messageOf, withNext, WaggleError } from '../../domain/errors.js'
import type { Cause } from '../../domain/run/memo.js'
import { totalUsage } from '../../domain/run/usage.js'
import { count, oneLine, paragraphs } from '../../domain/text.js'
import { fit, wrapped, wrapToRows } from '../terminal/screen.js'
import { clean, cleanAll } from '../views/clean.js'
import { highlight } from '../views/markdown.js'
import { filesChanged, tasksLeft } from '../views/outcome.js'
import { describeWake, spendText, usageText } from '../../domain/run/describe.js'
import { statusView } from '../views/run.js'
import { bold, cyan, dim, indent, lines, red, yellow } from '../views/style.js'

const MAX_MESSAGE_LINES = 12
const MAX_RECAP_TURNS = 5
const MAX_RECAP_LINES = 20

function firstLines(text: string, limit: number): string {
  const all = text.split('\n')
  return all.length <= limit
    ? text
    : `${all.slice(0, limit).join('\n')}\n${dim(`… ${count(all.length - limit, 'more line')}`)}`
}

export function userMessage(text: string): string {
  const rows = wrapToRows(clean(redactor(process.env)(text)), 2).join('\n')
  return `${bold(cyan('❯'))} ${indent(firstLines(bold(rows), MAX_MESSAGE_LINES)).trimStart()}`
}

export const problemView = (error: unknown): string =>
  wrapped(
    `\n${red('✗')} ${oneLine(clean(error instanceof WaggleError ? withNext(error) : messageOf(error)), 2000)}`,
  )

export const parkedView = ({ message, resumeWith }: Cause, wakeAt: string | undefined): string =>
  `\n${wrapped(
    lines(
      yellow(`■ ${clean(message)}`),
      wakeAt && dim(describeWake(wakeAt)),
      resumeWith && dim(`To go on: /resume ${clean(resumeWith)}`),
    ),
  )}`

/** How a turn ended: its status and cost, the checks, the files changed and the tasks left. */
export function turnEnd(result: RunResult, files: FileChange[] | undefined): string {
  // The status line says all that there is to say of a turn that the user stopped.
  const isStopped = result.interrupted?.reason === 'cancelled'
  const shown =
    result.interrupted && isStopped
      ? { ...result, interrupted: { ...result.interrupted, message: '' } }
      : result
  const onlyPlanned = result.phase === 'planning' && files?.length === 0
  return lines(statusView(shown), files && !onlyPlanned && filesChanged(files), tasksLeft(result))
}

export const processesView = (processes: ProcessInfo[]): string =>
  lines(
    ...processes
      .filter(({ running }) => running)
      .map(
        ({ command, ports }) =>
          `  Running: ${oneLine(clean(command), 60)}${dim(ports.map((port) => `  /open ${port}`).join(''))}`,
      ),
  )

/** The last few turns, with the last reply at some length. */
export function recap(turns: RunResult[]): string {
  const shown = cleanAll(turns.slice(-MAX_RECAP_TURNS))
  return paragraphs(
    turns.length > shown.length && dim(`… ${count(turns.length - shown.length, 'earlier turn')}`),
    ...shown.map((turn) =>
      lines(
        userMessage(turn.task),
        turn === shown.at(-1)
          ? firstLines(highlight(turn.response, wrapped), MAX_RECAP_LINES)
          : fit(dim(oneLine(turn.response || (turn.interrupted?.message ?? turn.error ?? ''), 300))),
      ),
    ),
  )
}

export const costView = (turns: RunResult[]): string =>
  lines(
    ...turns.map(({ task, usage }, index) =>
      fit(`${dim(`${index + 1}.`)} ${spendText(usage)}  ${dim(oneLine(clean(task)))}`),
    ),
    wrapped(`${bold('Total:')} ${usageText(totalUsage(turns.map(({ usage }) => usage)))}`),
  )
