/** Activities that start the planner, read its proposal and write it to .ctx as a draft plan. */
import { z } from 'zod'
import { openCtx } from '../../../adapters/project/ctx.js'
import { promptOf } from '../../../adapters/project/sources.js'
import { readTranscript } from '../../../adapters/store/transcripts.js'
import { builtInTools } from '../../../adapters/tools/index.js'
import { enabledExecutors } from '../../../domain/agent/executor.js'
import { textOf } from '../../../domain/agent/messages.js'
import type { AgentOptions } from '../../../domain/agent/spec.js'
import { projectCheckIn } from '../../../domain/project/files/plan-sections.js'
import { readPlan } from '../../../domain/project/plan/index.js'
import { fileChangeSchema } from '../../../domain/project/planner/changes.js'
import { draftPlan } from '../../../domain/project/planner/draft.js'
import { plannerSpec } from '../../../domain/project/planner/prompts.js'
import { holdsPlan, planProposalSchema } from '../../../domain/project/planner/proposal.js'
import { applySources } from '../../../domain/project/sources/draft.js'
import { readProposal } from '../../../domain/run/proposals.js'
import { clip } from '../../../domain/text.js'
import { storeSpec, withWorkerDefaults } from '../../agent/specs.js'
import type { Step } from '../../step/context.js'
import { promptBudget } from '../../shared/propose.js'
import { applyChanges, DraftChanges, PROJECT_PLAN_PATH } from './files.js'
import { readImported } from './sources.js'

const storedDraftSchema = z.object({
  /** The text of plan.md before and after this draft. */
  plan: fileChangeSchema,
  changes: z.array(fileChangeSchema),
  remarks: z.array(z.string()),
})

export const proposalEntry = (head: string, { store, uid }: Step) =>
  store.step(uid, ['plan proposal', head], planProposalSchema)
const draftEntry = (number: number, { store, uid }: Step) =>
  store.step(uid, ['plan draft', number], storedDraftSchema)

/** The run's first `count` drafts, oldest first. */
export const readDrafts = (count: number, step: Step): Promise<z.infer<typeof storedDraftSchema>[]> =>
  Promise.all(Array.from({ length: count }, (_, index) => draftEntry(index + 1, step).require()))

/** Two thirds of the prompt budget, at three characters a token. The rest is left for the instructions. */
export const maxQuotedChars = async (step: Step): Promise<number> => (await promptBudget(step)) * 2

export async function openPlanner(input: AgentOptions & { path: string }, step: Step): Promise<void> {
  const ctx = openCtx(input.workspace.root)
  const [memory, plan, templates] = await Promise.all([ctx.readMemory(), ctx.readPlanText(), ctx.templates()])
  const imported = await readImported(input.workspace.root, step)
  const sources = imported && (await promptOf(imported, step.settings, step.env)).text
  const spec = plannerSpec(
    withWorkerDefaults(input, step),
    { ...memory, plan, templates, sources, executors: enabledExecutors(step.settings) },
    await maxQuotedChars(step),
    builtInTools,
  )
  await storeSpec({ path: input.path }, step, () => spec)
}

/** Stores the plan that the reply at `head` holds. `isRepairable` says whether its faults should go back to the planner. */
export async function readPlanReply(
  { head }: { head: string },
  step: Step,
): Promise<{ faults: string[]; isRepairable: boolean }> {
  const { messages, last } = await readTranscript(step.data, head)
  const reply = last?.kind === 'turn' ? textOf(last.reply.parts) : ''
  const { value, faults } = readProposal(reply, planProposalSchema)
  if (value) await proposalEntry(head, step).create(value)
  // A planner that looked at nothing and then broke the format has guessed. A repair would only mend the format.
  const hasExplored = messages.some(({ role }) => role === 'tool')
  const wasCut = last?.kind === 'turn' && last.reply.finish === 'length'
  return {
    faults: faults.map((problem) => clip(problem, 2000)),
    isRepairable: value !== undefined || (hasExplored && !wasCut && holdsPlan(reply)),
  }
}

/** Writes the proposal's files if it is valid. Otherwise writes nothing, and returns its errors in `faults`. */
export async function writePlanDraft(
  { root, goal, head, number }: { root: string; goal: string; head: string; number: number },
  step: Step,
): Promise<{ faults: string[] }> {
  const entry = draftEntry(number, step)
  if (!(await entry.read())) {
    const [proposed, earlierDrafts] = await Promise.all([
      proposalEntry(head, step).require(),
      readDrafts(number - 1, step),
    ])
    const { proposal, faults, remarks, addSources } = applySources(proposed, await readImported(root, step))
    if (faults.length > 0) return { faults }
    const onDisk = await openCtx(root).readPlanText()
    // Revise the plan that preceded any unedited drafts, so that a session they dropped can return with its status.
    const previous = earlierDrafts.reduceRight(
      (text, { plan }) => (text === plan.to ? plan.from : text),
      onDisk,
    )
    const created = new Date().toISOString().slice(0, 10)
    const current = readPlan(onDisk ?? '').sessions
    const draft = draftPlan(proposal, readPlan(previous ?? ''), {
      goal,
      created,
      verify: projectCheckIn(previous ?? ''),
      current,
    })
    if (draft.problems.length > 0) return { faults: draft.problems }

    const files = new DraftChanges(root, step.store, step.settings, addSources)
    // Change state.md first, so that a crash cannot leave a new plan that looks approved.
    await files.markAwaitingReview(goal)
    if (previous?.trim()) await files.archivePlan(previous)
    await files.describeProject(proposal.project)
    await files.writeSessions(draft, current)
    const plan = { path: PROJECT_PLAN_PATH, from: onDisk, to: draft.text }
    await entry.create({ plan, changes: [...files.changes, plan], remarks: [...remarks, ...files.remarks] })
  }
  await applyChanges(root, (await entry.require()).changes)
  return { faults: [] }
}
