import { hasEnded, type ProcessRecord, type StopCause } from '../../../domain/agent/processes.js'
import type { ToolResult } from '../../../domain/agent/transcript.js'
import { messageOf } from '../../../domain/errors.js'
import type { ShellRequest, ShellResult, Started } from '../request.js'
import type { ProcessLog } from './log.js'
import { listeningUnder, type Listening } from './sockets.js'

const LAST_OUTPUT_CHARS = 1000
/** What a shell reports for a command that it could not run. */
const CANNOT_RUN = 126

/** `output` is only what Waggle adds, such as the hosts that it blocked. */
type Outcome = Pick<ShellResult, 'exitCode' | 'output'> & Pick<ToolResult, 'hosts'>

interface Launch {
  record: ProcessRecord
  owner: string
  root: string
  log: ProcessLog
  run: (request: Pick<ShellRequest, 'signal' | 'background'>) => Promise<Outcome>
  onEnd: () => Promise<void>
}

/** A command that goes on after its call has returned. */
export class BackgroundProcess {
  readonly record: ProcessRecord
  readonly owner: string
  readonly root: string
  readonly log: ProcessLog
  /** Resolves once it has ended and `onEnd` has run. */
  readonly ended: Promise<void>
  started?: Started
  /** Known once it has ended. */
  hosts?: ToolResult['hosts']
  private readonly stopper = new AbortController()

  constructor({ record, owner, root, log, run, onEnd }: Launch) {
    this.record = record
    this.owner = owner
    this.root = root
    this.log = log
    const { signal } = this.stopper
    this.ended = run({
      signal,
      background: { print: (bytes) => log.add(bytes), onStart: (started) => (this.started = started) },
    })
      .catch((error: unknown): Outcome => ({ exitCode: CANNOT_RUN, output: messageOf(error) }))
      .then(({ exitCode, output, hosts }) => {
        this.hosts = hosts
        log.add(Buffer.from(output))
        log.close()
        if (signal.aborted) record.stopped = signal.reason as StopCause
        else Object.assign(record, { exitCode, lastOutput: log.tail(LAST_OUTPUT_CHARS) })
        return onEnd()
      })
  }

  get isRunning(): boolean {
    return !hasEnded(this.record)
  }

  /** Whether only its owner's commands can connect to its ports. */
  get isPrivate(): boolean {
    return (this.started?.enter.length ?? 0) > 0
  }

  async listening(): Promise<Listening> {
    return this.started && this.isRunning ? listeningUnder(this.started.pid) : { ports: [], paths: [] }
  }

  stop(cause: StopCause): Promise<void> {
    this.stopper.abort(cause)
    return this.ended
  }
}
