/** What all the calls of one Hive share: its config, store, connection and workers. */
import { randomUUID } from 'node:crypto'
import { setMaxListeners } from 'node:events'
import { isGrpcServiceError, ServiceError } from '@temporalio/client'
import { LRUCache } from 'lru-cache'
import type { Toolbox } from '../activities/step/context.js'
import type { Ceiling } from '../adapters/ceiling.js'
import { waggleHome } from '../adapters/fs/paths.js'
import { trackOtherTempFilesIn } from '../adapters/fs/temp-files.js'
import { stderrLogger, type Logger } from '../adapters/log.js'
import type { Env } from '../adapters/secrets.js'
import { openStore, type Store } from '../adapters/store/store.js'
import { StepError, WaggleError } from '../domain/errors.js'
import { OWN_QUEUE } from '../domain/run/hosts.js'
import { oneLine } from '../domain/text.js'
import { connect, type Server } from '../temporal/index.js'
import { ceilingOf, type HiveConfig } from '../worker/config.js'
import type { WorkerSetup } from '../worker/create.js'
import { makeToolbox } from '../worker/toolbox.js'
import { RunEventBus } from './follow/event-bus.js'
import { requireUnderRoots } from './runs/ceiling.js'
import { clusterOf, type Cluster } from './runs/cluster.js'
import { RefCounted, type Lease } from './workers/ref-counted.js'
import { WorkerPool } from './workers/worker-pool.js'

/** Lets calls that follow each other share a connection. An idle connection keeps no process alive. */
const CONNECTION_LINGER_MS = 50

const printLine = (line: string) => void process.stderr.write(`${line}\n`)

function newCloser(): AbortController {
  const closer = new AbortController()
  setMaxListeners(0, closer.signal)
  return closer
}

export class ClientContext {
  readonly env: Env
  readonly store: Store
  readonly toolbox: Toolbox
  readonly logger: Logger
  /** Set where this process only sends runs to the workers of a shared queue. */
  readonly cluster?: Cluster
  /** Set where the config has roots. */
  readonly ceiling?: Ceiling
  /** The task queue of the runs that start here. */
  queue: string
  /** Set in the process of `serve` or `mcp`. `url` is the page's address. */
  service?: { url?: string }
  refuseStep?: WorkerSetup['refuseStep']
  readonly bus = new RunEventBus()
  readonly workers: WorkerPool
  /** Runs that this process has just started or changed. Temporal's list shows a change only after a moment. */
  readonly recentRuns = new LRUCache<string, true>({ max: 100, ttl: 5000 })
  /** Models whose key has been checked, so that a follow-up does not wait for the provider again. */
  readonly verifiedModels = new Set<string>()
  private readonly connection: RefCounted<Server>
  private closer = newCloser()

  /** `print` takes what a person should read, where the config has no logger. */
  constructor(
    readonly config: HiveConfig = {},
    private readonly print: (line: string) => void = printLine,
  ) {
    const env = config.env ?? process.env
    this.env = env
    trackOtherTempFilesIn(waggleHome(env))
    this.cluster = clusterOf(config, env)
    this.ceiling = ceilingOf(config, { isRemote: this.cluster !== undefined })
    this.queue = this.cluster?.queue ?? OWN_QUEUE + randomUUID().slice(0, 13)
    this.store = openStore(env)
    this.toolbox = makeToolbox(config)
    this.logger = config.logger ?? stderrLogger(env)
    const say = (line: string) => (config.logger ? config.logger.info({}, line) : print(line))
    this.connection = new RefCounted(
      async () => ({
        ...(await connect(env, say, { revive: true })),
        admit: this.ceiling && ((run) => requireUnderRoots(this, run)),
      }),
      (server) => server.close(),
      CONNECTION_LINGER_MS,
    )
    const command = (config.notify ?? env.WAGGLE_NOTIFY)?.trim()
    this.workers = new WorkerPool({
      env,
      logger: this.logger,
      toolbox: this.toolbox,
      ceiling: this.ceiling,
      observer: this.bus,
      refuseStep: async (step) => this.refuseStep?.(step),
      notify: command ? { command, warn: (message) => this.warn(message) } : undefined,
    })
  }

  /** Aborted by the next `close`. */
  get closing(): AbortSignal {
    return this.closer.signal
  }

  /** Ends the event streams that are open. The context can be used again. */
  close(): void {
    this.closer.abort()
    this.closer = newCloser()
  }

  warn(message: string): void {
    if (this.config.logger) this.config.logger.warn({}, message)
    else this.print(message)
  }

  connect(): Promise<Lease<Server>> {
    return this.connection.acquire()
  }

  /** Holds one connection for all of `work`. */
  async connected<Result>(work: (server: Server) => Promise<Result>): Promise<Result> {
    const { resource: server, release } = await this.connect()
    try {
      return await work(server)
    } catch (error) {
      throw explained(error, server)
    } finally {
      await release()
    }
  }
}

/** A failed request to Temporal or the store as a `WaggleError`. Any other error is given back. */
export function explained(error: unknown, { address }: Server): unknown {
  if (error instanceof StepError) return new WaggleError(error.message, { code: 'unavailable', cause: error })
  const cause = error instanceof ServiceError ? error.cause : error
  if (!isGrpcServiceError(cause)) return error
  return new WaggleError(
    `Temporal at ${address} failed a request (${oneLine(cause.details, 200)}). Nothing is lost: check the server, then resume the run.`,
    { code: 'unavailable', cause },
  )
}
