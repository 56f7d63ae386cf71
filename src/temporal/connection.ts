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

const CALL_TIMEOUT_MS = 4_000

// A worker's native connection ignores https_proxy, and a proxy cannot reach our loopback.
const NO_PROXY = { 'grpc.enable_http_proxy': 0 }

export const openConnection = (options: ConnectionOptions): Connection =>
  Connection.lazy({ ...options, channelArgs: NO_PROXY })

/** Makes calls on a new connection with no retries or backoff, so that a failure shows at once. */
export async function callOnce<T>(
  { connectionOptions }: Target,
  call: (connection: Connection) => Promise<T>,
): Promise<T> {
  const connection = Connection.lazy({
    ...connectionOptions,
    interceptors: [],
    channelArgs: { ...NO_PROXY, 'grpc.use_local_subchannel_pool': 1 },
  })
  try {
    return await connection.withDeadline(Date.now() + CALL_TIMEOUT_MS, () => call(connection))
  } finally {
    await connection.close()
  }
}

/** Rejects with the gRPC error unless the server answers and has the namespace. */
export async function ping(target: Target): Promise<void> {
  await callOnce(target, ({ workflowService }) =>
    workflowService.describeNamespace({ namespace: target.namespace }),
  )
}
