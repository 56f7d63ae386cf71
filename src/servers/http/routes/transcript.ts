/** What the page's screen of a run reads. */
import { z } from 'zod'
import { defineRoute } from '../route.js'

const text = z.string().optional()

export const transcriptRoutes = [
  defineRoute({
    method: 'get',
    path: '/runs/:id/transcript',
    summary: 'The latest steps of the run’s conversation, or of one agent’s',
    query: z.strictObject({ agent: text, before: text, since: text }),
    handle: ({ run, query }) => run.transcript(query),
  }),
  defineRoute({
    method: 'get',
    path: '/runs/:id/calls/:callId',
    summary: 'The whole input and result of a call, and what it changed',
    handle: ({ run, http }) => run.call(http.req.param('callId') ?? ''),
  }),
  defineRoute({
    method: 'get',
    path: '/runs/:id/lineage',
    summary: 'The runs before and after this one, and the step that its files were rewound to',
    handle: ({ run }) => run.lineage(),
  }),
  defineRoute({
    method: 'get',
    path: '/runs/:id/rewind-preview',
    summary: 'What a rewind to just before a step would do',
    query: z.strictObject({ agent: z.string(), at: z.string() }),
    handle: ({ run, query }) => run.previewRewind(query),
  }),
]
