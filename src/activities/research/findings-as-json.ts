/** Many small models answer in prose and call no tool. Held to a schema, they do give findings. */
import { z } from 'zod'
import { researchData } from '../../adapters/research/data.js'
import { recordFindings } from '../../adapters/research/tools/record.js'
import { stepKey } from '../../adapters/store/store.js'
import { FINDINGS_AS_JSON } from '../../domain/research/investigation/prompts.js'
import { proposedFindingSchema } from '../../domain/research/investigation/proposal.js'
import { boundedList, boundedText, type Proposed, type Repair } from '../../domain/run/proposals.js'
import { paragraphs } from '../../domain/text.js'
import { propose } from '../shared/propose.js'
import type { Step } from '../step/context.js'

const SPARE_FINDINGS = 4

const withFigure = proposedFindingSchema
  .omit({ more_quotes: true, calculation: true })
  .extend({ quote: boundedText(1000), claim: boundedText(500) })

/** Asks for the findings in the task's first passages, and records them. Always returns a value, since none may exist. */
export async function proposeFindings(
  { taskId, repair }: { taskId: string; repair?: Repair },
  step: Step,
): Promise<Proposed<true>> {
  const { task } = await researchData(step.store, step.uid).task(taskId).setup.require()
  const opening = await step.data.node(stepKey(step.uid, [taskId, 'base'])).require()
  if (opening.kind !== 'base') throw new Error(`Task ${taskId} has no first messages.`)
  const finding = task.kind === 'data' ? withFigure : withFigure.omit({ figure: true })
  const { head, value, faults } = await propose(
    {
      path: `${taskId}/findings`,
      purpose: 'researchTask',
      repair,
      system: FINDINGS_AS_JSON,
      prompt: paragraphs(...opening.messages.map((message) => message.role === 'user' && message.text)),
      schema: z.object({ findings: boundedList(finding, 0, task.questions.length * 2 + SPARE_FINDINGS) }),
    },
    step,
  )
  if (!value) return { head, value: true, faults }
  const { Investigation } = await import('../../adapters/research/tools/investigation.js')
  const problems = await Investigation.run(step, taskId, (investigation) =>
    recordFindings(value.findings, investigation),
  )
  return { head, value: true, faults: problems }
}
