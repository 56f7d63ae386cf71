/** The steps of a run that concern the plan as a whole. */
import { checkShadow } from '../../../adapters/checkpoints/index.js'
import { openCtx } from '../../../adapters/project/ctx.js'
import { hashOf } from '../../../adapters/hash.js'
import { restateReport, type Row } from '../../../adapters/project/rows.js'
import { WaggleError } from '../../../domain/errors.js'
import { verifyOf } from '../../../domain/project/files/brief.js'
import { isFinished, startable, type Session } from '../../../domain/project/plan/index.js'
import { awaitsReview, stateOnApproval } from '../../../domain/project/planner/approval.js'
import {
  changedChecks,
  checksReview,
  planReview,
  type Checks,
} from '../../../domain/project/session/checks.js'
import { viewOf, type LiveRow, type PlanView } from '../../../domain/project/session/rows.js'
import { summarize, whyNotRunnable } from '../../../domain/project/session/summary.js'
import type { Plan } from '../../../domain/run/memo.js'
import { excerpt, paragraphs } from '../../../domain/text.js'
import type { Step } from '../../step/context.js'
import { changeRows, records, soundPlan } from './records.js'

export type OpenedProject = { refused: string } | { review: Plan; goal: string } | { pinned: number }

async function readChecks(root: string, sessions: Session[]): Promise<Checks> {
  const ctx = openCtx(root)
  const checks: Checks = {}
  for (const { key } of sessions) checks[key] = verifyOf((await ctx.readBrief(key)) ?? '') ?? null
  return checks
}

async function whyNoShadow(
  root: string,
  commit: boolean | undefined,
  { env }: Step,
): Promise<string | undefined> {
  try {
    await checkShadow(root, env, { commit })
    return undefined
  } catch (error) {
    if (error instanceof WaggleError) return error.message
    throw error
  }
}

/** Pins the checks, unless a person has to see them first. `approved` is the hash of what they saw. */
export async function openProject(
  { root, approved, commit }: { root: string; approved?: string; commit?: boolean },
  step: Step,
): Promise<OpenedProject> {
  const ctx = openCtx(root)
  const plan = await ctx.readPlan()
  const refused = whyNotRunnable(plan) ?? (await whyNoShadow(root, commit, step))
  if (refused !== undefined) return { refused }

  const { pinned, watched, asking } = records(root, step)
  const earlier = (await watched.read()) ?? {}
  const isUnapproved = awaitsReview(await ctx.readState())
  let checks = await pinned.read()
  if (!checks) {
    checks = await readChecks(
      root,
      plan.sessions.filter((session) => !isFinished(session)),
    )
    const whole = isUnapproved && planReview((await ctx.readPlanText()) ?? '', checks)
    const text = paragraphs(checksReview(earlier, checks), whole)
    const hash = hashOf(text, 12)
    if (text && hash !== approved) {
      await step.data.plan(hash).create(text)
      const shown = excerpt(text, 11_000, '`waggle show` prints it all.')
      return { review: { hash, text: shown }, goal: excerpt(plan.goal, 2000) }
    }
    await pinned.create(checks)
  }
  await watched.write({ ...earlier, ...checks })
  if (isUnapproved) await ctx.changeState(stateOnApproval(plan.goal))

  // The run that asked these questions has ended, so nobody can answer them.
  const unanswered = (await asking.read()) ?? []
  const rows = plan.sessions
    .filter(({ key, status }) => status === 'waiting' && unanswered.includes(key))
    .map(({ key }): Row => ({ key, status: 'partial' }))
  if (rows.length > 0) await changeRows(root, rows, step)
  if (unanswered.length > 0) await asking.remove()
  return { pinned: Object.keys(checks).length }
}

/** A person has approved the plan with all its checks in view. */
export const trustChecks = ({ root }: { root: string }, step: Step): Promise<void> =>
  records(root, step).watched.remove()

/** Chooses up to `room` sessions, and marks them. Each gets one turn in a run, and only with a pinned check. */
export async function startSessions(
  { root, running, room, only }: { root: string; running: string[]; room: number; only?: string[] },
  step: Step,
): Promise<{ keys: string[]; view: PlanView }> {
  const plan = await soundPlan(root)
  const { pinned, ending } = records(root, step)
  const checks = await pinned.require()
  const keys: string[] = []
  for (const { key } of startable(plan, { running, passedOver: [] })) {
    if (keys.length === room) break
    if (key in checks && (only?.includes(key) ?? true) && !(await ending(key).read())) keys.push(key)
  }
  if (keys.length === 0) return { keys, view: viewOf(plan) }
  const rows = keys.map((key): Row => ({ key, status: 'in_progress' }))
  const marked = await changeRows(root, rows, step, `started ${keys.join(', ')}`)
  return { keys, view: viewOf(marked.plan) }
}

export async function markSessions(
  { root, rows }: { root: string; rows: LiveRow[] },
  step: Step,
): Promise<PlanView> {
  await records(root, step).asking.write(
    rows.filter(({ status }) => status === 'waiting').map(({ key }) => key),
  )
  const { plan, changed } = await changeRows(root, rows, step)
  for (const row of changed) await restateReport(openCtx(root), row)
  return viewOf(plan)
}

/** `isWhole`: the run was to do all that it could, so it answers for sessions that were blocked before it, too. */
export async function closeProject(
  { root, isWhole }: { root: string; isWhole: boolean },
  step: Step,
): Promise<{ view: PlanView; message: string; failed: boolean }> {
  const { pinned, watched, endings } = records(root, step)
  const plan = await soundPlan(root)
  const [checks, ended] = await Promise.all([pinned.require(), endings()])

  // From here on a change to a brief is a person's. A session that was added meanwhile had no check approved.
  const added = plan.sessions.filter((session) => !(session.key in checks) && !isFinished(session))
  const approved = { ...Object.fromEntries(added.map(({ key }) => [key, null])), ...(await watched.read()) }
  const current = await readChecks(
    root,
    plan.sessions.filter(({ key }) => key in approved),
  )
  const changed = changedChecks(approved, current)
  await watched.write(Object.fromEntries(changed.map((key) => [key, approved[key] ?? null])))

  if (ended.length > 0) await changeRows(root, [], step)
  const answersForAll = isWhole || ended.length === 0
  return {
    view: viewOf(plan),
    message: summarize(plan, ended),
    failed: plan.counts.blocked > 0 && (answersForAll || ended.some(({ end }) => end === 'blocked')),
  }
}
