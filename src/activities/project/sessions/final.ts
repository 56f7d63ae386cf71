/** Runs every completed session's check, and the project's, on the final tree, and traces each failure. */
import pLimit from 'p-limit'
import type { Landing, Overlay, Shadow } from '../../../adapters/checkpoints/index.js'
import { hashOf } from '../../../adapters/hash.js'
import { projectRecords } from '../../../adapters/project/records.js'
import type { CheckRef } from '../../../domain/checks/result.js'
import { whatToSupply } from '../../../domain/checks/unlanded.js'
import { PROJECT_CHECK } from '../../../domain/project/session/checks.js'
import {
  bisect,
  finalVerdictSchema,
  repairsFor,
  type FailureCause,
  type FinalVerdict,
  type FinalVerdicts,
} from '../../../domain/project/session/final.js'
import type { SessionFailure } from '../../../domain/project/session/outcome.js'
import {
  checkFolder,
  checkLock,
  checkTree,
  isMounted,
  judgeTree,
  type TreeCheck,
} from '../../checks/runner.js'
import { shadowFor } from '../../shared/checkpoints.js'
import type { Step } from '../../step/context.js'
import { readValidPlan } from './records.js'

export interface Repair {
  key: string
  /** Where the session's conversation ended. */
  head?: string
  /** The keys of the checks that it broke, and how the first fails. */
  mends: string[]
  failure: SessionFailure
  /** Its own check and the project's, where they fail for another cause. */
  excused: string[]
}

const landingsOfRun = async (shadow: Shadow, { uid }: Step): Promise<Landing[]> =>
  (await shadow.landings.closed()).filter((landing) => landing.uid === uid)

/**
 * The overlays with which a check passes, if any. Packages alone are tried first, for the shortest advice. Then come
 * the overlays from when its session landed, since a later session's build may lack that session's work.
 */
async function overlaysThatHelp(
  check: TreeCheck,
  keys: string[],
  step: Step,
): Promise<Overlay[] | undefined> {
  const shadow = await shadowFor(check.root, step)
  const [all, landings] = await Promise.all([shadow.overlays(), shadow.landings.closed(keys)])
  const own = landings.at(-1)
  const earlier = all.filter(({ at }) => own && at <= (own.overlay?.at ?? own.at))
  const packagesOnly = all
    .filter(({ packages }) => packages.length > 0)
    .map((each) => ({ ...each, files: [] }))
  const choices = new Map([packagesOnly, earlier, all].map((choice) => [JSON.stringify(choice), choice]))
  for (const overlays of choices.values()) {
    if (
      overlays.length > 0 &&
      (await checkLock(check.root).shared(() => checkTree({ ...check, overlays }, step))).result.passed
    )
      return overlays
  }
  return undefined
}

/** Bisects the run's trees, from the last at which the check is known to have passed. */
async function traceFailure(check: TreeCheck, keys: string[], step: Step): Promise<FailureCause> {
  const { root, command } = check
  const shadow = await shadowFor(root, step)
  const { start, pass } = projectRecords(root, step)
  const [began, landings] = await Promise.all([start.read(), landingsOfRun(shadow, step)])
  const states = [
    ...(began ? [{ tree: began.tree }] : []),
    ...landings.flatMap(({ before, to, after, key }) => [
      { tree: before },
      { tree: to, key },
      { tree: after },
    ]),
    { tree: check.tree },
  ].filter((state, index, all) => 'key' in state || state.tree !== all[index - 1]?.tree) as {
    tree: string
    key?: string
  }[]
  const passesAt = async (index: number) => {
    const earlier = { root, command, tree: states[index]?.tree ?? check.tree }
    return (
      (await judgeTree(earlier, step)).result.passed ||
      (await overlaysThatHelp(earlier, keys, step)) !== undefined
    )
  }
  const causeAt = (index: number): FailureCause => {
    const key = states[index]?.key
    return key === undefined ? { kind: index === 0 ? 'before' : 'edit' } : { kind: 'landing', key }
  }

  const last = states.length - 1
  const ownLanding = states.findLastIndex(({ key }) => key !== undefined && keys.includes(key))
  if (!isMounted(step) && (await passesAt(last)))
    return ownLanding < 0 ? { kind: 'folder' } : causeAt(ownLanding)
  const passed = await Promise.all(states.map(({ tree }) => pass(command, tree).read()))
  const first = Math.max(0, ownLanding, passed.findLastIndex(Boolean))
  if (first === last || !(await passesAt(first))) return causeAt(first)
  return causeAt(await bisect(first, last, passesAt))
}

