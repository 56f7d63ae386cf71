/** The checks of a plain run. Its agent works in the user's folder, so they run there. */
import { z } from 'zod'
import { remarksOnCheck } from '../../domain/checks/cannot-fail.js'
import type { CheckRef, CheckResult } from '../../domain/checks/result.js'
import { remarksOnTests } from '../../domain/checks/weakened.js'
import { betweenSnapshots } from '../agent/checkpoint.js'
import { stopBeforeChecks } from '../agent/processes.js'
import { trySnapshot } from '../agent/snapshots.js'
import { shadowFor } from '../shared/checkpoints.js'
import type { Step } from '../step/context.js'
import { checkIn, verdictSchema, withRetryAlone } from './runner.js'

/** The tree from before the work. Absent where the folder can have no checkpoints. */
export const snapshotBefore = ({ root }: { root: string }, step: Step): Promise<{ tree?: string }> =>
  step.store
    .step(step.uid, ['before the work'], z.object({ tree: z.string().optional() }))
    .once(async () => ({ tree: (await trySnapshot(root, step))?.tree }))

interface RunChecks {
  path: string
  head: string
  commands: string[]
  before?: string
  /** Runs none if the tree is still `before`. */
  ifChanged?: boolean
}

/** `tree` is what was checked, and `remarks` what can be said against a pass. */
export async function runChecks(
  { path, head, commands, before, ifChanged }: RunChecks,
  step: Step,
): Promise<{ checks: CheckResult[]; remarks: string[]; tree?: string; ran: CheckRef[] }> {
  const { workspace } = await step.data.spec(path).require()
  const { root } = workspace
  const tree = before && (await trySnapshot(root, step, { tree: before, at: 0 }))?.tree
  const [checks, remarks, ran]: [CheckResult[], string[], CheckRef[]] = [[], [], []]
  if (ifChanged && tree !== undefined && tree === before) return { checks, remarks, tree, ran }

  await stopBeforeChecks(root, step)
  for (const [index, command] of commands.entries()) {
    const ref = { session: path, number: `${head}.${index}` }
    // What a check writes stays, as with any command, and a rewind takes it back.
    const { result, passedAlone } = await betweenSnapshots(
      { agent: path, head, call: 'check', root },
      step,
      () =>
        step.store
          .step(step.uid, ['check', head, index], verdictSchema)
          .once(() =>
            withRetryAlone(root, () => checkIn(workspace, { root, command, agent: path }, step), step),
          ),
    )
    await step.data.check(ref.session, ref.number).create(result)
    checks.push(result)
    ran.push(ref)
    remarks.push(...remarksOnCheck(command, passedAlone))
  }
  if (before && tree) {
    const shadow = await shadowFor(root, step)
    remarks.push(...remarksOnTests(await shadow.diff(before, tree), commands))
    if (checks.every(({ passed }) => passed))
      await shadow.landings.notePassing(commands, step.settings.sandbox === 'off')
  }
  return { checks, remarks: remarks.map(step.redact), tree, ran }
}
