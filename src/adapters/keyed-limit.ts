import pLimit, { type LimitFunction } from 'p-limit'

/** Limits the work that runs at once for each key, in the order of the calls. An idle key takes no memory. */
export function keyedLimit(concurrency = 1) {
  const queues = new Map<string, { limit: LimitFunction; users: number }>()
  return async <Result>(key: string, work: () => Promise<Result>): Promise<Result> => {
    const queue = queues.get(key) ?? { limit: pLimit(concurrency), users: 0 }
    queues.set(key, queue)
    queue.users++
    try {
      return await queue.limit(work)
    } finally {
      if (--queue.users === 0) queues.delete(key)
    }
  }
}
