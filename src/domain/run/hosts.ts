/** Queues and hosts: where the steps of a run are done. */
import { z } from 'zod'
import { commands } from '../commands.js'
import type { Cause, Needs } from './memo.js'

/** Starts the name of a queue that one Hive or command made for itself. */
export const OWN_QUEUE = 'waggle-own-'

/** Workers on any number of hosts may serve it. */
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

export const storeWords = ({ id, location }: StoreRef): string => `${location} (id ${id})`

/** What a run asks of its host. */
export interface Wants {
  runId: string
  folder?: string
  /** Research makes its folder: `new` for a start, and `again` from the store, when its host has gone. */
  makes?: 'new' | 'again'
  /** Files and folders that it must be able to read. */
  paths?: string[]
  needs?: Needs
}

/** A host's answer. */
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

/** One host for the run, or why there is none. It is never a guess between different folders of one path. */
export function chooseHost(offers: Offer[], { folder = '' }: Wants, silent: string[] = []): Offer | string {
  const able = offers.filter(({ problem }) => problem === undefined).sort((a, b) => a.missing - b.missing)
  const holders = able.filter(({ folderId }) => folderId !== undefined)
  if (new Set(holders.map(({ folderId }) => folderId)).size > 1) {
    const hosts = holders.map(({ host }) => host).sort()
    return `The hosts ${hosts.join(', ')} each have a folder ${folder}. Name one with --host, or as \`host\` in the input.`
  }
  const reasons = [
    ...offers.map(({ host, problem = '' }) => `${host}: ${problem}`),
    ...silent.map((host) => `${host}: It does not answer.`),
  ]
  return holders[0] ?? able[0] ?? `No host can take the run. ${reasons.sort().join(' ')}`
}

export const DEFAULT_HOST_TIMEOUT = 30

export const HOST_GONE = 'host_gone'

export const hostGone = (queue: string, host: string): Cause => ({
  reason: HOST_GONE,
  message: `The run's host ${host} does not answer. Nothing is lost: the run goes on by itself once \`${commands.worker(queue, host)}\` runs where its folder is.`,
})
