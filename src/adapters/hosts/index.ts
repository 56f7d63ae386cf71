/** Gives each owner of commands one proxy, which its background processes share. */
import { randomUUID } from 'node:crypto'
import { LRUCache } from 'lru-cache'
import type { HostRules } from '../../domain/network/hosts.js'
import type { Env } from '../secrets.js'
import { HostProxy } from './proxy-server.js'
import { Traffic } from './traffic.js'

const proxies = new Map<string, { opened: Promise<HostProxy>; users: number }>()

/** Outlives the proxy, so that the next command can report on a background process that has ended. */
const trafficByOwner = new LRUCache<string, Traffic>({ max: 1000, memoMethod: () => new Traffic() })

/** The proxy lives until the last `work` of its owner has ended, and follows the latest rules. */
export async function withHostProxy<Result>(
  { env, rules, owner = randomUUID() }: { env: Env; rules: HostRules; owner?: string },
  work: (proxy: HostProxy) => Promise<Result>,
): Promise<Result> {
  const entry = proxies.get(owner) ?? { opened: HostProxy.open(env, trafficByOwner.memo(owner)), users: 0 }
  proxies.set(owner, entry)
  entry.users++
  let proxy: HostProxy | undefined
  try {
    proxy = await entry.opened
    proxy.rules = rules
    return await work(proxy)
  } finally {
    if (--entry.users === 0) {
      proxies.delete(owner)
      proxy?.close()
    }
  }
}

/** Ends what was allowed once for an owner's background processes. Returns the hosts that they connected to. */
export async function endOnce(owner: string): Promise<string[]> {
  const proxy = await proxies.get(owner)?.opened.catch(() => undefined)
  if (proxy) proxy.rules = { ...proxy.rules, onceHosts: undefined }
  return trafficByOwner.get(owner)?.takeUsed() ?? []
}
