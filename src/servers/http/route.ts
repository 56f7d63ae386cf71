/** A route of the API. The server and the OpenAPI document are both made from these. */
import type { Context } from 'hono'
import { z } from 'zod'
import type { Hive, RunHandle } from '../../client/index.js'
import { messageOf, parseInput, WaggleError } from '../../domain/errors.js'
import { requireJson } from '../../domain/json.js'

/** What `serve` was given, as the page needs to know it. */
export interface ServerInfo {
  version: string
  roots: string[]
  /** Those that it was given. The first is the default. */
  executors?: string[]
  /** Where a Temporal Schedule sends its runs. */
  taskQueue: string
}

export interface Services {
  hive: Hive
  info: ServerInfo
}

interface Request<Query, Body> extends Services {
  /** The run that the path's `:id` names. */
  run: RunHandle
  query: Query
  body: Body
  http: Context
}

interface RouteSpec<Query, Body> {
  method: 'get' | 'post'
  /** Below `/api`. */
  path: string
  summary: string
  query?: z.ZodObject & z.ZodType<Query>
  body?: z.ZodType<Body>
  /** Only the page uses a route that has none, and the OpenAPI document leaves it out. */
  returns?: z.ZodType | 'events'
  status?: 201
  /** Gives the response, or what it holds as JSON. */
  handle: (request: Request<Query, Body>) => object | Promise<object>
}

export interface Route extends Omit<RouteSpec<unknown, unknown>, 'handle'> {
  respond: (http: Context, services: Services) => Promise<Response>
}

/** The content type is ignored, since curl's default is a form's. No browser can forge the token's header. */
async function readBody(http: Context): Promise<unknown> {
  const text = await http.req.text()
  try {
    return text.trim() === '' ? {} : requireJson(text)
  } catch (error) {
    throw new WaggleError(`The body is not JSON (${messageOf(error)}). Send a JSON object.`)
  }
}

export function defineRoute<Query = undefined, Body = undefined>({
  handle,
  ...spec
}: RouteSpec<Query, Body>): Route {
  return {
    ...spec,
    async respond(http, services) {
      const result = await handle({
        ...services,
        http,
        run: services.hive.get(http.req.param('id') ?? ''),
        query: (spec.query && parseInput(spec.query, http.req.query(), 'query')) as Query,
        body: (spec.body && parseInput(spec.body, await readBody(http), 'body')) as Body,
      })
      return result instanceof Response ? result : http.json(result, spec.status)
    },
  }
}

export const queryNumber = z.coerce.number().pipe(z.int().min(0))
