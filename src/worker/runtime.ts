import { IllegalStateError } from '@temporalio/common'
import { Runtime, type LogLevel } from '@temporalio/worker'
import { z } from 'zod'
import type { Logger } from '../adapters/log.js'
import { messageOf, WaggleError } from '../domain/errors.js'

// coresdk.workflow_activation.RemoveFromCache.EvictionReason
const [NONDETERMINISM, LANG_FAIL] = [3, 4]

const failedTaskSchema = z.object({
  runId: z.string(),
  jobs: z.tuple([
    z.object({
      removeFromCache: z.object({ reason: z.literal([NONDETERMINISM, LANG_FAIL]), message: z.string() }),
    }),
  ]),
})

/** Logs all but errors at debug level. Temporal warns of each failed attempt, which a run already reports itself. */
function logTo(logger: Logger) {
  return (level: LogLevel, message: string, details: object = {}) => {
    // A workflow whose task fails is stuck, and cannot say so itself. Its eviction gives the cause.
    const failed = message === 'Got workflow activation' && failedTaskSchema.safeParse(details).data
    if (failed)
      logger.error(
        { runId: failed.runId, failure: failed.jobs[0].removeFromCache.message },
        'Failing workflow task',
      )
    else logger[level === 'ERROR' ? 'error' : 'debug'](details, message)
  }
}

/** The SDK shuts the runtime down with its last worker, so one process may install many in turn. */
export function installRuntime(logger: Logger, metrics?: string): Runtime {
  const log = logTo(logger)
  const at = (level: LogLevel) => (message: string, details?: object) => log(level, message, details)
  try {
    return Runtime.install({
      logger: {
        log,
        trace: at('TRACE'),
        debug: at('DEBUG'),
        info: at('INFO'),
        warn: at('WARN'),
        error: at('ERROR'),
      },
      telemetryOptions: {
        // The native core can only log to stdout or forward its logs, and a runtime that forwards them leaks four
        // file descriptors when it shuts down.
        logging: { filter: 'off' },
        ...(metrics && {
          metrics: {
            prometheus: { bindAddress: metrics, countersTotalSuffix: true, useSecondsForDurations: true },
          },
        }),
      },
      // Signals belong to the user's script.
      shutdownSignals: [],
    })
  } catch (error) {
    const isInstalled = error instanceof IllegalStateError
    if (isInstalled && !metrics) return Runtime.instance()
    if (!metrics) throw error
    const fix = isInstalled
      ? 'Leave `metrics` out: the runtime that is installed already gets the metrics.'
      : 'Give `metrics` (--metrics) another port.'
    throw new WaggleError(`Metrics cannot be served at ${metrics} (${messageOf(error)}). ${fix}`, {
      code: 'setup',
    })
  }
}
