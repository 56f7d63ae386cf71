/** Ends a project run: brings outcomes and reports in line with the final checks, and summarizes. */
import { openCtx } from '../../../adapters/project/ctx.js'
import { changeRows, projectRecords } from '../../../adapters/project/records.js'
import { remarksIn, renderReport, verdictIn, withFinalCheck } from '../../../domain/project/files/report.js'
import { isFinished, type ProjectPlan } from '../../../domain/project/plan/index.js'
import { changedChecks, PROJECT_CHECK } from '../../../domain/project/session/checks.js'
import { remarksAfter, type FinalVerdicts } from '../../../domain/project/session/final.js'
import { objectionIn } from '../../../domain/checks/remarks.js'
import type { SessionOutcome } from '../../../domain/project/session/outcome.js'
import { viewOf, type PlanView } from '../../../domain/project/session/rows.js'
import { summarize } from '../../../domain/project/session/summary.js'
import { shadowFor } from '../../shared/checkpoints.js'
import type { Step } from '../../step/context.js'
import { readChecks } from './open-project.js'
import { readValidPlan } from './records.js'

/** Remembers only the checks that changed during the run: later edits are the user's. */
async function rememberChangedChecks(root: string, plan: ProjectPlan, step: Step): Promise<void> {
  const { pinnedChecks, approvedChecks } = projectRecords(root, step)
  const checks = await pinnedChecks.require()
  // A session added during the run has no approved check.
  const added = plan.sessions.filter((session) => !(session.key in checks) && !isFinished(session))
  const approved = {
    ...Object.fromEntries(added.map(({ key }) => [key, null])),
    ...(await approvedChecks.read()),
  }
  const current = await readChecks(
    root,
    plan.sessions.filter(({ key }) => key in approved),
  )
  const changed = changedChecks(approved, current)
  await approvedChecks.write(Object.fromEntries(changed.map((key) => [key, approved[key] ?? null])))
}

/** Returns the outcomes that the verdicts change. An earlier run's session gets one if there is more to say than a pass. */
async function applyVerdicts(root: string, verdicts: FinalVerdicts, step: Step): Promise<SessionOutcome[]> {
  const ctx = openCtx(root)
  const changed: SessionOutcome[] = []
  for (const verdict of verdicts) {
    for (const key of verdict.keys.filter((each) => each !== PROJECT_CHECK)) {
      const entry = projectRecords(root, step).outcome(key)
      const stored = await entry.read()
      const report = (await ctx.readReport(key)) ?? renderReport({ name: key, status: 'completed' })
      const old = stored?.remarks ?? remarksIn(report)
      const remarks = remarksAfter(old, key, verdict)
      const end = objectionIn(remarks) ?? 'verified'
      if (end === (stored?.end ?? verdictIn(report)) && remarks.join() === old.join() && end !== 'failing') {
        if (!stored && end === 'unverified' && verdict.needs !== undefined)
          changed.push({ key, status: 'completed', end, remarks })
        continue
      }
      await ctx.writeReport(key, withFinalCheck(report, verdict.result, remarks))
      changed.push({ ...stored, key, status: 'completed', end, remarks })
    }
  }
  return changed
}

/**
 * Summarizes the run. `isWhole` means that it was to run every session, so one that was already blocked
 * also fails it.
 */
export async function closeProject(
  { root, isWhole }: { root: string; isWhole: boolean },
  step: Step,
): Promise<{ view: PlanView; message: string; failed: boolean; changed?: SessionOutcome[] }> {
  const records = projectRecords(root, step)
  const [plan, ended, verdicts = []] = await Promise.all([
    readValidPlan(root),
    records.outcomes(),
    records.finalVerdicts.read(),
  ])
  await rememberChangedChecks(root, plan, step)
  const changed = await applyVerdicts(root, verdicts, step)
  if ((await openCtx(root).readState()).finalChecks === 'due')
    await openCtx(root).changeState({ finalChecks: 'run' })
  if (ended.length > 0) await changeRows(root, [], step)
  await (await shadowFor(root, step)).removeCheckCopies()

  const outcomes = [...new Map([...ended, ...changed].map((outcome) => [outcome.key, outcome])).values()]
  const countsEarlierBlocks = isWhole || ended.length === 0
  const isBlocked =
    plan.counts.blocked > 0 && (countsEarlierBlocks || ended.some(({ end }) => end === 'blocked'))
  const checkFails = verdicts.some(
    ({ result, cause, keys }) => cause ?? (!result.passed && keys.includes(PROJECT_CHECK)),
  )
  return {
    view: viewOf(plan),
    message: summarize(plan, outcomes, verdicts),
    failed: isBlocked || checkFails,
    changed,
  }
}
