import { z } from 'zod'
import { asPlan, deletePlanFile, readPlanFile, setPlanFileAside } from '../../adapters/workspace/plan-file.js'
import { PLAN_PATH } from '../../domain/agent/plan-file.js'
import { whyNoCheck } from '../../domain/checks/cannot-fail.js'
import { checkCommandOf } from '../../domain/project/files/brief.js'
import { WaggleError } from '../../domain/errors.js'
import { MAX_TEXT_CHARS } from '../../domain/run/input.js'
import { planSchema, type Plan } from '../../domain/run/memo.js'
import type { Step } from '../step/context.js'

/** `weakCheck` says why the plan's check is none. */
export type FoundPlan =
  { plan: Plan; weakCheck?: string } | { plan?: undefined; fault: 'missing' | 'too_long' }

async function storePlan(text: string, { data, redact }: Step): Promise<Plan> {
  const plan = asPlan(redact(text))
  await data.plan(plan.hash).create(plan.text)
  return plan
}

export async function readPlan({ root }: { root: string }, step: Step): Promise<FoundPlan> {
  const text = (await readPlanFile(root))?.text ?? ''
  if (text.trim() === '') return { fault: 'missing' }
  if (text.length > MAX_TEXT_CHARS) return { fault: 'too_long' }
  const plan = await storePlan(text, step)
  return { plan, weakCheck: whyNoCheck('The check under ## Verify', checkCommandOf(plan.text)) }
}

export async function clearPlan({ root }: { root: string }): Promise<void> {
  await deletePlanFile(root)
}

/** The plan is stored before its file is deleted, so a retry finds it. */
export async function capturePlan({ root }: { root: string }, step: Step): Promise<{ plan?: Plan }> {
  const captured = await step.store
    .step(step.uid, ['capture'], z.object({ plan: planSchema.optional() }))
    .once(async () => {
      const found = await readPlan({ root }, step)
      if (!found.plan && found.fault === 'too_long') {
        throw new WaggleError(`The plan in ${PLAN_PATH} is over ${MAX_TEXT_CHARS} characters. Shorten it.`)
      }
      return { plan: found.plan }
    })
  await deletePlanFile(root)
  return captured
}

/** Only approved text is executed. An edit to the plan file that was not approved is moved aside, not deleted. */
export async function captureApprovedPlan(
  { root, shownHash, edited }: { root: string; shownHash: string; edited?: string },
  step: Step,
): Promise<{ plan: Plan; setAside?: string }> {
  const plan = await storePlan(edited ?? (await step.data.plan(shownHash).require()), step)
  const { setAside } = await step.store
    .step(step.uid, ['approved'], z.object({ setAside: z.string().optional() }))
    .once(async () => {
      const onDisk = await readPlanFile(root)
      const isUnapproved = onDisk && ![plan.hash, shownHash].includes(asPlan(step.redact(onDisk.text)).hash)
      return isUnapproved ? { setAside: `.hive/plan-${onDisk.hash}.md` } : {}
    })
  await (setAside === undefined ? deletePlanFile(root) : setPlanFileAside(root, setAside))
  return { plan, setAside }
}
