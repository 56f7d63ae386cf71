/** What the page reads of a project, and the changes to a plan that start no run. */
import { z } from 'zod'
import { defineRoute } from '../route.js'

// A key holds a slash, so it is no part of the path.
const sessionQuery = z.strictObject({ key: z.string().min(1) })

export const projectRoutes = [
  defineRoute({
    method: 'get',
    path: '/runs/:id/project',
    summary: 'A project’s sessions with their dependencies, and its merge queue',
    handle: ({ run }) => run.project(),
  }),
  defineRoute({
    method: 'get',
    path: '/runs/:id/session',
    summary: 'A session’s brief, check and report',
    query: sessionQuery,
    handle: ({ run, query }) => run.session(query.key),
  }),
  defineRoute({
    method: 'get',
    path: '/runs/:id/session-diff',
    summary: 'What a session changed',
    query: sessionQuery,
    handle: ({ run, query }) => run.sessionDiff(query.key),
  }),
  defineRoute({
    method: 'post',
    path: '/runs/:id/abandon',
    summary: 'Give the run’s plan up, and keep its files',
    handle: ({ run }) => run.changePlan('abandon').then(() => ({})),
  }),
  defineRoute({
    method: 'post',
    path: '/runs/:id/archive',
    summary: 'Mark a finished phase of the run’s plan as archived',
    body: z.strictObject({ phase: z.string().min(1) }),
    handle: ({ run, body }) => run.changePlan({ archive: body.phase }).then(() => ({})),
  }),
]
