import type { ZodType } from 'zod'
import type { Ceiling } from '../../adapters/ceiling.js'
import type { CustomModel } from '../../adapters/models/index.js'
import type { Env } from '../../adapters/secrets.js'
import type { Lifetime } from '../../adapters/shell/background/lifetime.js'
import type { IsLive } from '../../adapters/store/claims.js'
import type { RunData } from '../../adapters/store/run-data.js'
import type { Store } from '../../adapters/store/store.js'
import type { RunnableTool } from '../../adapters/tools/tool.js'
import type { CustomAgent } from '../../domain/agent/spec.js'
import type { StepEvent } from '../../domain/run/events.js'
import type { StoreRef } from '../../domain/run/hosts.js'
import type { StepContext } from '../../domain/run/input.js'
import type { Needs } from '../../domain/run/memo.js'
import type { Settings } from '../../domain/run/settings.js'
import type { Usage } from '../../domain/run/usage.js'

/** What the user's script adds to a worker. */
export interface Toolbox {
  tools: RunnableTool[]
  agents: CustomAgent<RunnableTool>[]
  models: Map<string, CustomModel>
  /** By run uid. Refinements cannot travel as JSON, so the process that started a run keeps its zod schema here. */
  outputSchemas: Map<string, ZodType>
}

/** A worker's identity on a shared queue, and its view of the other hosts. */
export interface Membership {
  host: string
  store: StoreRef
  /** The other hosts that have polled the queue recently. */
  others: () => Promise<string[]>
  /** The tools, sub-agents and models in `needs` that this worker does not have. */
  lacks: (needs: Needs | undefined) => string[]
}

/** Every model call of a worker passes here, to be limited and counted. */
export interface ModelGate {
  call<Reply>(model: string, signal: AbortSignal, request: () => Promise<Reply>): Promise<Reply>
  spent(model: string, usage: Usage): void
  countToolCall(isError: boolean): void
}

/** From a worker's config, for the runs that do not set their own. */
export interface RunDefaults {
  settings: Settings
  systemPrompt?: string
  disableAskUser?: boolean
}

/** What a worker gives its activities. */
export interface WorkerDeps {
  env: Env
  store: Store
  toolbox: Toolbox
  defaults?: RunDefaults
  ceiling?: Ceiling
  redact: (text: string) => string
  isLive: IsLive
  /** For the background processes of the agent whose step calls it. */
  lifetime: () => Lifetime
  /** Notes in the store which server has the run, so that it can be pruned after that server has deleted it. */
  recordOrigin: (run: { uid: string; runId: string; workspace: string }) => Promise<void>
  gate: ModelGate
  membership?: Membership
  hasSearchAttributes: () => Promise<boolean>
}

/** The second argument of every activity. */
export interface Step extends WorkerDeps, StepContext {
  data: RunData
  /** Aborted when the run is cancelled or the worker stops. */
  signal: AbortSignal
  emit: (event: StepEvent) => void
}
