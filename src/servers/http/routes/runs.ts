/** Starting, listing and reading runs. */
import { z } from 'zod'
import type { StartInput } from '../../../client/index.js'
import { memoSchema } from '../../../domain/run/memo.js'
import { startSchema } from '../../../domain/run/start.js'
import { defineRoute, queryNumber } from '../route.js'
import { diffSchema, runListSchema, runSchema, stepsSchema } from '../schemas.js'

export const runQuery = z.object({
  toolCalls: z
    .stringbool()
    .optional()
    .describe('False leaves `toolCalls` empty, which is faster for a long run'),
})

export const runRoutes = [
  defineRoute({
    method: 'get',
    path: '/runs',
    summary: 'List runs: the open ones first, then the latest to close',
    query: z.strictObject({
      status: memoSchema.shape.status.unwrap().optional(),
      workspace: z.string().min(1).optional(),
      open: z.stringbool().optional(),
      waiting: z
        .stringbool()
        .optional()
        .describe('True gives the runs that wait for a reply, or are parked or paused'),
      limit: queryNumber.optional(),
    }),
    returns: runListSchema,
    handle: ({ hive, query }) => hive.list(query),
  }),
  defineRoute({
    method: 'post',
    path: '/runs',
    summary: 'Start a run. With an id that exists, give that run and start nothing',
    query: runQuery,
    body: startSchema,
    status: 201,
    returns: runSchema,
    handle: async ({ hive, query, body }) => (await hive.start(body as StartInput)).status(query),
  }),
  defineRoute({
    method: 'get',
    path: '/runs/:id',
    summary: 'Where a run stands now',
    query: runQuery,
    returns: runSchema,
    handle: ({ run, query }) => run.status(query),
  }),
  defineRoute({
    method: 'get',
    path: '/runs/:id/steps',
    summary: 'Each model call with its tool calls, oldest first',
    returns: stepsSchema,
    handle: ({ run }) => run.steps(),
  }),
  defineRoute({
    method: 'get',
    path: '/runs/:id/review',
    summary: 'The plan that waits for review, with the one before it',
    handle: async ({ run }) => ({ review: await run.pendingReview() }),
  }),
  defineRoute({
    method: 'get',
    path: '/runs/:id/diff',
    summary: 'What the run changed in its folder',
    returns: diffSchema,
    handle: ({ run }) => run.diff(),
  }),
]
