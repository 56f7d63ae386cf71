/** Activities that act on the whole plan: open it, start sessions, update their rows, and summarize. */
import { checkShadow } from '../../../adapters/checkpoints/index.js'
import { openCtx } from '../../../adapters/project/ctx.js'
import { hashOf } from '../../../adapters/hash.js'
import { updateReportStatus, type SessionUpdate } from '../../../adapters/project/rows.js'
import { commands } from '../../../domain/commands.js'
import { WaggleError, withNext } from '../../../domain/errors.js'
import { checkCommandOf } from '../../../domain/project/files/brief.js'
import { isFinished, startableSessions, type Session } from '../../../domain/project/plan/index.js'
import { awaitsReview, stateOnApproval } from '../../../domain/project/planner/approval.js'
import {
  changedChecks,
  checksReview,
  planReview,
  type Checks,
} from '../../../domain/project/session/checks.js'
import { viewOf, type ActiveRow, type PlanView } from '../../../domain/project/session/rows.js'
import { summarize, whyNotRunnable } from '../../../domain/project/session/summary.js'
import type { Plan } from '../../../domain/run/memo.js'
import { excerpt, paragraphs } from '../../../domain/text.js'
import type { Step } from '../../step/context.js'
import { changeRows, projectRecords, readValidPlan } from './records.js'

type OpenedProject = { refused: string } | { review: Plan; goal: string } | { pinned: number }

async function readChecks(root: string, sessions: Session[]): Promise<Checks> {
  const ctx = openCtx(root)
  const checks: Checks = {}
  for (const { key } of sessions) checks[key] = checkCommandOf((await ctx.readBrief(key)) ?? '') ?? null
  return checks
}

async function whyNoCheckpoints(
  root: string,
  commit: boolean | undefined,
  { env }: Step,
): Promise<string | undefined> {
  try {
    await checkShadow(root, env, { commit })
    return undefined
  } catch (error) {
    if (error instanceof WaggleError) return withNext(error)
    throw error
  }
}

/**
 * Pins the checks for this run, or returns a review if the user must see them first. `approved` is that
 * review's hash.
 */
export async function openProject(
  { root, approved, commit }: { root: string; approved?: string; commit?: boolean },
  step: Step,
): Promise<OpenedProject> {
  const ctx = openCtx(root)
  const plan = await ctx.readPlan()
  const refused = whyNotRunnable(plan) ?? (await whyNoCheckpoints(root, commit, step))
  if (refused !== undefined) return { refused }

  const { pinnedChecks, approvedChecks, askingSessions } = projectRecords(root, step)
  const previouslyApproved = (await approvedChecks.read()) ?? {}
  const isUnapproved = awaitsReview(await ctx.readState())
  let checks = await pinnedChecks.read()
  if (!checks) {
    checks = await readChecks(
      root,
      plan.sessions.filter((session) => !isFinished(session)),
    )
    const fullPlan = isUnapproved && planReview((await ctx.readPlanText()) ?? '', checks)
    const text = paragraphs(checksReview(previouslyApproved, checks), fullPlan)
    const hash = hashOf(text, 12)
    if (text && hash !== approved) {
      await step.data.plan(hash).create(text)
      const shown = excerpt(text, 11_000, `\`${commands.show}\` prints it all.`)
      return { review: { hash, text: shown }, goal: excerpt(plan.goal, 2000) }
    }
    await pinnedChecks.create(checks)
  }
  await approvedChecks.write({ ...previouslyApproved, ...checks })
  if (isUnapproved) await ctx.changeState(stateOnApproval(plan.goal))

  // The run that asked these questions has ended, so nobody can answer them.
  const unanswered = (await askingSessions.read()) ?? []
  const rows = plan.sessions
    .filter(({ key, status }) => status === 'waiting' && unanswered.includes(key))
    .map(({ key }): SessionUpdate => ({ key, status: 'partial' }))
  if (rows.length > 0) await changeRows(root, rows, step)
  if (unanswered.length > 0) await askingSessions.remove()
  return { pinned: Object.keys(checks).length }
}

/** Forgets earlier approvals, since the user has just approved the plan with all its checks. */
export const trustChecks = ({ root }: { root: string }, step: Step): Promise<void> =>
  projectRecords(root, step).approvedChecks.remove()

/**
 * Picks up to `room` sessions and marks them in progress. A session starts once per run, and only if it was
 * pinned.
 */
export async function startSessions(
  {
    root,
    running,
    room: freeSlots,
    only,
  }: { root: string; running: string[]; room: number; only?: string[] },
  step: Step,
): Promise<{ keys: string[]; view: PlanView }> {
  const plan = await readValidPlan(root)
  const { pinnedChecks, outcome } = projectRecords(root, step)
  const checks = await pinnedChecks.require()
  const keys: string[] = []
  for (const { key } of startableSessions(plan, { running, passedOver: [] })) {
    if (keys.length === freeSlots) break
    if (key in checks && (only?.includes(key) ?? true) && !(await outcome(key).read())) keys.push(key)
  }
  if (keys.length === 0) return { keys, view: viewOf(plan) }
  const rows = keys.map((key): SessionUpdate => ({ key, status: 'in_progress' }))
  const marked = await changeRows(root, rows, step, `started ${keys.join(', ')}`)
  return { keys, view: viewOf(marked.plan) }
}

export async function markSessions(
  { root, rows }: { root: string; rows: ActiveRow[] },
  step: Step,
): Promise<PlanView> {
  await projectRecords(root, step).askingSessions.write(
    rows.filter(({ status }) => status === 'waiting').map(({ key }) => key),
  )
  const { plan, changed } = await changeRows(root, rows, step)
  for (const row of changed) await updateReportStatus(openCtx(root), row)
  return viewOf(plan)
}

/**
 * Summarizes the run. `isWhole` means that it was to run every session, so one that was already blocked
 * also fails it.
 */
export async function closeProject(
  { root, isWhole }: { root: string; isWhole: boolean },
  step: Step,
): Promise<{ view: PlanView; message: string; failed: boolean }> {
  const { pinnedChecks, approvedChecks, outcomes } = projectRecords(root, step)
  const plan = await readValidPlan(root)
  const [checks, ended] = await Promise.all([pinnedChecks.require(), outcomes()])

  // Remember only the checks that changed during the run: later edits are the user's. A session added
  // during the run has no approved check.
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

  if (ended.length > 0) await changeRows(root, [], step)
  const countsEarlierBlocks = isWhole || ended.length === 0
  return {
    view: viewOf(plan),
    message: summarize(plan, ended),
    failed: plan.counts.blocked > 0 && (countsEarlierBlocks || ended.some(({ end }) => end === 'blocked')),
  }
}
