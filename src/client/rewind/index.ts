/** Rewinds and forks runs. All that could refuse is checked before the first file changes. */
import { z } from 'zod'
import { requireUnclaimed } from '../../adapters/store/claims.js'
import { parseInput, WaggleError } from '../../domain/errors.js'
import { personText } from '../../domain/run/input.js'
import { settingsOf, type Settings } from '../../domain/run/settings.js'
import { count, shellWord } from '../../domain/text.js'
import type { Engine } from '../engine.js'
import type { Follower } from '../follow/follow.js'
import type { Launch } from '../start/launch.js'
import type { RunResult } from '../runs/result.js'
import { moveFiles, type OnClash, type Rewound } from './files.js'
import { prepareFork } from './fork.js'
import { readHistory, type RunHistory } from './history.js'
import { isLive } from '../../temporal/workflows.js'

export interface UndoRewindOptions {
  onClash?: OnClash
}

/** The settings and the follower are the fork's. */
export interface RewindOptions extends UndoRewindOptions, Follower, Settings {
  /** The last step to keep. 0 is before the run. */
  to: number
  /** Starts a new run from that step. */
  instruction?: string
  /** The workflow id of that run. */
  id?: string
}

export type RewindResult = Rewound & { fork?: RunResult }

const undoSchema = z.object({
  onClash: z
    .custom(
      (given) => given === 'keep' || given === 'restore' || typeof given === 'function',
      'must be "keep", "restore" or a function',
    )
    .optional(),
})
const rewindSchema = undoSchema.extend({ to: z.int().min(0), instruction: personText.optional() })

async function idleHistory(engine: Engine, runId: string): Promise<RunHistory> {
  return engine.connected(async (server) => {
    const view = await engine.view(runId)
    if (view.open && view.kind !== 'research')
      throw new WaggleError(
        `Run ${runId} is still live. End it first, with \`waggle cancel ${shellWord(runId)}\`.`,
      )
    const history = await readHistory(engine, view)
    await requireUnclaimed(engine.store, history.root, (claim) => isLive(server, claim))
    return history
  })
}

/** Restores the files, and gives the fork that is then to be launched. */
export async function rewindFiles(
  engine: Engine,
  runId: string,
  options: RewindOptions,
): Promise<{ rewound: Rewound; fork?: Launch }> {
  const { to, instruction } = parseInput(rewindSchema, options, 'rewind')
  const history = await idleHistory(engine, runId)
  if (to > history.steps.length) {
    throw new WaggleError(
      `Run ${runId} has ${count(history.steps.length, 'step')}, so there is no step ${to}. \`waggle show ${shellWord(runId)} --steps\` lists them.`,
    )
  }
  const fork =
    instruction === undefined
      ? undefined
      : await prepareFork(engine, history, { ...settingsOf(options), to, instruction, id: options.id })
  const rewound = await moveFiles(engine.store, history, to, options.onClash)
  return rewound.status === 'complete' ? { rewound, fork } : { rewound }
}

export async function rewindRun(
  engine: Engine,
  runId: string,
  options: RewindOptions,
): Promise<RewindResult> {
  const { rewound, fork } = await rewindFiles(engine, runId, options)
  return fork ? { ...rewound, fork: await engine.launch(fork, options) } : rewound
}

export async function undoRewind(
  engine: Engine,
  runId: string,
  options: UndoRewindOptions,
): Promise<Rewound> {
  parseInput(undoSchema, options, 'undo')
  return moveFiles(engine.store, await idleHistory(engine, runId), 'undo', options.onClash)
}
