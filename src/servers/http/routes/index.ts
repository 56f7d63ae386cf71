import { defineRoute, type Route } from '../route.js'
import { actionRoutes } from './actions.js'
import { eventsRoute } from './events.js'
import { projectRoutes } from './project.js'
import { researchRoute } from './research.js'
import { runRoutes } from './runs.js'
import { transcriptRoutes } from './transcript.js'

const serverRoute = defineRoute({
  method: 'get',
  path: '/server',
  summary: 'What this process was given',
  handle: ({ info }) => info,
})

export const routes: Route[] = [
  ...runRoutes,
  eventsRoute,
  ...actionRoutes,
  ...transcriptRoutes,
  ...projectRoutes,
  researchRoute,
  serverRoute,
]
