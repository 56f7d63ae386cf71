/** The review of a written plan: what is shown, and what each decision does to the files. */
import { z } from 'zod'
import { WorkspaceFiles } from '../../../adapters/project/files.js'
import { openCtx } from '../../../adapters/project/ctx.js'
import { hashOf } from '../../../adapters/hash.js'
import { verifyOf } from '../../../domain/project/files/brief.js'
import { readPlan } from '../../../domain/project/plan/index.js'
import { stateOnApproval } from '../../../domain/project/planner/approval.js'
import { changeSchema, takeBack } from '../../../domain/project/planner/changes.js'
import {
  approvalResponse,
  faultsOf,
  planInEdit,
  reviewText,
  someOf,
} from '../../../domain/project/planner/review.js'
import type { Plan } from '../../../domain/run/memo.js'
import { excerpt } from '../../../domain/text.js'
import type { Step } from '../../step/context.js'
import { readDrafts } from './drafts.js'
import { applyChanges, ARCHIVE, PLAN, STATE } from './files.js'

/** Shows the files as they are now, a person's edits included. */
export async function presentProjectPlan(
  { root, drafts, asked }: { root: string; drafts: number; asked: number },
  step: Step,
): Promise<Plan> {
  const ctx = openCtx(root)
  const planText = (await ctx.readPlanText()) ?? ''
  const plan = readPlan(planText)
  const checks = new Map<string, string>()
  for (const { key } of plan.sessions) {
    const check = verifyOf((await ctx.readBrief(key)) ?? '')
    if (check !== undefined) checks.set(key, check)
  }
  const written = await readDrafts(drafts, step)
  const previous = readPlan(written[0]?.plan.from ?? '')
  const text = step.redact(
    reviewText({ planText, plan, checks, previous, remarks: written.at(-1)?.remarks ?? [] }),
  )
  // Each asking has a hash of its own, so that a late decision on the last one is refused as stale.
  const hash = hashOf(JSON.stringify([drafts, asked, text]), 12)
  await step.data.plan(hash).create(text)
  return { hash, text: excerpt(text, 11_000, '`waggle show` prints the whole plan.') }
}

export async function approveProjectPlan(
  { root, goal, shownHash, edited }: { root: string; goal: string; shownHash: string; edited?: string },
  step: Step,
): Promise<{ response?: string; refusal?: string }> {
  const ctx = openCtx(root)
  const shown = await step.data.plan(shownHash).require()
  const isEdited = edited !== undefined && edited !== shown
  const text = isEdited ? planInEdit(edited, shown) : ((await ctx.readPlanText()) ?? '')
  if (text === undefined)
    return {
      refusal:
        'The plan was not approved: the edit changes the list of checks. Change a check in its brief.md.',
    }

  const plan = readPlan(text)
  const faults = faultsOf(plan)
  if (faults.length > 0)
    return { refusal: `The plan was not approved, since it is invalid as edited: ${someOf(faults, ' ')}` }
  // A second attempt finds the edit in place, and must not archive it.
  if (isEdited && text !== (await ctx.readPlanText())) {
    await ctx.archivePlan()
    await ctx.writePlan(text)
  }
  await ctx.changeState(stateOnApproval(goal))
  return { response: approvalResponse(plan) }
}

const undoingSchema = z.object({ changes: z.array(changeSchema), kept: z.array(z.string()) })

export async function rejectProjectPlan(
  { root, drafts }: { root: string; drafts: number },
  step: Step,
): Promise<{ message: string }> {
  const { changes, kept } = await step.store
    .step(step.uid, ['plan rejection'], undoingSchema)
    .once(async () => {
      const made = (await readDrafts(drafts, step)).flatMap((draft) => draft.changes)
      const files = new WorkspaceFiles(root)
      const now = new Map<string, string | undefined>()
      for (const { path } of made) now.set(path, await files.read(path))
      return takeBack(made, now)
    })
  // An edited plan stays, so it must still await review, and the plan before it must stay readable.
  const stays = (path: string) => kept.includes(PLAN) && (path === STATE || path.startsWith(`${ARCHIVE}/`))
  await applyChanges(
    root,
    changes.filter(({ path }) => !stays(path)),
  )

  const but = kept.length > 0 ? `, but for what you edited: ${someOf(kept)}` : ''
  return { message: `The plan was rejected, and .ctx is as it was before${but}.` }
}
