import { STATUS_CODES } from 'node:http'
import { z } from 'zod'
import { problemSchema, STATUS_OF } from './errors.js'
import type { Route } from './route.js'
import { runSchema } from './schemas.js'

const NAMED = { Run: runSchema, Problem: problemSchema }

function jsonSchemaOf(schema: z.ZodType): z.core.JSONSchema.BaseSchema {
  const { $schema, ...json } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' })
  return json
}

function jsonContent(schema: z.ZodType) {
  const name = Object.entries(NAMED).find(([, named]) => named === schema)?.[0]
  return {
    'application/json': { schema: name ? { $ref: `#/components/schemas/${name}` } : jsonSchemaOf(schema) },
  }
}

function parametersOf({ path, query, returns }: Route) {
  const text = { type: 'string' }
  const { properties = {} } = query ? z.toJSONSchema(query) : {}
  return [
    ...(path.includes(':id') ? [{ name: 'id', in: 'path', required: true, schema: text }] : []),
    ...(returns === 'events' ? [{ name: 'Last-Event-ID', in: 'header', schema: text }] : []),
    ...Object.entries(properties).map(([name, schema]) => ({ name, in: 'query', schema })),
  ]
}

const PROBLEMS = Object.fromEntries(
  Object.values(STATUS_OF).map((status) => [
    status,
    { description: STATUS_CODES[status], content: jsonContent(problemSchema) },
  ]),
)

function operationOf(route: Route, returns: z.ZodType | 'events') {
  const { summary, body, status = 200 } = route
  const content =
    returns === 'events' ? { 'text/event-stream': { schema: { type: 'string' } } } : jsonContent(returns)
  return {
    summary,
    parameters: parametersOf(route),
    requestBody: body && { required: !body.safeParse({}).success, content: jsonContent(body) },
    responses: { [status]: { description: STATUS_CODES[status], content }, ...PROBLEMS },
  }
}

export function openApiDocument(routes: Route[], version: string) {
  const paths: Record<string, Record<string, object>> = {}
  for (const route of routes)
    if (route.returns)
      (paths[`/api${route.path.replace(':id', '{id}')}`] ??= {})[route.method] = operationOf(
        route,
        route.returns,
      )
  return {
    openapi: '3.1.0',
    info: { title: 'Waggle', version },
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      schemas: Object.fromEntries(
        Object.entries(NAMED).map(([name, schema]) => [name, jsonSchemaOf(schema)]),
      ),
    },
  }
}
