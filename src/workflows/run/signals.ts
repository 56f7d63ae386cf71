import {
  defineSignal,
  getExternalWorkflowHandle,
  isCancellation,
  log,
  setHandler,
} from '@temporalio/workflow'
import { z } from 'zod'
import { causeSchema } from '../../domain/run/memo.js'
import { askedSchema } from '../../domain/run/questions.js'
import { settingsSchema } from '../../domain/run/settings.js'

/** The other workflow may have closed meanwhile, and then needs the word no more. */
export function tell(workflowId: string, signal: string, payload: unknown): Promise<void> {
  return getExternalWorkflowHandle(workflowId)
    .signal(signal, payload)
    .catch((error: unknown) => {
      if (!isCancellation(error)) log.debug('A signal found no workflow', { workflowId })
    })
}

/** A signal between the workflows of one run. The Temporal UI offers it to people too, so it is checked. */
function internalSignal<Payload>(name: string, schema: z.ZodType<Payload>) {
  return {
    send: (workflowId: string, payload: Payload) => tell(workflowId, name, payload),
    handle: (onPayload: (payload: Payload) => void, onStray: (name: string) => void): void =>
      setHandler(defineSignal<[unknown]>(name), (payload) => {
        const parsed = schema.safeParse(payload)
        if (parsed.success) onPayload(parsed.data)
        else onStray(name)
      }),
  }
}

const about = z.object({ workflowId: z.string() })
const reportSchema = z.discriminatedUnion('kind', [
  about.extend({
    kind: z.literal('asks'),
    ticket: z.int(),
    agent: z.string(),
    questions: z.array(askedSchema),
  }),
  about.extend({ kind: z.literal('parked'), cause: causeSchema, resumes: z.int() }),
  about.extend({ kind: z.literal('gone') }),
  about.extend({ kind: z.literal('hostReturned') }),
])
export type ChildReport = z.infer<typeof reportSchema>

export const childReport = internalSignal('childReport', reportSchema)
export const childAnswer = internalSignal(
  'childAnswer',
  z.object({ ticket: z.int(), answer: z.union([z.string(), z.array(z.string())]) }),
)
/** Carries a pause too. */
export const childResume = internalSignal(
  'childResume',
  z.object({ settings: settingsSchema, resumes: z.int(), pausedAt: z.int().optional() }),
)
