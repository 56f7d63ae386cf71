/** Activities that open a plan for running, and pin its checks. */
import { checkShadow } from '../../../adapters/checkpoints/index.js'
import { openCtx } from '../../../adapters/project/ctx.js'
import { hashOf } from '../../../adapters/hash.js'
import { readExecutors } from '../../../adapters/project/executors.js'
import { changeRows, projectRecords } from '../../../adapters/project/records.js'
import type { SessionUpdate } from '../../../adapters/project/rows.js'
import { commands } from '../../../domain/commands.js'
import { WaggleError, withNext } from '../../../domain/errors.js'
import { checkCommandOf } from '../../../domain/project/files/brief.js'
import { goalIn, projectCheckIn } from '../../../domain/project/files/plan-sections.js'
import { isFinished, type Session } from '../../../domain/project/plan/index.js'
import { awaitsReview, stateOnApproval } from '../../../domain/project/planner/approval.js'
import {
  checksReview,
  planReview,
  PROJECT_CHECK,
  type Checks,
} from '../../../domain/project/session/checks.js'
import { executorsReview, isEnabled, whyNotEnabled } from '../../../domain/project/session/executors.js'
import { whyNotRunnable } from '../../../domain/project/session/summary.js'
import { MAX_TEXT_CHARS } from '../../../domain/run/input.js'
import type { Plan } from '../../../domain/run/memo.js'
import { excerpt, paragraphs } from '../../../domain/text.js'
import type { Step } from '../../step/context.js'

type OpenedProject = { refused: string } | { review: Plan; goal: string } | { pinned: number }

/** The checks of these sessions, and the project's own. */
export async function readChecks(root: string, sessions: Session[]): Promise<Checks> {
  const ctx = openCtx(root)
  const checks: Checks = { [PROJECT_CHECK]: projectCheckIn((await ctx.readPlanText()) ?? '') ?? null }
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
 * Pins the checks and executors for this run, or returns a review if the user must see them first. `approved` is that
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

  const { pinnedChecks, pinnedExecutors, approvedChecks, askingSessions } = projectRecords(root, step)
  const previouslyApproved = (await approvedChecks.read()) ?? {}
  const isUnapproved = awaitsReview(await ctx.readState())
  let checks = await pinnedChecks.read()
  if (!checks) {
    checks = await readChecks(
      root,
      plan.sessions.filter(({ status }) => status !== 'skipped'),
    )
    const named = await readExecutors(root, plan.sessions, step.settings)
    const unfinished = plan.sessions.filter((session) => !isFinished(session))
    const notEnabled = whyNotEnabled(named, unfinished, step.settings)
    if (notEnabled !== undefined) return { refused: notEnabled }
    const fullPlan = isUnapproved && planReview((await ctx.readPlanText()) ?? '', checks)
    const review = paragraphs(checksReview(previouslyApproved, checks), fullPlan)
    const text = review && paragraphs(review, step.redact(executorsReview(named, unfinished, step.settings)))
    const hash = hashOf(text, 12)
    if (text && hash !== approved) {
      await step.data.plan(hash).create(text)
      const shown = excerpt(text, 11_000, `\`${commands.show}\` prints it all.`)
      return {
        review: { hash, text: shown },
        goal: excerpt(goalIn((await ctx.readPlanText()) ?? '') ?? plan.goal, MAX_TEXT_CHARS),
      }
    }
    // A finished session may be sent back for a repair. If its executor is not enabled, the default does that.
    await pinnedExecutors.write(
      Object.fromEntries(Object.entries(named).filter(([, name]) => isEnabled(name, step.settings))),
    )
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
