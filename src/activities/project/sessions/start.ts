import { openBranch } from '../../../adapters/checkpoints/index.js'
import { rewindRecords } from '../../../adapters/checkpoints/run-records.js'
import type { Skipped } from '../../../adapters/checkpoints/skipped.js'
import { settleLandings } from '../../../adapters/project/landing.js'
import { projectRecords } from '../../../adapters/project/records.js'
import type { CheckRef } from '../../../domain/checks/result.js'
import { startableSessions } from '../../../domain/project/plan/index.js'
import { failsAtStart, PROJECT_CHECK } from '../../../domain/project/session/checks.js'
import type { Question } from '../../../domain/run/questions.js'
import { judgeTree, passes } from '../../checks/runner.js'
import { noteSkipped, shadowFor } from '../../shared/checkpoints.js'
import type { Step } from '../../step/context.js'
import { readValidPlan } from './records.js'

/** Records where the run starts from, and runs the project's check there. `question` is set if that fails. */
export async function startProject(
  { root, commit }: { root: string; commit?: boolean },
  step: Step,
): Promise<{ notices: string[]; question?: Question; ran: CheckRef[] }> {
  const notices = await settleLandings(root, step, 'make')
  const shadow = await shadowFor(root, step)
  const records = projectRecords(root, step)
  const skipped: Skipped[] = []
  const { tree } = await records.start.once(async () => ({
    tree: await shadow.snapshot(undefined, (file) => skipped.push(file)),
    ref: commit ? (await openBranch(root, step.env)).ref : undefined,
  }))
  await noteSkipped(skipped, step)
  await rewindRecords(step.store, step.uid).layout.once(() => shadow.layout(tree))
  const command = (await records.pinnedChecks.require())[PROJECT_CHECK]
  const hasWork = startableSessions(await readValidPlan(root), { running: [], passedOver: [] }).length > 0
  if (!command || !hasWork) return { notices, ran: [] }

  const verdict = await judgeTree(
    { root, tree, command, overlays: () => shadow.overlays(), agent: PROJECT_CHECK },
    step,
  )
  const ref = { session: PROJECT_CHECK, number: 'start' }
  await step.data.check(ref.session, ref.number).write(verdict.result)
  if (verdict.result.passed) await records.pass(command, tree).create(true)
  return { notices, ran: [ref], question: passes(verdict) ? undefined : failsAtStart(verdict.result) }
}
