/** The tools of MCP servers. The SDK is heavy, so import this only where a run names a config. */
import { once } from 'node:events'
import { ErrorCode, type Tool } from '@modelcontextprotocol/sdk/types.js'
import type { CustomTool } from '../../domain/agent/spec.js'
import type { ToolResult } from '../../domain/agent/transcript.js'
import { codeOf, StepError } from '../../domain/errors.js'
import type { LoadedImage } from '../fs/image-file.js'
import { proxySettings } from '../proxy.js'
import type { Env } from '../secrets.js'
import type { McpServer } from './config.js'
import { Connection } from './connection.js'
import { offeredTools } from './offered.js'
import { definitionOf, presentResult, toolName } from './present.js'
import { hideSecrets, hideSecretsInTool } from './secrets.js'

interface CallLimits {
  signal: AbortSignal
  seconds: number
}

export interface McpTool extends CustomTool {
  call: (input: Record<string, unknown>, call: CallLimits) => Promise<ToolResult & { loaded?: LoadedImage[] }>
}

/** Connections are shared by all runs in this process. */
const connections = new Map<string, Connection>()

function connectionTo(server: McpServer, env: Env): Connection {
  const key = JSON.stringify([
    server.name,
    server.endpoint,
    server.endpoint.type !== 'stdio' && proxySettings(env),
  ])
  const known = connections.get(key)
  const connection = known?.isOpen ? known : new Connection(server, env)
  connections.set(key, connection)
  return connection
}

/** Gives `work` its own signal, detached when it ends. Otherwise the SDK would cancel requests that were answered long ago. */
async function unlessAborted<Value>(signal: AbortSignal, work: (signal: AbortSignal) => Promise<Value>) {
  signal.throwIfAborted()
  const [stop, done] = [new AbortController(), new AbortController()]
  const aborted = once(signal, 'abort', { signal: done.signal }).then(() => {
    stop.abort()
    throw signal.reason
  })
  return Promise.race([work(stop.signal), aborted]).finally(() => done.abort())
}

async function callTool(
  server: McpServer,
  env: Env,
  name: string,
  input: object,
  { signal, seconds }: CallLimits,
) {
  for (let isRetry = false; ; isRetry = true) {
    const connection = connectionTo(server, env)
    await connection.ready
    try {
      const result = await connection.call(name, input, { signal, timeout: seconds * 1000 })
      const { text, loaded } = presentResult(result, name)
      return {
        text: hideSecrets(server, text),
        isError: result.isError === true,
        ...(loaded.length > 0 && { loaded }),
      }
    } catch (error) {
      if (connection.isSessionExpired(error) && !isRetry) {
        await connection.close()
        continue
      }
      const problem =
        codeOf(error) === ErrorCode.RequestTimeout
          ? `gave no answer within the time limit of ${seconds} s`
          : `failed (${connection.explain(error)})`
      return {
        text: `The MCP server ${server.name} ${problem}. Check what the call did before you repeat it.`,
        isError: true,
      }
    }
  }
}

/** A misspelt name is refused, since it would leave a tool unguarded. */
function selectorFor(
  field: 'readOnly' | 'needsApproval',
  server: McpServer,
  tools: Tool[],
): (tool: Tool) => boolean {
  const selection = server[field]
  if (typeof selection === 'boolean') return () => selection
  const namesOf = ({ name }: Tool) => [name, toolName(server.name, name)]
  const unknown = selection.find((selected) => !tools.flatMap(namesOf).includes(selected))
  if (unknown === undefined) return (tool) => namesOf(tool).some((name) => selection.includes(name))
  throw new StepError(
    'mcp',
    `${server.path}.${field} in ${server.file} names ${unknown}, which that server lacks. Choose from: ${tools.map(({ name }) => name).join(', ')}.`,
  )
}

/** Starts the server if needed, and returns the tools that the config offers, sorted by name. Throws a `StepError` if it cannot start. */
export async function toolsOf(
  server: McpServer,
  env: Env,
  signal: AbortSignal = new AbortController().signal,
): Promise<McpTool[]> {
  const listed = await unlessAborted(signal, () => connectionTo(server, env).ready)
  const isReadOnly = selectorFor('readOnly', server, listed)
  const needsApproval = selectorFor('needsApproval', server, listed)
  return [...new Map(offeredTools(server, listed).map((tool) => [tool.name, tool])).values()]
    .filter(({ execution }) => execution?.taskSupport !== 'required')
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map((tool) => ({
      definition: definitionOf(server.name, hideSecretsInTool(server, tool)),
      readOnly: isReadOnly(tool),
      needsApproval: needsApproval(tool),
      call: (input, call) =>
        unlessAborted(call.signal, (stop) =>
          callTool(server, env, tool.name, input, { ...call, signal: stop }),
        ),
    }))
}
