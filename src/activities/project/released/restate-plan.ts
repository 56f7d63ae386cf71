/** Only for runs that release 0.1.0 started. A planner that gave no plan was asked once more for all of it, as JSON. */
import { z } from 'zod'
import { readTranscript } from '../../../adapters/store/transcripts.js'
import { SESSION_TYPES } from '../../../domain/project/files/templates.js'
import { quoteConversation, RULES } from '../../../domain/project/planner/prompts.js'
import { planProposalSchema } from '../../../domain/project/planner/proposal.js'
import { clip, paragraphs } from '../../../domain/text.js'
import { propose } from '../../shared/propose.js'
import type { Step } from '../../step/context.js'
import { maxQuotedChars, proposalEntry, readPlanReply } from '../planning/drafts.js'

/** Every field is required, since a small model under constrained decoding omits any that is optional. */
const strictProposalSchema = z.object({
  overview: z.string(),
  phases: z
    .array(
      z.object({
        name: z.string(),
        purpose: z.string(),
        sessions: z
          .array(
            z.object({
              name: z.string(),
              type: z.enum(SESSION_TYPES),
              objective: z.string(),
              context_files: z.array(z.string()),
              criteria: z.array(z.string()),
              depends_on: z.array(z.string()),
              verify: z.string(),
            }),
          )
          .min(1),
      }),
    )
    .min(1),
  verify: z.string().catch(''),
})

export async function takePlanProposal(
  { path, head, goal }: { path: string; head: string; goal: string },
  step: Step,
): Promise<{ faults: string[] }> {
  const { faults } = await readPlanReply({ head }, step)
  if (faults.length === 0) return { faults }

  const { messages } = await readTranscript(step.data, head)
  const maxChars = await maxQuotedChars(step)
  const restated = await propose(
    {
      path: `${path}/json-${head.slice(0, 6)}`,
      system: paragraphs(
        'You put a plan for a project into one JSON object, as phases of work sessions. Reply with that object alone.',
        RULES,
      ),
      prompt: paragraphs(
        `What the planner found and said:\n${quoteConversation(messages, maxChars * 0.75)}`,
        `Write the plan for this goal:\n${clip(goal, maxChars / 4)}`,
      ),
      schema: strictProposalSchema,
    },
    step,
  )
  const value = planProposalSchema.safeParse(restated.value).data
  if (!value) return { faults }
  await proposalEntry(head, step).create(value)
  return { faults: [] }
}
