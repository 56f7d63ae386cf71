import { defineRoute } from '../route.js'

export const researchRoute = defineRoute({
  method: 'get',
  path: '/runs/:id/research',
  summary: 'The rounds, questions, claims and report of research',
  handle: ({ run }) => run.research(),
})
