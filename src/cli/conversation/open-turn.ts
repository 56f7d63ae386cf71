/** A turn that was left open holds the folder, so a new conversation cannot start until it has ended. */
import { lastConversation, type Hive, type RunResult } from '../../client/index.js'
import { WaggleError } from '../../domain/errors.js'
import { oneLine } from '../../domain/text.js'
import { envOf } from '../open-hive.js'
import type { WithDialog } from '../terminal/dialog.js'
import { clean } from '../views/clean.js'
import { statusText } from '../../domain/run/describe.js'

/** The last conversation's turn, if `error` says that it is in the way. */
export async function turnInTheWay(
  error: unknown,
  hive: Hive,
  workspace: string,
): Promise<RunResult | undefined> {
  if (!(error instanceof WaggleError) || error.code !== 'conflict') return undefined
  const last = await lastConversation(workspace, envOf(hive))
  const turn = last && error.message.includes(last.runId) ? await hive.get(last.runId).status() : undefined
  return turn?.open ? turn : undefined
}

export const askAboutOpenTurn = (turn: RunResult, withDialog: WithDialog) =>
  withDialog((dialog) =>
    dialog.choose(
      clean(`An earlier turn is still open here (${statusText(turn)}): ${oneLine(turn.task, 100)}`),
      [
        { value: 'stop', label: 'Stop it', hint: 'and send your message; its changes stay' },
        { value: 'return', label: 'Return to it', hint: 'your message goes back on the line' },
      ],
    ),
  )
