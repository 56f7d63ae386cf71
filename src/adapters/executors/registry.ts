/** The outside agents that this process runs. Each lives across steps, and in one process of the machine at a time. */
import { setTimeout as sleep } from 'node:timers/promises'
import type { Lifetime } from '../shell/background/lifetime.js'
import type { LiveCall } from './output-queue.js'
import type { AgentSession } from './session.js'

const POLL_MS = 1000

export interface LiveAgent {
  executor: string
  session: AgentSession
  /** The settings that its sandbox was made with. */
  launchedWith: string
  /** The step of its latest prompt. */
  promptedAt?: string
  /** The latest step that was stored, with its call. */
  current?: { head: string; call?: LiveCall }
  /** Ends its processes, and records what they last changed. */
  stop: () => Promise<void>
}

const agents = new Map<string, { agent: LiveAgent; worker: object }>()

export const liveAgent = (key: string): LiveAgent | undefined => agents.get(key)?.agent

/** Keeps an agent until it is stopped, or its workflow closes: a cancelled workflow runs no step that could stop it. */
export function keepAgent(
  key: string,
  uid: string,
  given: LiveAgent,
  { worker, isOpen }: Lifetime,
): LiveAgent {
  let stopping: Promise<void> | undefined
  const agent = { ...given, stop: () => (stopping ??= given.stop().finally(() => agents.delete(key))) }
  agents.set(key, { agent, worker })

  async function watch(): Promise<void> {
    do await sleep(POLL_MS, undefined, { ref: false })
    while (!stopping && (await isOpen(uid)))
    await agent.stop()
  }
  // A step that stops the agent reports the error.
  watch().catch(() => undefined)
  return agent
}

export const stopAgentsOfWorker = (worker: object): Promise<unknown> =>
  Promise.allSettled(
    [...agents.values()].flatMap((each) => (each.worker === worker ? each.agent.stop() : [])),
  )
