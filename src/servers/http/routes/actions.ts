/** What a person does to a run. */
import { z } from 'zod'
import { planAndExecuteInputSchema } from '../../../domain/agent/input.js'
import { personText } from '../../../domain/run/input.js'
import { settingsSchema } from '../../../domain/run/settings.js'
import { askUserSchema, reviewPlanSchema } from '../../../domain/run/signals.js'
import { defineRoute } from '../route.js'
import { rewoundSchema, runSchema } from '../schemas.js'
import { runQuery } from './runs.js'

const action = { method: 'post', query: runQuery, returns: runSchema } as const
const reply = { ...action, returns: runSchema.extend({ verdict: z.string() }) }

const settings = settingsSchema.shape
const { check, isolated, images } = planAndExecuteInputSchema.shape
const id = z.string().optional()
const onClash = z.enum(['keep', 'restore']).optional()

export const actionRoutes = [
  defineRoute({
    ...reply,
    path: '/runs/:id/answer',
    summary: 'Answer a question. With none open, leave the agent a note',
    body: askUserSchema,
    async handle({ run, query, body: { answer, questionId, asNote } }) {
      const verdict = await run.answer(answer, { questionId, asNote })
      return { ...(await run.status(query)), verdict }
    },
  }),
  defineRoute({
    ...reply,
    path: '/runs/:id/review',
    summary: 'Approve, revise or reject the plan. The first decision stands',
    body: reviewPlanSchema,
    async handle({ run, query, body: { requestId, ...decision } }) {
      const verdict = await run.review(decision)
      return { ...(await run.status(query)), verdict }
    },
  }),
  defineRoute({
    ...action,
    path: '/runs/:id/send',
    summary: 'Send a note, a follow-up or a continuation of research, and give the run that takes it',
    body: z.strictObject({
      text: personText,
      id,
      plan: z.boolean().optional(),
      check,
      isolated,
      images,
      ...settings,
    }),
    handle: async ({ run, query, body: { text, ...options } }) =>
      (await run.send(text, options)).status(query),
  }),
  defineRoute({
    ...action,
    path: '/runs/:id/pause',
    summary: 'Stop the run’s work until it is resumed',
    handle: ({ run, query }) => run.pause(query),
  }),
  defineRoute({
    ...action,
    path: '/runs/:id/resume',
    summary: 'Go on with a parked or paused run, with any settings to change',
    body: z.strictObject(settings),
    handle: ({ run, body, query }) => run.resume(body, query),
  }),
  defineRoute({
    ...action,
    path: '/runs/:id/cancel',
    summary: 'End the run for good',
    handle: ({ run, query }) => run.cancel(query),
  }),
  defineRoute({
    method: 'post',
    path: '/runs/:id/rewind',
    summary: 'Take back the changes after a step. With an instruction, start a new run from there',
    body: z.strictObject({
      to: z.int().min(0),
      instruction: personText.optional(),
      id,
      onClash,
      ...settings,
    }),
    returns: rewoundSchema,
    handle: ({ run, body }) => run.rewind({ ...body, waits: false }),
  }),
  defineRoute({
    method: 'post',
    path: '/runs/:id/undo-rewind',
    summary: 'Undo the run’s last rewind',
    body: z.strictObject({ onClash }),
    returns: rewoundSchema,
    handle: ({ run, body }) => run.undoRewind(body),
  }),
]