/** In Linux's sandbox a copy stands for the user's folder exactly. Elsewhere only that folder can decide. */
async function judgeFinal(
  check: Omit<TreeCheck, 'overlays'>,
  keys: string[],
  step: Step,
): Promise<FinalVerdict> {
  const { root } = check
  const run = () => (isMounted(step) ? checkTree : checkFolder)(check, step)
  const first = isMounted(step)
    ? (await checkLock(root).shared(run)).result
    : await checkLock(root).exclusive(run)
  if (first.passed) return { result: first }
  const result = await checkLock(root).exclusive(run)
  if (result.passed) return { result, retried: true }

  const overlays = await overlaysThatHelp(check, keys, step)
  // Where a copy passes without them too, they are not what the user's folder lacks.
  if (overlays && (isMounted(step) || !(await judgeTree(check, step)).result.passed))
    return { result, needs: whatToSupply(overlays) }
  return { result, cause: await traceFailure(check, keys, step) }
}

/** Besides the sessions that broke a check, those whose repair was finished when an earlier run was cancelled. */
async function repairsOf(
  root: string,
  verdicts: FinalVerdicts,
  completed: string[],
  step: Step,
): Promise<Repair[]> {
  const shadow = await shadowFor(root, step)
  const repairs = repairsFor(verdicts)
  const failing = verdicts.filter(({ cause }) => cause).flatMap(({ keys }) => keys)
  for (const key of failing.length > 0 ? completed : []) {
    const mends = (await shadow.sessionFolder(key).submission())?.mends?.filter((check) =>
      failing.includes(check),
    )
    if (mends?.length) repairs.set(key, mends)
  }
  const landings = repairs.size > 0 ? await landingsOfRun(shadow, step) : []
  return [...repairs].flatMap(([key, mends]): Repair[] => {
    const [of = key] = mends
    const { command, output = '' } = verdicts.find(({ keys }) => keys.includes(of))?.result ?? {}
    const excused = [key, PROJECT_CHECK].filter((check) => failing.includes(check) && !mends.includes(check))
    const head = landings.findLast((landing) => landing.key === key)?.head
    return completed.includes(key)
      ? [{ key, head, mends, excused, failure: { kind: 'broke-check', of, command, detail: output } }]
      : []
  })
}

export async function checkProject(
  { root, round, parallel }: { root: string; round: number; parallel: number },
  step: Step,
): Promise<{ repairs: Repair[]; ran: CheckRef[] }> {
  const records = projectRecords(root, step)
  const [plan, pinned] = await Promise.all([readValidPlan(root), records.pinnedChecks.require()])
  const completed = plan.sessions.filter(({ status }) => status === 'completed').map(({ key }) => key)
  const keysByCommand = new Map<string, string[]>()
  for (const key of [...completed, PROJECT_CHECK]) {
    const command = pinned[key]
    if (command) keysByCommand.set(command, [...(keysByCommand.get(command) ?? []), key])
  }

  const tree = await (await shadowFor(root, step)).snapshot()
  const ran: CheckRef[] = []
  const verdicts = await pLimit(parallel).map(keysByCommand, async ([command, keys]) => {
    const verdict = await step.store
      .step(step.uid, ['final check', tree, hashOf(command)], finalVerdictSchema)
      .once(() => judgeFinal({ root, tree, command, agent: keys[0] }, keys, step))
    const ref = { session: keys[0] ?? '', number: `final-${round}` }
    await step.data.check(ref.session, ref.number).write(verdict.result)
    ran.push(ref)
    return { ...verdict, keys }
  })
  await records.finalVerdicts.write(verdicts)
  return { ran, repairs: await repairsOf(root, verdicts, completed, step) }
}
