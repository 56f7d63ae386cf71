import {
  defineSignal,
  getExternalWorkflowHandle,
  isCancellation,
  log,
  setHandler,
} from '@temporalio/workflow'
import { z } from 'zod'
import { causeSchema } from '../../domain/run/memo.js'
import { askedSchema } from '../../domain/run/question-schemas.js'
import { settingsSchema } from '../../domain/run/settings.js'
import { wakeRequestSchema } from '../../domain/run/wake.js'

/** Signals another workflow. Ignores the error if the target has closed. */
export function sendSignal(workflowId: string, signal: string, payload: unknown): Promise<void> {
  return getExternalWorkflowHandle(workflowId)
    .signal(signal, payload)
    .catch((error: unknown) => {
      if (!isCancellation(error)) log.debug('A signal found no workflow', { workflowId })
    })
}

/**
 * A signal between the workflows of one run. Its payload is validated, since anyone can send it from the Temporal UI.
 */
function internalSignal<Payload>(name: string, schema: z.ZodType<Payload>) {
  return {
    send: (workflowId: string, payload: Payload) => sendSignal(workflowId, name, payload),
    handle: (onPayload: (payload: Payload) => void, onMalformed: (name: string) => void): void =>
      setHandler(defineSignal<[unknown]>(name), (payload) => {
        const parsed = schema.safeParse(payload)
        if (parsed.success) onPayload(parsed.data)
        else onMalformed(name)
      }),
  }
}

const fromWorkflow = z.object({ workflowId: z.string() })
const reportSchema = z.discriminatedUnion('kind', [
  fromWorkflow.extend({
    kind: z.literal('asks'),
    ticket: z.int(),
    agent: z.string(),
    questions: z.array(askedSchema),
  }),
  fromWorkflow.extend({
    kind: z.literal('parked'),
    cause: causeSchema,
    resumes: z.int(),
    wake: wakeRequestSchema.optional(),
  }),
  fromWorkflow.extend({ kind: z.literal('notice'), message: z.string() }),
  fromWorkflow.extend({ kind: z.literal('gone') }),
  fromWorkflow.extend({ kind: z.literal('hostReturned') }),
])
export type ChildReport = z.infer<typeof reportSchema>

export const childReport = internalSignal('childReport', reportSchema)
export const childAnswer = internalSignal(
  'childAnswer',
  z.object({ ticket: z.int(), answer: z.union([z.string(), z.array(z.string())]) }),
)
export const childWake = internalSignal('childWake', z.object({ ticket: z.int() }))
/** Passes down the hosts that the user has allowed for good, and those denied. */
export const childHosts = internalSignal(
  'childHosts',
  z.object({ granted: settingsSchema.shape.grantedHosts, denied: z.array(z.string()).optional() }),
)
/** Passes a resume or a pause down to a child. */
export const childResume = internalSignal(
  'childResume',
  z.object({ settings: settingsSchema, resumes: z.int(), pausedAt: z.int().optional() }),
)
