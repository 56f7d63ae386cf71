import { Client, WorkflowClient } from '@temporalio/client'
import type { Env } from '../adapters/secrets.js'
import { openStore, type Store } from '../adapters/store/store.js'
import { messageOf } from '../domain/errors.js'
import { dataConverterFor } from './payloads.js'
import { attributesAreUsable } from './attributes.js'
import { type ConnectionOptions, openConnection } from './connection.js'
import { ensureEmbeddedServer, inspectEmbeddedServer } from './embedded.js'
import { checkExternalServer, externalTarget } from './external.js'
import { makeHome } from './home.js'
import { reviveOnCrash } from './revive.js'

export { stopEmbeddedServer } from './embedded.js'

export interface Server {
  client: Client
  /** Reads memos without the store's data converter. No memo payload is a reference, and it would slow long lists. */
  memos: Pick<WorkflowClient, 'getHandle' | 'list'>
  /** Holds what is too large for the server: payloads, and the whole of a memo's excerpts. */
  store: Store
  address: string
  namespace: string
  /** The base of the Temporal UI, where it is known. */
  url: string | undefined
  embedded: boolean
  /** Also valid for a worker's `NativeConnection.connect`. */
  connectionOptions: ConnectionOptions
  /** Set by a client with a ceiling. It throws for a run that this process may not read. */
  admit?: (run: { runId: string; workspace?: string; uid?: string }) => Promise<void>
  close(): Promise<void>
}

/** Connects to the server that `TEMPORAL_ADDRESS` names, or else to the embedded one, started if need be. */
export async function connect(
  env: Env,
  print: (line: string) => void,
  { revive = false } = {},
): Promise<Server> {
  const external = await externalTarget(env)
  if (external) {
    await checkExternalServer(external)
    await makeHome(env)
  }
  const target = external ?? (await ensureEmbeddedServer(env, print))
  const connection = openConnection(target.connectionOptions)
  const stopReviving = revive && !external ? reviveOnCrash(env, print) : undefined
  const store = openStore(env)
  return {
    ...target,
    store,
    client: new Client({
      connection,
      namespace: target.namespace,
      dataConverter: dataConverterFor(store),
    }),
    memos: new WorkflowClient({ connection, namespace: target.namespace }),
    address: target.connectionOptions.address,
    embedded: !external,
    async close() {
      await Promise.all([stopReviving?.(), connection.close()])
    },
  }
}

export function runUrl({ url, namespace }: Server, runId: string): string | undefined {
  return url && `${url}/namespaces/${encodeURIComponent(namespace)}/workflows/${encodeURIComponent(runId)}`
}

/** Also false if the server cannot be asked, since a workflow that sets an unknown attribute gets stuck. */
export function hasSearchAttributes(server: Server): Promise<boolean> {
  return attributesAreUsable(server)
}

/** What `connect` would find. Starts, fetches and writes nothing. */
export async function inspectServer(env: Env): Promise<{ ok: boolean; detail: string }> {
  try {
    const external = await externalTarget(env)
    if (!external) return { ok: true, detail: await inspectEmbeddedServer(env) }
    await checkExternalServer(external)
    const { connectionOptions, namespace } = external
    return { ok: true, detail: `Temporal answers at ${connectionOptions.address}, namespace ${namespace}` }
  } catch (error) {
    return { ok: false, detail: messageOf(error) }
  }
}
