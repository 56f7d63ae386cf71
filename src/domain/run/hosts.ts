/** Queues and hosts: where the steps of a run are done. */
import { z } from 'zod'
import { commands } from '../commands.js'
import type { SourceConfig } from '../research/sources.js'
import type { Cause, Needs } from './memo.js'

/** The prefix of a private queue, which one Hive or command created for itself. */
export const OWN_QUEUE = 'waggle-own-'

/** The prefix of the private queues of `serve`, which outlive their process. */
export const SERVE_QUEUE = `${OWN_QUEUE}serve-`

/** Whether workers on any number of hosts may serve the queue. */
export const isShared = (queue: string): boolean => !queue.startsWith(OWN_QUEUE)

/** The queue that only one host of a shared queue serves. */
export const hostQueueOf = (queue: string, host: string): string => `${queue}@${host}`

export const hostNameSchema = z
  .string()
  .regex(/^[a-z\d][\w.-]{0,62}$/i, 'must be up to 63 letters, digits, dots, dashes and underscores')

export const queueNameSchema = z
  .string()
  .regex(/^[^@\p{Cc}]{1,200}$/u, 'must be up to 200 characters with no "@"')
  .refine(isShared, `must not start with ${OWN_QUEUE}`)

export const storeRefSchema = z.object({ id: z.string(), location: z.string() })
export type StoreRef = z.infer<typeof storeRefSchema>

export const describeStore = ({ id, location }: StoreRef): string => `${location} (id ${id})`

/** What a run requires of its host. */
export interface HostRequirements {
  runId: string
  folder?: string
  /** Set if the host must create the folder: `new` when research starts, `again` to restore it after a failover. */
  makes?: 'new' | 'again'
  /** Files and folders that the host must be able to read. */
  paths?: string[]
  /** What research will read, which a host's ceiling must allow. */
  sources?: SourceConfig
  needs?: Needs
}

/** A host's reply to a run's requirements. */
export interface Offer {
  host: string
  store: StoreRef
  /** Why it cannot take the run. */
  problem?: string
  /** How many of the paths it does not have. */
  missing: number
  /** The same for two hosts only if they see the very same folder. Absent where there is none yet. */
  folderId?: string
}

/**
 * Picks the run's host, or says why there is none. If hosts have different folders at the same path, it refuses to
 * guess.
 */
export function chooseHost(
  offers: Offer[],
  { folder = '' }: HostRequirements,
  unresponsive: string[] = [],
): Offer | string {
  const eligible = offers.filter(({ problem }) => problem === undefined).sort((a, b) => a.missing - b.missing)
  const withFolder = eligible.filter(({ folderId }) => folderId !== undefined)
  if (new Set(withFolder.map(({ folderId }) => folderId)).size > 1) {
    const hosts = withFolder.map(({ host }) => host).sort()
    return `The hosts ${hosts.join(', ')} each have a folder ${folder}. Name one with --host, or as \`host\` in the input.`
  }
  const reasons = [
    ...offers.map(({ host, problem = '' }) => `${host}: ${problem}`),
    ...unresponsive.map((host) => `${host}: It does not answer.`),
  ]
  return withFolder[0] ?? eligible[0] ?? `No host can take the run. ${reasons.sort().join(' ')}`
}

export const DEFAULT_HOST_TIMEOUT = 30

export const HOST_GONE = 'host_gone'

export const hostGone = (queue: string, host: string): Cause => ({
  reason: HOST_GONE,
  message: `The run's host ${host} does not answer. Nothing is lost: the run goes on by itself once \`${commands.worker(queue, host)}\` runs where its folder is.`,
})
