/** `waggle-engine/worker`: Waggle's worker inside a program of your own. */
import { z } from 'zod'
import { parseInput } from './domain/errors.js'
import { hostNameSchema, queueNameSchema } from './domain/run/hosts.js'
import { serveQueue, type WaggleWorker, type WorkerConfig } from './worker/serve.js'

export type { WaggleWorker, WorkerConfig }

function isListenAddress(given: unknown): boolean {
  const [, ipv4, ipv6, port] = /^(?:([\d.]+):|\[(.+)\]:)?([1-9]\d*)$/.exec(String(given)) ?? []
  return (
    Number(port) < 65_536 &&
    z.object({ ipv4: z.ipv4(), ipv6: z.ipv6() }).partial().safeParse({ ipv4, ipv6 }).success
  )
}

const optionsSchema = z.object({
  taskQueue: queueNameSchema,
  host: hostNameSchema.optional(),
  maxModelCalls: z.int().positive().optional(),
  grace: z.number().min(0).max(99_999).optional(),
  metrics: z
    .custom(isListenAddress, 'must be a port, or an IP address and a port, such as 0.0.0.0:9464')
    .optional(),
})

/**
 * Serves Waggle's workflows on a task queue, and resolves once it polls. The config's tools and sub-agents serve
 * every run. Its models, settings and system prompt serve the runs that do not set their own.
 */
export async function startWorker(config: WorkerConfig): Promise<WaggleWorker> {
  parseInput(optionsSchema, config, 'worker config')
  return serveQueue(config)
}
