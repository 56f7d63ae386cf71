/** The steps of the merge queue before a landing: put a session's change on top of those ahead, and check the result. */
import { faultPoint } from '../../../adapters/fault-points.js'
import { openCtx } from '../../../adapters/project/ctx.js'
import { projectRecords } from '../../../adapters/project/records.js'
import { briefHash } from '../../../adapters/project/rows.js'
import type { CheckRef } from '../../../domain/checks/result.js'
import { PROJECT_CHECK } from '../../../domain/project/session/checks.js'
import { conflictFailure, type SessionFailure } from '../../../domain/project/session/outcome.js'
import { judgeTree, passes, verdictSchema, type Verdict } from '../../checks/runner.js'
import { overlaysFor, stackChange, type Candidate } from '../../shared/candidates.js'
import { shadowFor } from '../../shared/checkpoints.js'
import type { Step } from '../../step/context.js'
import { lastReply, readValidPlan, whyWithdrawn, type SessionRef, type SessionStep } from './records.js'

/** `stop`: the session cannot go on, for this reason. */
export type Stacked = { candidate: Candidate } | { setback: SessionFailure } | { stop: string }

/** Merges the session's change with `onto`, or with the workspace. It changes neither folder. */
export async function stackSession(
  { onto, ...session }: SessionStep & { onto?: string },
  step: Step,
): Promise<Stacked> {
  const { root, key } = session
  const withdrawn = await whyWithdrawn(session)
  if (withdrawn !== undefined) return { stop: withdrawn }
  const shadow = await shadowFor(root, step)
  const folder = shadow.sessionFolder(key)
  const change = await folder.change()
  if (session.mends && change.to === change.from) return { stop: 'it changed nothing' }
  await folder.submit({
    tree: change.to,
    mends: session.mends,
    brief: await briefHash(openCtx(root), key),
    reply: await lastReply(session, step),
  })
  return stackChange(shadow, change, onto ?? (await shadow.snapshot()))
}

/** The verdict of the check with the key `check`, in one step of a session. */
export const verdictEntry = ({ key, number }: SessionStep, check: string, { store, uid }: Step) =>
  store.step(uid, ['session', key, number, 'verdict', check], verdictSchema)

export interface Checked {
  setback?: SessionFailure
  /** Whether the project's check passed, if there is one and it ran. */
  projectPasses?: boolean
  ran: CheckRef[]
}

/** Runs the session's check, those that it mends, and the project's. That one may fail unless `projectGates`. */
export async function checkCandidate(
  {
    candidate,
    projectGates,
    excused = [],
    ...session
  }: SessionStep & { candidate: Candidate; projectGates: boolean; excused?: string[] },
  step: Step,
): Promise<Checked> {
  const { root, key, number, mends = [] } = session
  const { from: base, tree, own } = candidate
  const shadow = await shadowFor(root, step)
  const records = projectRecords(root, step)
  const pinned = await records.pinnedChecks.require()
  const overlays = () => overlaysFor(shadow, key)
  const judged = new Map<string, Verdict>()
  const checked: Checked = { ran: [] }

  for (const check of new Set([key, ...mends, PROJECT_CHECK])) {
    const command = pinned[check]
    if (!command || excused.includes(check)) continue
    const isExpectedToFail = check === PROJECT_CHECK && !projectGates && !mends.includes(check)
    const verdict = await verdictEntry(session, check, step).once(
      async () =>
        judged.get(command) ??
        judgeTree({ root, tree, base, command, overlays, agent: key, isExpectedToFail }, step),
    )
    faultPoint('check.stored')
    const { result } = verdict
    const ref = { session: key, number: check === key ? number : `${number}/${check}` }
    await step.data.check(ref.session, ref.number).create(result)
    checked.ran.push(ref)
    judged.set(command, verdict)
    if (result.passed) await records.pass(command, tree).create(true)
    if (check === PROJECT_CHECK) checked.projectPasses = passes(verdict)
    if (passes(verdict) || isExpectedToFail) continue

    await records.lastCheck(key).write(result)
    const setback: SessionFailure =
      check === key
        ? { kind: tree === own ? 'check' : 'merged-check', detail: result.output }
        : { kind: 'other-check', of: check, command, detail: result.output }
    return { ...checked, setback }
  }
  return checked
}

/** Sends a session back to work: merges the workspace into its folder. A conflict that is still open is reported again. */
export async function catchUpSession(
  { root, key }: SessionRef,
  step: Step,
): Promise<{ tree: string } | { setback: SessionFailure }> {
  await readValidPlan(root)
  const folder = (await shadowFor(root, step)).sessionFolder(key)
  await folder.submit()
  const { tree, conflicts } = await folder.catchUp()
  const setback = conflictFailure(conflicts)
  return setback ? { setback } : { tree }
}
