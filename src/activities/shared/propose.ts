import type { z } from 'zod'
import { faultPoint } from '../../adapters/fault-points.js'
import { requireModel } from '../../adapters/models/choose.js'
import { promptTokens } from '../../adapters/models/window.js'
import { stepKey } from '../../adapters/store/store.js'
import { textOf } from '../../domain/agent/messages.js'
import { buildRequest } from '../../domain/agent/request.js'
import { jsonSchemaOf } from '../../domain/agent/tools/tool.js'
import { REPORT_RESERVE } from '../../domain/run/budget.js'
import { readProposal, type Proposed, type Repair } from '../../domain/run/proposals.js'
import { totalUsage } from '../../domain/run/usage.js'
import { clip, paragraphs } from '../../domain/text.js'
import type { Step } from '../step/context.js'
import { askModel } from './ask-model.js'

/** For each kind of proposal: the setting that names its model, and the fraction of the budget that it must leave. */
const PURPOSES = {
  plan: { setting: 'planModel', reserve: 0 },
  researchPlan: { setting: 'planModel', reserve: REPORT_RESERVE },
  researchTask: { setting: 'subAgentModel', reserve: REPORT_RESERVE },
  judge: { setting: 'judgeModel', reserve: 0 },
  report: { setting: 'model', reserve: 0 },
} as const
type Purpose = keyof typeof PURPOSES

export const modelFor = (purpose: Purpose, { settings }: Step) =>
  settings[PURPOSES[purpose].setting] ?? settings.model

export const promptBudget = (step: Step, purpose: Purpose = 'plan'): Promise<number> =>
  promptTokens(modelFor(purpose, step) ?? '', step.settings, step.env)

interface ProposalRequest<Value> {
  /** Identifies the proposal within its run. All attempts share it. */
  path: string
  purpose?: Purpose
  repair?: Repair
  system: string
  prompt: string
  schema: z.ZodType<Value>
}

/**
 * Asks a model for JSON and stores the reply. A repair sends the validation errors without the bad reply,
 * to fit the context.
 */
export async function propose<Value>(
  { path, purpose = 'plan', repair, system, prompt, schema }: ProposalRequest<Value>,
  step: Step,
): Promise<Proposed<Value>> {
  const { data } = step
  const head = stepKey(step.uid, [path, repair?.head])
  const turn = await data.node(head).once(async () => {
    const model = requireModel(modelFor(purpose, step), step.env, step.toolbox.models)
    const repairText =
      repair &&
      `Your last reply had these faults. Reply again, whole, without them:\n- ${repair.faults.join('\n- ')}`
    const userText = paragraphs(prompt, repairText && clip(repairText, 1200))
    const request = buildRequest({ system, tools: [] }, [{ role: 'user', text: userText }], model)
    const { reply, usage } = await askModel(step, {
      agent: path,
      model,
      request: { ...request, responseSchema: jsonSchemaOf(schema) },
      reserve: PURPOSES[purpose].reserve,
    })
    const previousTry = repair && (await data.node(repair.head).require())
    const spent = totalUsage(previousTry?.kind === 'turn' ? [previousTry.spent, usage] : [usage])
    return {
      kind: 'turn',
      parent: repair?.head,
      inbox: [{ say: userText }],
      model,
      reply,
      usage,
      spent,
      at: new Date().toISOString(),
    }
  })
  faultPoint('reply.stored')
  if (turn.kind !== 'turn') throw new Error(`Step ${head} holds no model reply.`)
  await data.agent(path).write({ path, partOf: path.split('/')[0], head, usage: turn.spent, at: turn.at })

  const { value, faults } = readProposal(textOf(turn.reply.parts), schema)
  const wasTruncated = value === undefined && turn.reply.finish === 'length'
  return {
    head,
    value,
    faults: wasTruncated
      ? ['The reply was cut off at the output limit. Give less.']
      : faults.map((problem) => clip(problem, 600)),
  }
}
