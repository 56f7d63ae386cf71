import type { Change } from '../../adapters/checkpoints/index.js'
import { rewindRecords } from '../../adapters/checkpoints/run-records.js'
import { WaggleError } from '../../domain/errors.js'
import { backgroundWarnings, changesToApply, rewindWarnings } from '../../domain/rewind/timeline.js'
import type { ClientContext } from '../context.js'
import type { StepRecord } from '../runs/steps.js'
import { readRun } from '../runs/view.js'
import { currentStep, NOT_RESTORED_NOTICE } from './files.js'
import { readHistory } from './history.js'
import { requireWholeLanding } from './index.js'
import { changesOf } from './others.js'

/** Names a step without its number, which only a read of all steps gives. */
export type StepRef = Pick<StepRecord, 'agent' | 'at'>

export interface RewindPreview {
  /** The `to` of that rewind. */
  to: number
  steps: number
  /** What would happen to each file that does not clash. */
  files: Change[]
  clashes: string[]
  notices: string[]
}

export async function previewRewind(
  context: ClientContext,
  runId: string,
  { agent, at }: StepRef,
): Promise<RewindPreview> {
  const history = await readHistory(context, await context.connected((server) => readRun(server, runId)))
  const { uid, steps, shadow, checkpoints } = history
  const to = steps.findIndex((step) => step.agent === agent && step.at === at)
  if (to < 0)
    throw new WaggleError(`Run ${runId} has no step of ${agent} at ${at}. Name one of its steps.`, {
      code: 'not_found',
    })
  requireWholeLanding(history, to)
  const { stack = [] } = (await rewindRecords(context.store, uid).rewinds.read()) ?? {}
  const range = { from: currentStep(stack, history), to }
  const changes = changesToApply(await changesOf(context, history), range)
  const replay = await shadow.replay(changes, history.skipped)
  return {
    to,
    steps: steps.length,
    files: await shadow.changes(replay.from, await replay.settle([])),
    clashes: replay.clashes,
    notices: [
      ...history.notices,
      ...rewindWarnings(checkpoints, range),
      ...backgroundWarnings(changes),
      NOT_RESTORED_NOTICE,
    ],
  }
}
