/** Activities that show a draft plan for review, and apply an approval or a rejection to the files. */
import { z } from 'zod'
import { WorkspaceFiles } from '../../../adapters/project/files.js'
import { openCtx } from '../../../adapters/project/ctx.js'
import { hashOf } from '../../../adapters/hash.js'
import { readExecutors } from '../../../adapters/project/executors.js'
import { commands } from '../../../domain/commands.js'
import { checkCommandOf } from '../../../domain/project/files/brief.js'
import { isFinished, readPlan } from '../../../domain/project/plan/index.js'
import { stateOnApproval } from '../../../domain/project/planner/approval.js'
import { fileChangeSchema, rollBack } from '../../../domain/project/planner/changes.js'
import {
  approvalResponse,
  extractEditedPlan,
  planErrors,
  reviewText,
} from '../../../domain/project/planner/review.js'
import { executorsReview } from '../../../domain/project/session/executors.js'
import { lostByEdits, sourcesReview } from '../../../domain/project/sources/review.js'
import type { Plan } from '../../../domain/run/memo.js'
import { excerpt, paragraphs, shortList } from '../../../domain/text.js'
import type { Step } from '../../step/context.js'
import { readDrafts } from './drafts.js'
import { applyChanges, ARCHIVE_PATH, PROJECT_PLAN_PATH, STATE_PATH } from './files.js'
import { readImported } from './sources.js'

/**
 * Builds the review from the files on disk, so that it includes the user's edits. `drafts` counts the
 * drafts so far, and `asked` the reviews of the latest.
 */
export async function presentProjectPlan(
  { root, drafts, asked }: { root: string; drafts: number; asked: number },
  step: Step,
): Promise<Plan> {
  const ctx = openCtx(root)
  const planText = (await ctx.readPlanText()) ?? ''
  const plan = readPlan(planText)
  const checks = new Map<string, string>()
  const briefs: Record<string, string> = {}
  for (const { key, status } of plan.sessions) {
    const brief = (await ctx.readBrief(key)) ?? ''
    const check = checkCommandOf(brief)
    if (check !== undefined) checks.set(key, check)
    if (status !== 'skipped') briefs[key] = hashOf(brief)
  }
  const storedDrafts = await readDrafts(drafts, step)
  const previous = readPlan(storedDrafts[0]?.plan.from ?? '')
  const unfinished = plan.sessions.filter((session) => !isFinished(session))
  const executors = executorsReview(
    await readExecutors(root, unfinished, step.settings),
    unfinished,
    step.settings,
  )
  const imported = await readImported(root, step)
  const sources = imported && sourcesReview(imported)
  const text = step.redact(
    reviewText({
      planText,
      plan,
      checks,
      executors,
      previous,
      sources,
      remarks: storedDrafts.at(-1)?.remarks ?? [],
    }),
  )
  // Each review request gets its own hash, so that a late decision on an earlier one is refused as stale.
  const hash = hashOf(JSON.stringify([drafts, asked, text]), 12)
  await step.data.plan(hash).create(text)
  await step.data.reviewedBriefs(hash).create(briefs)
  return { hash, text: excerpt(text, 11_000, `\`${commands.show}\` prints the whole plan.`) }
}

export async function approveProjectPlan(
  { root, goal, shownHash, edited }: { root: string; goal: string; shownHash: string; edited?: string },
  step: Step,
): Promise<{ response?: string; refusal?: string }> {
  const ctx = openCtx(root)
  const shown = await step.data.plan(shownHash).require()
  const isEdited = edited !== undefined && edited !== shown
  const text = isEdited ? extractEditedPlan(edited, shown) : ((await ctx.readPlanText()) ?? '')
  if (text === undefined)
    return {
      refusal:
        'The plan was not approved: the edit changes the list of checks. Change a check in its brief.md.',
    }

  const plan = readPlan(text)
  const problems = planErrors(plan)
  if (problems.length > 0)
    return {
      refusal: `The plan was not approved, since it is invalid as edited: ${shortList(problems, ' ')}`,
    }
  // On a retry the edit is already on disk, and must not be archived.
  if (isEdited && text !== (await ctx.readPlanText())) {
    await ctx.archivePlan()
    await ctx.writePlan(text)
  }
  await ctx.changeState(stateOnApproval(goal))
  const imported = await readImported(root, step)
  return {
    response: paragraphs(approvalResponse(plan, step.settings), ...(imported ? lostByEdits(imported) : [])),
  }
}

const rollbackSchema = z.object({ changes: z.array(fileChangeSchema), kept: z.array(z.string()) })

export async function rejectProjectPlan(
  { root, drafts }: { root: string; drafts: number },
  step: Step,
): Promise<{ message: string }> {
  const { changes, kept } = await step.store
    .step(step.uid, ['plan rejection'], rollbackSchema)
    .once(async () => {
      const applied = (await readDrafts(drafts, step)).flatMap((draft) => draft.changes)
      const files = new WorkspaceFiles(root)
      const current = new Map<string, string | undefined>()
      for (const { path } of applied) current.set(path, await files.read(path))
      return rollBack(applied, current)
    })
  // If the user edited the plan it is kept, and so are its "awaits review" state and the archived plan before it.
  const mustKeep = (path: string) =>
    kept.includes(PROJECT_PLAN_PATH) && (path === STATE_PATH || path.startsWith(`${ARCHIVE_PATH}/`))
  await applyChanges(
    root,
    changes.filter(({ path }) => !mustKeep(path)),
  )

  const except = kept.length > 0 ? `, except for what you edited: ${shortList(kept)}` : ''
  return { message: `The plan was rejected, and .ctx is as it was before${except}.` }
}
