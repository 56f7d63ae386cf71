/** What the page reads of a project. */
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
]
