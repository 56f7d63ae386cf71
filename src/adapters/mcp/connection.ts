/** One session with one MCP server. */
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { SseError } from '@modelcontextprotocol/sdk/client/sse.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js'
import {
  CallToolResultSchema,
  ListToolsResultSchema,
  McpError,
  type CallToolResult,
  type Tool,
} from '@modelcontextprotocol/sdk/types.js'
import { codeOf, messageOf, StepError } from '../../domain/errors.js'
import { oneLine } from '../../domain/text.js'
import { withoutSecrets, type Env } from '../secrets.js'
import type { McpServer } from './config.js'
import { hideSecrets } from './secrets.js'
import { httpTransport } from './http.js'
import { ProgramTransport } from './stdio.js'

// `npx` and `uvx` may first have to download the server.
const START_SECONDS = 60
const IDLE_MS = 10 * 60_000

function httpCause(error: unknown): string {
  const code = codeOf(error)
  return typeof code === 'number' && code >= 300 ? `HTTP ${code}` : messageOf(error)
}

/** Picks the cause out of a crash report, which usually ends with a stack trace. */
function crashCause(stderr: string): string {
  const lines = stderr.split('\n').filter((line) => /\w/.test(line) && !/^\s+at |^Node\.js v/.test(line))
  return lines.findLast((line) => /^\w*Error\b/.test(line)) ?? lines.slice(-3).join(' ')
}

export class Connection {
  /** The server's tools, once it has started. */
  readonly ready: Promise<Tool[]>
  isOpen = true
  private readonly client = new Client({ name: 'waggle', version: '1' })
  private readonly transport: Transport
  private readonly idle = setTimeout(() => void this.closeIfIdle(), IDLE_MS).unref()
  private calls = 0
  private isProbing = false

  constructor(
    private readonly server: McpServer,
    env: Env,
  ) {
    const { endpoint } = server
    this.transport =
      endpoint.type === 'stdio'
        ? new ProgramTransport({ ...endpoint, env: { ...withoutSecrets(env), ...endpoint.env } })
        : httpTransport(endpoint, env)
    this.client.onclose = () => this.markClosed()
    this.ready = this.start()
  }

  async call(
    name: string,
    input: object,
    limits: { signal: AbortSignal; timeout: number },
  ): Promise<CallToolResult> {
    this.calls++
    try {
      const params = { name, arguments: { ...input } }
      return await this.client.request({ method: 'tools/call', params }, CallToolResultSchema, limits)
    } finally {
      this.calls--
      this.idle.refresh()
    }
  }

  /** Whether the server rejected a request because the session expired. The protocol says 404; many servers send 400. */
  isSessionExpired(error: unknown): boolean {
    return this.transport.sessionId !== undefined && [400, 404].includes(Number(codeOf(error)))
  }

  explain(error: unknown): string {
    const { transport, server } = this
    if (!(transport instanceof ProgramTransport)) return oneLine(hideSecrets(server, httpCause(error)), 400)
    if (transport.exitReason === undefined && this.isOpen) return hideSecrets(server, messageOf(error))
    const stderr = oneLine(crashCause(hideSecrets(server, transport.stderr)), 400)
    return `${transport.exitReason ?? hideSecrets(server, messageOf(error))}${stderr && `; it said: ${stderr}`}`
  }

  async close(): Promise<void> {
    this.markClosed()
    await this.client.close()
  }

  private markClosed(): void {
    this.isOpen = false
    clearTimeout(this.idle)
  }

  private async start(): Promise<Tool[]> {
    let timer: NodeJS.Timeout | undefined
    const timeout = new Promise<never>((_, reject) => {
      timer = setTimeout(reject, START_SECONDS * 1000, new Error(`no answer in ${START_SECONDS} s`))
    })
    try {
      const tools = await Promise.race([this.client.connect(this.transport).then(() => this.list()), timeout])
      this.client.onerror = (error) => void this.closeIfBroken(error)
      return tools
    } catch (error) {
      await this.close()
      throw this.startError(error)
    } finally {
      clearTimeout(timer)
    }
  }

  private async list(): Promise<Tool[]> {
    if (!this.client.getServerCapabilities()?.tools) return []
    const tools: Tool[] = []
    let cursor: string | undefined
    do {
      const page = await this.client.request(
        { method: 'tools/list', params: { cursor } },
        ListToolsResultSchema,
      )
      tools.push(...page.tools)
      cursor = page.nextCursor
    } while (cursor)
    return tools
  }

  private startError(error: unknown): StepError {
    const { name, file, endpoint } = this.server
    const isRefused = [401, 403].includes(Number(codeOf(error)))
    const [problem, fields] =
      endpoint.type === 'stdio'
        ? ['did not start', '"command", "args" and "env"']
        : isRefused
          ? ['refused the connection', '"headers"']
          : ['cannot be reached', '"url" and "type"']
    return new StepError(
      'mcp',
      `The MCP server ${name} ${problem} (${this.explain(error)}). Check its ${fields} in ${file}, or set "disabled": true.`,
    )
  }

  /** HTTP does not signal that a server has died, so ping it. Otherwise a call would wait for its full timeout. */
  private async closeIfBroken(error: Error): Promise<void> {
    if (error instanceof SseError) return this.close()
    if (this.isProbing || !this.isOpen) return
    this.isProbing = true
    await this.client
      .ping()
      .catch((failure: unknown) => (failure instanceof McpError ? undefined : this.close()))
    this.isProbing = false
  }

  private async closeIfIdle(): Promise<void> {
    if (this.calls > 0) return
    this.markClosed()
    if (this.transport instanceof StreamableHTTPClientTransport)
      await this.transport.terminateSession().catch(() => undefined)
    await this.close()
  }
}
