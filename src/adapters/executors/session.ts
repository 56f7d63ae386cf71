/** One running outside agent, with its one session of the Agent Client Protocol. */
import { EventEmitter, once } from 'node:events'
import { Readable, Writable } from 'node:stream'
import { setImmediate, setTimeout as sleep } from 'node:timers/promises'
import {
  client,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
  type AgentCapabilities,
  type ClientConnection,
  type ContentBlock,
  type NewSessionRequest,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionNotification,
  type ToolCallUpdate,
} from '@agentclientprotocol/sdk'
import { addReported, NOTHING_REPORTED, usageIn } from '../../domain/agent/outside/usage.js'
import { messageOf } from '../../domain/errors.js'
import type { Usage } from '../../domain/run/usage.js'
import { AgentFailure } from './failure.js'
import type { AgentProcess } from './launch.js'
import { OutputQueue, type LiveCall } from './output-queue.js'

const POLL_MS = 100
const CANCEL_GRACE_MS = 10_000
/** Lets an agent save its session, once its input has closed. */
const EXIT_GRACE_MS = 1000

/** gemini-cli passes on its provider's HTTP status. */
const FAILURES_BY_CODE: Record<number, AgentFailure['kind']> = {
  [RequestError.authRequired().code]: 'auth',
  401: 'auth',
  429: 'rate_limit',
  503: 'provider_unavailable',
}

export interface PermissionRequest {
  call: LiveCall
  /** The call as it stood at the request. A later update must not change what is approved. */
  asked: ToolCallUpdate
  /** False if it offers no option that allows the call. */
  canAllow: boolean
  /** `undefined` cancels it. */
  answer: (allows: boolean | undefined) => void
}

/** How long a step waits for the agent. */
export interface WaitLimits {
  signal: AbortSignal
  silenceMs: number
}

/** The SDK does not check a response. */
function checked<Response extends object>(
  response: Response | null,
  field: keyof Response & string,
): Response {
  if (response?.[field]) return response
  throw new AgentFailure('error', `its response has no ${field}`)
}

export class AgentSession {
  readonly queue = new OutputQueue()
  requests: PermissionRequest[] = []
  /** The session's cost so far, as last reported. */
  cost = 0
  capabilities: AgentCapabilities = {}
  wasLoaded = false
  private usage: Usage = NOTHING_REPORTED
  private sessionId = ''
  private isWorking = false
  private heardAt = Date.now()
  private failure?: AgentFailure
  private readonly changes = new EventEmitter()
  private readonly connection: ClientConnection

  constructor(readonly process: AgentProcess) {
    this.connection = client({ name: 'waggle' })
      .onNotification('session/update', ({ params }) => this.onUpdate(params))
      .onRequest('session/request_permission', ({ params }) => this.onRequest(params))
      .connect(
        ndJsonStream(
          Writable.toWeb(process.stdin),
          Readable.toWeb(process.stdout) as ReadableStream<Uint8Array>,
        ),
      )
    void Promise.race([process.exited, this.connection.closed]).then(async () => {
      // Its last messages may still be on their way, and its exit code says more than a closed pipe.
      const [exit] = await Promise.all([
        Promise.race([process.exited, sleep(EXIT_GRACE_MS, undefined, { ref: false })]),
        Promise.race([this.connection.closed, sleep(EXIT_GRACE_MS, undefined, { ref: false })]),
      ])
      this.fail(
        exit
          ? new AgentFailure(
              'exited',
              [`exit code ${exit.exitCode}`, exit.stderr.slice(-400).trim()].filter(Boolean).join(': '),
            )
          : new AgentFailure('exited', messageOf(this.connection.signal.reason)),
      )
    })
  }

