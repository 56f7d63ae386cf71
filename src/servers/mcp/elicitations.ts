/** Puts the person's decisions to the client as forms. A form outlives the call that opened it, since people take longer than 50 s. */
import { setTimeout as sleep } from 'node:timers/promises'
import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { clean } from '../../cli/views/clean.js'
import type { RunHandle, RunResult } from '../../client/index.js'
import { messageOf } from '../../domain/errors.js'
import { decisionsIn, type Decision } from './forms.js'

const FORM_TIMEOUT_MS = 24 * 3600_000
const CHECK_MS = 2000
/** A client may cut a longer text, and nobody approves what they cannot see. */
const MAX_FORM_CHARS = 50_000

export interface FormState {
  isOpen: boolean
  /** Why it decided nothing, unless the person chose that. */
  problem?: string
}

/** With the time, since a run's id may be used again. */
const keyOf = ({ runId, startedAt }: RunResult, { key }: Decision): string =>
  JSON.stringify([runId, startedAt, key])

export class Elicitations {
  /** How many forms have ended. */
  settled = 0
  /** Those that are open, and those that ended with no decision, which are not shown again. */
  private readonly forms = new Map<string, FormState>()
  private hasAsked = false

  constructor(
    private readonly server: McpServer['server'],
    private readonly clientLeft: AbortSignal,
  ) {}

  /** Opens a form for what the run waits for, one at a time. Undefined if there is nothing to ask, or no way to. */
  offer(run: RunHandle, result: RunResult): FormState | undefined {
    if (!this.server.getClientCapabilities()?.elicitation?.form || this.clientLeft.aborted) return undefined
    const decisions = decisionsIn(result)
    const states = decisions.map((decision) => this.forms.get(keyOf(result, decision)))
    const unasked = decisions[states.indexOf(undefined)]
    const open = states.find((state) => state?.isOpen)
    if (open ?? !unasked) return open ?? states[0]

    const key = keyOf(result, unasked)
    const state: FormState = { isOpen: true }
    this.forms.set(key, state)
    void this.ask(run, unasked, key)
      .then(
        // A revision may give the same plan again, which then needs a new form.
        (isDecided) => isDecided && this.forms.delete(key),
        (error: unknown) => (state.problem = `Its form decided nothing: ${messageOf(error)}`),
      )
      .finally(() => {
        state.isOpen = false
        this.settled++
      })
    return state
  }

  /** Gives whether the matter is decided, by this form or elsewhere. */
  private async ask(run: RunHandle, decision: Decision, key: string): Promise<boolean> {
    const form = await decision.form(run)
    if (!form) return true
    if (form.message.length > MAX_FORM_CHARS) throw new Error('It is too long to show.')
    // The SDK's client ignores the cancellation of request 0, so a ping takes that id.
    if (!this.hasAsked) this.server.ping().catch(() => undefined)
    this.hasAsked = true

    const withdrawal = new AbortController()
    const replied = new AbortController()
    void this.untilSettled(run, key, replied.signal).then(() => replied.signal.aborted || withdrawal.abort())
    const reply = await this.server
      .elicitInput(
        {
          message: clean(form.message),
          requestedSchema: { type: 'object', properties: form.fields, required: form.required },
        },
        { signal: withdrawal.signal, timeout: FORM_TIMEOUT_MS },
      )
      .catch((error: unknown) => (withdrawal.signal.aborted ? undefined : Promise.reject(error as Error)))
      .finally(() => replied.abort())
    if (!reply || !(await this.waitsFor(run, key))) return true
    if (reply.action !== 'accept') return false
    await form.apply(reply.content ?? {})
    return true
  }

  private async waitsFor(run: RunHandle, key: string): Promise<boolean> {
    const result = await run.status({ toolCalls: false })
    return decisionsIn(result).some((decision) => keyOf(result, decision) === key)
  }

  /** Resolves when the person has decided elsewhere, the client has left, or `done` aborts. */
  private async untilSettled(run: RunHandle, key: string, done: AbortSignal): Promise<void> {
    const signal = AbortSignal.any([done, this.clientLeft])
    do await sleep(CHECK_MS, undefined, { signal }).catch(() => undefined)
    while (!signal.aborted && (await this.waitsFor(run, key).catch(() => true)))
  }
}
