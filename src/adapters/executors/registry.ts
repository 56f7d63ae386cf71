/** The outside agents that this process runs. Each lives across steps, and in one process of the machine at a time. */
import { setTimeout as sleep } from 'node:timers/promises'
import { markHeld, registeredPids } from '../ipc/presence.js'
import type { Env } from '../secrets.js'
import type { Lifetime } from '../shell/background/lifetime.js'
import type { LiveCall } from './output-queue.js'
import type { AgentSession } from './session.js'

const POLL_MS = 1000
/** A suspended worker would keep a cancel waiting for ever. */
const MAX_STOP_WAIT_MS = 10_000

export interface LiveAgent {
  path: string
  executor: string
  session: AgentSession
  /** The settings that its sandbox was made with. */
  launchedWith: string
  /** The step of its latest prompt. */
  promptedAt?: string
  /** The latest step that was stored, with its call. */
  current?: { head: string; call?: LiveCall }
  /** The denial of a call, until it is prompted or allowed another. */
  denial?: string
  /** When it is stopped if it still waits for permission, since a person may take days. */
  idleUntil: number
  /** Ends its processes, and records what they last changed. */
  stop: () => Promise<void>
}

interface Entry {
  agent: LiveAgent
  worker: object
  stopping?: Promise<void>
}

const agents = new Map<string, Entry>()

/** Waits for one that is being stopped, and then gives undefined. */
export async function liveAgent(key: string): Promise<LiveAgent | undefined> {
  await agents.get(key)?.stopping?.catch(() => undefined)
  return agents.get(key)?.agent
}

const isIdle = ({ session, idleUntil }: LiveAgent): boolean =>
  session.requests.length > 0 && Date.now() > idleUntil

/** Keeps an agent until it is stopped, or its workflow closes: a cancelled workflow runs no step that could stop it. */
export function keepAgent(
  key: string,
  uid: string,
  given: LiveAgent,
  { worker, isOpen }: Lifetime,
): LiveAgent {
  const stop = () => (entry.stopping ??= given.stop().finally(() => agents.delete(key)))
  const agent = { ...given, stop }
  const entry: Entry = { agent, worker }
  agents.set(key, entry)

  async function watch(): Promise<void> {
    do await sleep(POLL_MS, undefined, { ref: false })
    while (!entry.stopping && (await isOpen(uid)) && !isIdle(agent))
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

const markOf = (uid: string): string => `executors of ${uid}`

/** Shows to every process of the machine that an agent of this run is alive. Returns the function that ends that. */
export const markAgentOfRun = (env: Env, uid: string): Promise<() => void> => markHeld(env, markOf(uid))

/** Waits until the agents of a closed run are gone, whichever process of this machine runs them. */
export async function untilAgentsGone(env: Env, uid: string): Promise<void> {
  const deadline = Date.now() + MAX_STOP_WAIT_MS
  while ((await registeredPids(env, markOf(uid))).length > 0 && Date.now() < deadline) await sleep(50)
}
