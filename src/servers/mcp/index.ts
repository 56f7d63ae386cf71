/** The MCP front end, through which another agent hands work to Waggle. */
import { setMaxListeners } from 'node:events'
import type { Duplex } from 'node:stream'
import { finished } from 'node:stream/promises'
import { setImmediate } from 'node:timers/promises'
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import {
  CallToolRequestSchema,
  ErrorCode,
  ListToolsRequestSchema,
  McpError,
  type CallToolResult,
} from '@modelcontextprotocol/sdk/types.js'
import type { Service } from '../../client/index.js'
import { WaggleError } from '../../domain/errors.js'
import { problemOf } from '../http/errors.js'
import { Elicitations } from './elicitations.js'
import { readTools } from './read.js'
import { runTools } from './runs.js'
import type { Call } from './tool.js'
import { waitTool } from './wait.js'

interface Setup extends Pick<Call, 'hive' | 'settings' | 'allowsYes'> {
  roots: string[]
  version: string
  service: () => Promise<Service>
}

/** Clients give up on a call after about a minute. */
const CALL_LIMIT_MS = 48_000

const TOO_SLOW =
  'Waggle has not finished this call in time. It may still take effect, so look with list or wait before you repeat it.'

const instructions = (roots: string[]): string =>
  `Waggle does long tasks as durable runs, which go on after you disconnect. Call start, then wait until "open" is false, and follow each result's "hint". Approving a plan, a call or a host is the user's: never do it for them, by a tool, a command or an edit. Runs may work in: ${roots.join(', ')}.`

const resultOf = (value: object, isError = false): CallToolResult => ({
  content: [{ type: 'text', text: JSON.stringify(value) }],
  structuredContent: { ...value },
  isError,
})

function inTime<Result>(work: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new WaggleError(TOO_SLOW, { code: 'unavailable' })), CALL_LIMIT_MS)
    void work.then(resolve, reject).finally(() => clearTimeout(timer))
  })
}

/** Resolves once the client has left, and its last calls are done. */
export async function serveMcp(client: Duplex, { roots, version, service, ...setup }: Setup): Promise<void> {
  // The SDK's own list of tools would check their arguments too, with errors that have no code or field.
  const { server } = new McpServer({ name: 'waggle', version }, { instructions: instructions(roots) })
  server.registerCapabilities({ tools: {} })
  const tools = [...runTools({ roots, allowsYes: setup.allowsYes }), waitTool, ...readTools]
  const leaving = new AbortController()
  setMaxListeners(0, leaving.signal)
  const elicitations = new Elicitations(server, leaving.signal)
  const underWay = new Set<Promise<unknown>>()

  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: tools.map(({ listing }) => listing) }))
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal: cancelled, sendNotification }) => {
    const tool = tools.find(({ listing }) => listing.name === params.name)
    if (!tool) throw new McpError(ErrorCode.InvalidParams, `There is no tool ${params.name}.`)
    const progressToken = params._meta?.progressToken
    let reports = 0
    const progress = (message: string) => {
      if (progressToken === undefined) return
      const report = { progressToken, progress: ++reports, message }
      sendNotification({ method: 'notifications/progress', params: report }).catch(() => undefined)
    }
    const signal = AbortSignal.any([cancelled, leaving.signal])
    const call = { ...setup, elicitations, receivedAt: Date.now(), signal, progress }
    const work = service().then((started) => tool.call(params.arguments ?? {}, { ...call, service: started }))
    const ended: Promise<unknown> = work.catch(() => undefined).finally(() => underWay.delete(ended))
    underWay.add(ended)
    return inTime(work).then(resultOf, (error: unknown) => resultOf(problemOf(error), true))
  })

  // A write to a client that was killed fails, which is no fault of a run.
  client.on('error', () => undefined)
  const closed = new Promise<void>((resolve) => (server.onclose = resolve))
  await server.connect(new StdioServerTransport(client, client))
  await Promise.race([closed, finished(client, { writable: false }).catch(() => undefined)])
  leaving.abort()
  // The SDK starts a handler, and sends its result, a few promises later.
  await setImmediate()
  await Promise.all(underWay)
  await setImmediate()
  await new Promise<void>((resolve) => client.end(resolve))
}
