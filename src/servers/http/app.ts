import { Hono } from 'hono'
import { problemOf, refuse, STATUS_OF } from './errors.js'
import { limitBody, ownOriginsOnly, requireToken, strictHeaders } from './guards.js'
import { openApiDocument } from './openapi.js'
import { addPage } from './page.js'
import type { Services } from './route.js'
import { routes } from './routes/index.js'

export function createApp(
  services: Services,
  { token, origins }: { token: string; origins: string[] },
): Hono {
  const app = new Hono()
  app.use(strictHeaders, ownOriginsOnly(origins), (http, next) => {
    http.header('Cache-Control', 'no-store')
    return next()
  })
  app.use('/api/*', requireToken(token), limitBody)
  for (const { method, path, respond } of routes)
    app[method](`/api${path}`, (http) => respond(http, services))
  app.get('/api/openapi.json', (http) => http.json(openApiDocument(routes, services.info.version)))
  addPage(app)
  app.notFound((http) =>
    refuse(http, { code: 'not_found', error: 'There is no such route. /api/openapi.json lists them.' }),
  )
  app.onError((error, http) => {
    const problem = problemOf(error)
    const isBadBody = http.req.method === 'POST' && STATUS_OF[problem.code] === 400
    return refuse(http, isBadBody ? { ...problem, field: problem.field ?? 'body' } : problem)
  })
  return app
}
