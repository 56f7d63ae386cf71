/** A run's steps with their checkpoints, and their net change as a patch. */
import { openShadow, type Change, type Shadow } from '../../adapters/checkpoints/index.js'
import { rewindRecords, settledWrite } from '../../adapters/checkpoints/run-records.js'
import { skippedNotice } from '../../adapters/checkpoints/skipped.js'
import { runData } from '../../adapters/store/run-data.js'
import { commands } from '../../domain/commands.js'
import { WaggleError } from '../../domain/errors.js'
import { backgroundWarnings, rewindWarnings, type NumberedCheckpoint } from '../../domain/rewind/timeline.js'
import { isHeldHere } from '../runs/cluster.js'
import type { ClientContext } from '../context.js'
import { readSteps, type StepRecord } from '../runs/steps.js'
import { readRun, type RunView } from '../runs/view.js'
import { unlandedWork } from '../runs/isolated.js'
import { changesOf } from './others.js'

export interface RunHistory {
  view: RunView
  uid: string
  root: string
  steps: StepRecord[]
  checkpoints: NumberedCheckpoint[]
  shadow: Shadow
  /** The files that some checkpoint lacks, which are therefore left alone. */
  skipped: string[]
  notices: string[]
}

export interface RunDiff {
  runId: string
  files: Change[]
  patch: string
  /** Warnings that the patch may miss changes, or include some that are not the run's. */
  notices: string[]
}

export async function readHistory({ store, env }: ClientContext, view: RunView): Promise<RunHistory> {
  const { runId, uid, workspace: root } = view
  if (view.kind === 'research') {
    throw new WaggleError(
      `Run ${runId} is research, which writes only its own folder. It has no checkpoints, and cannot be rewound or forked. Continue it instead.`,
      { next: commands.continueResearch(root ?? '.') },
    )
  }
  if (uid === undefined || root === undefined)
    throw new WaggleError(`Run ${runId} has not opened a workspace, so it has changed nothing.`)
  if (!(await isHeldHere(view, env)))
    throw new WaggleError(
      `The files and checkpoints of ${runId} are on the host ${view.host ?? ''}. Run this there.`,
      { code: 'setup' },
    )
  const records = rewindRecords(store, uid)
  const [stored, problem, skipped] = await Promise.all([
    records.checkpoints(),
    records.failure.read(),
    records.skipped(),
  ])
  if (problem !== undefined && stored.length === 0)
    throw new WaggleError(`Run ${runId} has no checkpoints, since none could be made: ${problem}`, {
      code: 'setup',
    })

  // Read the steps after the checkpoints, so that every checkpoint finds its step even while the run is live.
  const steps = await readSteps(store, view)
  const data = runData(store, uid)
  const shadow = await openShadow(root, env)
  const checkpoints: NumberedCheckpoint[] = []
  for (const checkpoint of stored) {
    const node = data.node(checkpoint.head)
    // An outside agent may change files before its step is stored. For any other, a missing step is damage.
    const turn =
      (await node.read()) ??
      ((await data.spec(checkpoint.agent).read())?.executor ? undefined : await node.require())
    const index = steps.findLastIndex(
      ({ agent, at }) => agent === checkpoint.agent && turn && 'at' in turn && at === turn.at,
    )
    const step = turn ? index + 1 : Math.max(steps.length, 1)
    const settled = await settledWrite(checkpoint, data, shadow)
    if (settled) checkpoints.push({ ...settled, step })
  }
  const notices = problem === undefined ? [] : [`Some steps have no checkpoint, and are left out: ${problem}`]
  notices.push(...skipped.slice(0, 10).map(skippedNotice))
  return { view, uid, root, steps, checkpoints, shadow, skipped: skipped.map(({ path }) => path), notices }
}

async function readNetChange(context: ClientContext, runId: string) {
  const history = await readHistory(context, await context.connected((server) => readRun(server, runId)))
  const changes = await changesOf(context, history)
  const unlanded = await unlandedWork(context, history)
  return {
    ...history,
    ...(unlanded?.change ?? (await history.shadow.netChange(changes, history.skipped))),
    unlanded,
    notices: [...history.notices, ...backgroundWarnings(changes)],
  }
}

/** Undefined where the checkpoints may miss a change. */
export async function changedFiles(context: ClientContext, runId: string): Promise<Change[] | undefined> {
  const { shadow, from, to, notices } = await readNetChange(context, runId)
  const files = await shadow.changes(from, to)
  return files.length === 0 && notices.length > 0 ? undefined : files
}

export async function diffRun(context: ClientContext, runId: string): Promise<RunDiff> {
  const { checkpoints, steps, shadow, notices, from, to, unlanded } = await readNetChange(context, runId)
  return {
    runId,
    files: await shadow.changes(from, to),
    patch: await shadow.diff(from, to),
    notices: [
      ...(unlanded ? [unlanded.notice] : []),
      ...notices,
      ...rewindWarnings(checkpoints, { from: steps.length, to: 0 }),
    ],
  }
}
