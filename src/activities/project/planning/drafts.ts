/** From the planner's start to a valid plan on disk. */
import { z } from 'zod'
import { openCtx } from '../../../adapters/project/ctx.js'
import { readTranscript } from '../../../adapters/store/transcripts.js'
import { textOf } from '../../../domain/agent/messages.js'
import type { AgentOptions } from '../../../domain/agent/spec.js'
import { readPlan } from '../../../domain/project/plan/index.js'
import { changeSchema } from '../../../domain/project/planner/changes.js'
import { draftPlan } from '../../../domain/project/planner/draft.js'
import { plannerSpec, restatement } from '../../../domain/project/planner/prompts.js'
import { essentialsSchema, proposalSchema } from '../../../domain/project/planner/proposal.js'
import { readProposal } from '../../../domain/run/proposals.js'
import { clip } from '../../../domain/text.js'
import { fixSpec, withWorkerDefaults } from '../../agent/specs.js'
import type { Step } from '../../step/context.js'
import { promptBudget, propose } from '../../shared/propose.js'
import { applyChanges, DraftChanges, PLAN } from './files.js'

const writtenSchema = z.object({
  /** plan.md as it was before this draft, and as the draft made it. */
  plan: changeSchema,
  changes: z.array(changeSchema),
  remarks: z.array(z.string()),
})

const proposalAt = (head: string, { store, uid }: Step) =>
  store.step(uid, ['plan proposal', head], proposalSchema)
const draftNumber = (number: number, { store, uid }: Step) =>
  store.step(uid, ['plan draft', number], writtenSchema)

/** The run's first `count` drafts, oldest first. */
export const readDrafts = (count: number, step: Step): Promise<z.infer<typeof writtenSchema>[]> =>
  Promise.all(Array.from({ length: count }, (_, index) => draftNumber(index + 1, step).require()))

/** Characters for quoted text. At three to a token, a third of the budget is left for the instructions. */
const roomFor = (step: Step) => promptBudget(step) * 2

export async function openPlanner(input: AgentOptions & { path: string }, step: Step): Promise<void> {
  const ctx = openCtx(input.workspace.root)
  const [memory, plan, templates] = await Promise.all([ctx.readMemory(), ctx.readPlanText(), ctx.templates()])
  const spec = plannerSpec(withWorkerDefaults(input, step), { ...memory, plan, templates }, roomFor(step))
  await fixSpec({ path: input.path }, step, () => spec)
}

/** Stores the plan in the planner's last reply. Where that holds none, the model is asked for the JSON alone. */
export async function takePlanProposal(
  { path, head, goal }: { path: string; head: string; goal: string },
  step: Step,
): Promise<{ faults: string[] }> {
  const { messages, last } = await readTranscript(step.data, head)
  const said = readProposal(last?.kind === 'turn' ? textOf(last.reply.parts) : '', proposalSchema)
  let { value } = said
  if (!value) {
    const restated = await propose(
      {
        path: `${path}/json-${head.slice(0, 6)}`,
        ...restatement(goal, messages, roomFor(step)),
        schema: essentialsSchema,
      },
      step,
    )
    value = proposalSchema.safeParse(restated.value).data
  }
  if (!value) return { faults: said.faults.map((fault) => clip(fault, 2000)) }
  await proposalAt(head, step).create(value)
  return { faults: [] }
}

/** Writes the proposal's files if it is valid, and nothing if it is not. */
export async function writePlanDraft(
  { root, goal, head, number }: { root: string; goal: string; head: string; number: number },
  step: Step,
): Promise<{ faults: string[] }> {
  const entry = draftNumber(number, step)
  if (!(await entry.read())) {
    const [proposal, earlier] = await Promise.all([
      proposalAt(head, step).require(),
      readDrafts(number - 1, step),
    ])
    const onDisk = await openCtx(root).readPlanText()
    // A draft that nobody edited is no plan to revise: what it dropped can still come back, with its status.
    const previous = earlier.reduceRight((text, { plan }) => (text === plan.to ? plan.from : text), onDisk)
    const created = new Date().toISOString().slice(0, 10)
    const draft = draftPlan(proposal, readPlan(previous ?? ''), { goal, created })
    if (draft.faults.length > 0) return { faults: draft.faults }

    const files = new DraftChanges(root, step.store)
    // First, so that no crash leaves a new plan that looks approved.
    await files.awaitReview(goal)
    if (previous?.trim()) await files.archivePlan(previous)
    await files.describeProject(proposal.project)
    await files.writeSessions(draft, readPlan(onDisk ?? '').sessions)
    const plan = { path: PLAN, from: onDisk, to: draft.text }
    await entry.create({ plan, changes: [...files.changes, plan], remarks: files.remarks })
  }
  await applyChanges(root, (await entry.require()).changes)
  return { faults: [] }
}