  /** Loads the session `earlier` if it can, or else starts a new one. Returns the id of either. */
  async open(earlier: string | undefined, limits: WaitLimits): Promise<string> {
    const { agent } = this.connection
    const greeting = await this.reply(
      agent.request('initialize', { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} }),
      limits,
    )
    const { protocolVersion, agentCapabilities } = checked(greeting, 'protocolVersion')
    if (protocolVersion !== PROTOCOL_VERSION) throw new AgentFailure('version', String(protocolVersion))
    this.capabilities = agentCapabilities ?? {}
    const place: NewSessionRequest = { cwd: this.process.cwd, mcpServers: [] }
    this.wasLoaded = earlier !== undefined && (await this.load({ ...place, sessionId: earlier }, limits))
    this.sessionId =
      earlier !== undefined && this.wasLoaded
        ? earlier
        : checked(await this.reply(agent.request('session/new', place), limits), 'sessionId').sessionId
    return this.sessionId
  }

  prompt(prompt: ContentBlock[]): void {
    this.queue.dropEnds()
    this.isWorking = true
    this.connection.agent
      .request('session/prompt', { sessionId: this.sessionId, prompt })
      .then(async (response) => {
        const { stopReason } = checked(response, 'stopReason')
        // Updates that came before the response may still be in their handlers.
        await setImmediate()
        this.usage = addReported(this.usage, usageIn(response))
        this.isWorking = false
        this.cancelRequests()
        this.queue.end(stopReason)
        this.changes.emit('change')
      })
      .catch((error: unknown) => this.onError(error))
  }

  /** Ends the prompt that is in progress, so that another can be sent. Returns false if the agent does not stop. */
  async interrupt(limits: WaitLimits): Promise<boolean> {
    const deadline = Date.now() + CANCEL_GRACE_MS
    if (this.isWorking && !this.failure)
      await this.connection.agent.notify('session/cancel', { sessionId: this.sessionId })
    while (this.isWorking && !this.failure && Date.now() < deadline) {
      this.cancelRequests()
      await sleep(POLL_MS / 10, undefined, { signal: limits.signal })
    }
    return !this.isWorking && !this.failure
  }

  /** Waits until `read` gives a value. Throws an `AgentFailure` if the agent fails or falls silent first. */
  async until<Value>(read: () => Value | undefined, { signal, silenceMs }: WaitLimits): Promise<Value> {
    for (const began = Date.now(); ;) {
      signal.throwIfAborted()
      const value = read()
      if (value !== undefined) return value
      if (this.failure) throw this.failure
      if (Date.now() - Math.max(began, this.heardAt) > silenceMs) throw new AgentFailure('silent')
      await once(this.changes, 'change', { signal: AbortSignal.timeout(POLL_MS) }).catch(() => undefined)
    }
  }

  /** What it has reported since this was last asked. */
  takeUsage(): Usage {
    const { usage } = this
    this.usage = NOTHING_REPORTED
    return usage
  }

  async stop(): Promise<void> {
    if (!this.isWorking && !this.failure) {
      this.process.stdin.end()
      await Promise.race([this.process.exited, sleep(EXIT_GRACE_MS, undefined, { ref: false })])
    }
    await this.process.stop()
    this.connection.close()
  }

  private async load(
    request: NewSessionRequest & { sessionId: string },
    limits: WaitLimits,
  ): Promise<boolean> {
    const { agent } = this.connection
    const { loadSession, sessionCapabilities } = this.capabilities
    const method = sessionCapabilities?.resume ? 'session/resume' : loadSession && 'session/load'
    if (!method) return false
    const loading = agent.request(method, request).then(
      () => true,
      () => false,
    )
    return this.reply(loading, limits)
  }

  private async reply<Reply>(request: Promise<Reply>, limits: WaitLimits): Promise<Reply> {
    let settled: { reply: Reply } | undefined
    request.then(
      (reply) => {
        settled = { reply }
        this.heardAt = Date.now()
        this.changes.emit('change')
      },
      (error: unknown) => this.onError(error),
    )
    return (await this.until(() => settled, limits)).reply
  }

  private onUpdate({ sessionId, update }: SessionNotification): void {
    this.heardAt = Date.now()
    if (sessionId !== this.sessionId) return
    if (update.sessionUpdate === 'usage_update' && update.cost?.currency === 'USD')
      this.cost = update.cost.amount
    // Outside a prompt, an update is the replay of a loaded session.
    if (this.isWorking) this.queue.add(update)
    this.changes.emit('change')
  }

  private onRequest({ toolCall, options }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    this.heardAt = Date.now()
    if (!this.isWorking) return Promise.resolve({ outcome: { outcome: 'cancelled' } })
    const call = this.queue.track(toolCall, true)
    call.hasAsked = true
    return new Promise((resolve) => {
      const request: PermissionRequest = {
        call,
        asked: call.state,
        canAllow: options.some(({ kind }) => kind.startsWith('allow')),
        answer: (allows) => {
          this.requests = this.requests.filter((each) => each !== request)
          // "Always" is the last resort, since the agent would then stop asking.
          const kinds = allows ? ['allow_once', 'allow_always'] : ['reject_once', 'reject_always']
          const [option] = kinds.flatMap((kind) => options.filter((each) => each.kind === kind))
          resolve({
            outcome:
              option && allows !== undefined
                ? { outcome: 'selected', optionId: option.optionId }
                : { outcome: 'cancelled' },
          })
        },
      }
      this.requests.push(request)
      this.changes.emit('change')
    })
  }

  private cancelRequests(): void {
    for (const request of this.requests) request.answer(undefined)
  }

  /** Any other error is that of a closed connection, which the constructor reports. */
  private onError(error: unknown): void {
    if (error instanceof AgentFailure) this.fail(error)
    if (!(error instanceof RequestError)) return
    const detail = error.data ? `${error.message} ${JSON.stringify(error.data)}` : error.message
    this.fail(new AgentFailure(FAILURES_BY_CODE[error.code] ?? 'error', detail))
  }

  private fail(failure: AgentFailure): void {
    this.failure ??= failure
    this.changes.emit('change')
  }
}
