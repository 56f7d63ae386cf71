import type { Effort } from '../../../domain/agent/effort.js'
import type { Env } from '../../secrets.js'
import type { Endpoint } from '../endpoint.js'
import type { ReplyEvents } from '../reply/read.js'
import type { CallOptions } from '../request/options.js'

export interface Reasoning {
  /** With none, the model reasons as it does by default. */
  effort?: Effort
  /** Asks for no summary of the reasoning, which some accounts may not see. */
  isHidden?: boolean
}

/** Sends one request, and returns the events of its reply. */
export type Send = (options: CallOptions, reasoning: Reasoning) => PromiseLike<{ stream: ReplyEvents }>

export type Target = Endpoint & { env: Env; fetch: typeof globalThis.fetch }

export type Connector = (target: Target) => Promise<Send>

/** Given no key, the SDKs would take one from process.env. */
export const sdkSettings = ({ baseURL, key, headers, fetch }: Target) => ({
  baseURL,
  apiKey: key ?? 'none',
  headers,
  fetch,
})
