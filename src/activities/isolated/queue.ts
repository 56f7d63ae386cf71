/** An isolated run's steps in the merge queue: merge its change with the user's folder, check the result, and land it. */
import { rewindRecords } from '../../adapters/checkpoints/run-records.js'
import { faultPoint } from '../../adapters/fault-points.js'
import { hashOf } from '../../adapters/hash.js'
import { land } from '../../adapters/project/landing.js'
import type { LandingFailure } from '../../domain/agent/isolation.js'
import { remarksOnCheck } from '../../domain/checks/cannot-fail.js'
import type { CheckRef, CheckResult } from '../../domain/checks/result.js'
import { remarksOnTests } from '../../domain/checks/weakened.js'
import { WaggleError } from '../../domain/errors.js'
import { oneLine } from '../../domain/text.js'
import { judgeTree, passes, verdictSchema, type TreeCheck } from '../checks/runner.js'
import {
  keepUnlanded,
  overlaysFor,
  stackChange,
  treesOfLanding,
  type Candidate,
} from '../shared/candidates.js'
import type { Step } from '../step/context.js'
import { copyOf } from './copy.js'

/** `at` is when the user's folder held `from`. */
export type TimedCandidate = Candidate & { at: number }

export async function stackCopy(
  { root }: { root: string },
  step: Step,
): Promise<{ candidate: TimedCandidate } | { setback: LandingFailure }> {
  const { shadow, folder } = await copyOf(root, step)
  const change = await folder.change()
  // Under the lock, each landing is either in the snapshot or later than `at`.
  const { at, from } = await shadow.landings.exclusively(async () => ({
    from: await shadow.snapshot(),
    at: Date.now(),
  }))
  const stacked = await stackChange(shadow, change, from)
  return 'setback' in stacked ? stacked : { candidate: { ...stacked.candidate, at } }
}

/** `path` and `head` name the agent and its last reply. */
interface Submission {
  root: string
  path: string
  head: string
  candidate: TimedCandidate
}

export interface CheckedCopy {
  /** The run's own checks, and then any check of another run that the change breaks. */
  checks: CheckResult[]
  remarks: string[]
  /** A check passes only with ignored files, which do not land. */
  needsOverlays?: boolean
  setback?: Pick<LandingFailure, 'kind'>
  ran: CheckRef[]
}

/** Runs the run's checks on the candidate, and then those of the runs that were verified since its copy was made. */
export async function checkCopy(
  { root, path, head, candidate, commands }: Submission & { commands: string[] },
  step: Step,
): Promise<CheckedCopy> {
  const { from: base, tree, own } = candidate
  const { shadow, key, folder } = await copyOf(root, step)
  const overlays = () => overlaysFor(shadow, key)
  const checked: CheckedCopy = { checks: [], remarks: [], ran: [] }

  const judge = (command: string, where: Pick<TreeCheck, 'tree' | 'agent'>, as = step) =>
    step.store
      .step(step.uid, ['verdict', head, where.tree, command], verdictSchema)
      .once(() => judgeTree({ root, base, command, overlays, ...where }, as))
  async function publish(result: CheckResult): Promise<void> {
    faultPoint('check.stored')
    const ref = { session: path, number: hashOf(JSON.stringify([head, tree, result.command])) }
    await step.data.check(ref.session, ref.number).create(result)
    checked.ran.push(ref)
  }

  for (const command of commands) {
    const verdict = await judge(command, { tree, agent: path })
    await publish(verdict.result)
    checked.checks.push(verdict.result)
    checked.remarks.push(...remarksOnCheck(command, verdict.passedAlone))
    checked.needsOverlays ||= verdict.needsOverlays
    if (!passes(verdict)) checked.setback = { kind: tree === own ? 'check' : 'merged-check' }
  }
  if (commands.length > 0) checked.remarks.push(...remarksOnTests(await shadow.diff(base, tree), commands))
  checked.remarks = checked.remarks.map(step.redact)
  if (checked.setback || tree === base) return checked

  for (const { command, unsandboxed } of await shadow.landings.passingSince(await folder.madeAt())) {
    if (commands.includes(command)) continue
    // A check that was trusted only with the sandbox never runs outside it.
    const as = unsandboxed ? step : { ...step, settings: { ...step.settings, sandbox: undefined } }
    const verdict = await judge(command, { tree }, as)
    if (verdict.result.passed) continue
    // A check that fails without this change, as after a rewind or the user's edit, is not this run's to mend.
    if (!(await judge(command, { tree: base }, as)).result.passed) continue
    await publish(verdict.result)
    return { ...checked, checks: [...checked.checks, verdict.result], setback: { kind: 'other-check' } }
  }
  return checked
}

/**
 * `after` is the user's folder once the change is in it. `overtaken`: another run has finished since the check.
 * `moved` names the files that the user has changed since, or that are in the way.
 */
export type LandedCopy = { after: string; remarks: string[] } | { overtaken: true } | { moved: string }

interface LandingRequest extends Submission {
  passing: string[]
  needsOverlays?: boolean
  /** Lands although the user has edited other files since the check began. */
  despiteEdits: boolean
}

export async function landCopy(request: LandingRequest, step: Step): Promise<LandedCopy> {
  const { root, path: agent, head, candidate, passing } = request
  const { store, uid } = step
  const { shadow, key, runId } = await copyOf(root, step)
  // One id for the whole run, so that it lands at most once.
  const name = { id: hashOf(uid), key }

  const result = await land<{ overtaken: true } | { clashes: string[] }>(
    { root, shadow, store },
    name,
    async () => {
      const { landings } = shadow
      const news = [...(await landings.since(candidate.at)), ...(await landings.passingSince(candidate.at))]
      if (news.length > 0) return { overtaken: true }
      const trees = await treesOfLanding(shadow, candidate, request.despiteEdits)
      if ('clashes' in trees) return trees
      const unlanded = await keepUnlanded(shadow, { ...name, ...trees }, request.needsOverlays)
      await rewindRecords(store, uid).layout.write(await shadow.layout(trees.before))
      // Word of a cancel reaches a step seconds late, and the user may have been told by then that nothing landed.
      if (!(await step.isLive({ runId, uid }))) throw new WaggleError('The run ended before it landed.')
      const record = { uid, agent, head, at: Date.now(), brief: '', reply: '', verified: false, passing }
      return { ...name, ...trees, ...unlanded, ...record, unsandboxed: step.settings.sandbox === 'off' }
    },
  )
  if ('overtaken' in result) return result
  if ('clashes' in result) return { moved: oneLine(result.clashes.join(', '), 200) }
  return { after: result.landing.after, remarks: result.landing.remarks.map(step.redact) }
}
