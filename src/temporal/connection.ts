import { Connection, type TLSConfig } from '@temporalio/client'

export interface ConnectionOptions {
  address: string
  tls?: TLSConfig | boolean
  apiKey?: string
}

export interface Target {
  connectionOptions: ConnectionOptions
  namespace: string
  url: string | undefined
}

const ANSWER_WITHIN_MS = 4_000

// A worker's native connection ignores https_proxy, and a proxy cannot reach our loopback.
const DIRECT = { 'grpc.enable_http_proxy': 0 }

export const openConnection = (options: ConnectionOptions): Connection =>
  Connection.lazy({ ...options, channelArgs: DIRECT })

/** Makes calls on a connection of their own, with no retries or back-off, so a fault shows at once. */
export async function askOnce<T>(
  { connectionOptions }: Target,
  ask: (connection: Connection) => Promise<T>,
): Promise<T> {
  const connection = Connection.lazy({
    ...connectionOptions,
    interceptors: [],
    channelArgs: { ...DIRECT, 'grpc.use_local_subchannel_pool': 1 },
  })
  try {
    return await connection.withDeadline(Date.now() + ANSWER_WITHIN_MS, () => ask(connection))
  } finally {
    await connection.close()
  }
}

/** Rejects with the gRPC error unless the server answers and has the namespace. */
export async function ping(target: Target): Promise<void> {
  await askOnce(target, ({ workflowService }) =>
    workflowService.describeNamespace({ namespace: target.namespace }),
  )
}
