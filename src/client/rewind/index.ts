/** Rewinds and forks runs. Every check runs before the first file changes. */
import { z } from 'zod'
import { waggleHome } from '../../adapters/fs/paths.js'
import { removeStaleTempFiles } from '../../adapters/fs/temp-files.js'
import { settleLandings } from '../../adapters/project/landing.js'
import { requireUnclaimed } from '../../adapters/store/claims.js'
import { commands } from '../../domain/commands.js'
import { parseInput, WaggleError } from '../../domain/errors.js'
import { personText } from '../../domain/run/input.js'
import { settingsOf } from '../../domain/run/settings.js'
import { count } from '../../domain/text.js'
import type { ClientContext } from '../context.js'
import { noteRewind } from '../conversation/turns.js'
import { readResult } from '../runs/result.js'
import { readRun } from '../runs/view.js'
import { startAndWait, startRun } from '../start/start-run.js'
import type { RewindOptions, RewindResult, UndoRewindOptions } from './options.js'
import { restoreFiles, type Rewound } from './files.js'
import { prepareFork } from './fork.js'
import { readHistory, type RunHistory } from './history.js'
import { isLive } from '../../temporal/workflows.js'

const undoSchema = z.object({
  onClash: z
    .custom(
      (given) => given === 'keep' || given === 'restore' || typeof given === 'function',
      'must be "keep", "restore" or a function',
    )
    .optional(),
})
const rewindSchema = undoSchema.extend({ to: z.int().min(0), instruction: personText.optional() })

async function requireRewindable(context: ClientContext, runId: string): Promise<RunHistory> {
  return context.connected(async (server) => {
    const view = await readRun(server, runId)
    if (view.open && view.kind !== 'research')
      throw new WaggleError(`Run ${runId} is still live. Cancel it first.`, {
        code: 'conflict',
        next: commands.cancel(runId),
      })
    const { root } = await readHistory(context, view)
    await requireUnclaimed(context.store, root, (claim) => isLive(server, claim))
    await removeStaleTempFiles(waggleHome(context.env))
    // Settling a landing adds its checkpoint, so the history is read again.
    await settleLandings(root, context, 'drop')
    return readHistory(context, view)
  })
}

const restoreAndTell: typeof restoreFiles = async (context, history, ...rest) => {
  const rewound = await restoreFiles(context, history, ...rest)
  const paths = rewound.files.map(({ path }) => path)
  await context.connected((server) => noteRewind(server, history.view, paths))
  return rewound
}

/** The user's folder never held a part of an isolated run's work. */
export function requireWholeLanding({ view, steps }: RunHistory, to: number): void {
  const firstWork = steps.findIndex(({ agent }) => !/^plan(\/|$)/.test(agent))
  if (!view.isolated || firstWork < 0 || to <= firstWork || to === steps.length) return
  throw new WaggleError(
    `Run ${view.runId} is isolated, so its work lands as one change, and step ${to} is in the middle of it. Rewind to step ${firstWork} to take all of it back.`,
  )
}

/** Restores the files and, with an instruction, runs the fork until it stops. */
export async function rewindRun(
  context: ClientContext,
  runId: string,
  options: RewindOptions,
): Promise<RewindResult> {
  const { to, instruction } = parseInput(rewindSchema, options, 'rewind')
  const history = await requireRewindable(context, runId)
  if (to > history.steps.length) {
    throw new WaggleError(
      `Run ${runId} has ${count(history.steps.length, 'step')}, so there is no step ${to}. Name one of its steps.`,
      { next: commands.steps(runId), field: 'to' },
    )
  }
  requireWholeLanding(history, to)
  const fork =
    instruction === undefined
      ? undefined
      : await prepareFork(context, history, { ...settingsOf(options), to, instruction, id: options.id })
  const rewound = await restoreAndTell(context, history, to, options.onClash)
  if (!fork || rewound.status !== 'complete') return rewound
  options.onFork?.(rewound)
  if (options.waits !== false) return { ...rewound, fork: await startAndWait(context, fork, options) }
  const forkId = await startRun(context, fork)
  return {
    ...rewound,
    fork: await context.connected(async (server) =>
      readResult(context, server, await readRun(server, forkId)),
    ),
  }
}

export async function undoRewind(
  context: ClientContext,
  runId: string,
  options: UndoRewindOptions,
): Promise<Rewound> {
  parseInput(undoSchema, options, 'undo')
  return restoreAndTell(context, await requireRewindable(context, runId), 'undo', options.onClash)
}
