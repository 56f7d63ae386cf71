import { destination, levels, pino } from 'pino'
import { WaggleError } from '../domain/errors.js'
import { redactor, type Env } from './secrets.js'

/** A pino logger satisfies this type. */
export type Logger = Record<'debug' | 'info' | 'warn' | 'error', (details: object, message: string) => void>

export function stderrLogger(env: Env): Logger {
  const level = env.WAGGLE_LOG?.toLowerCase() || 'warn'
  if (level !== 'silent' && !(level in levels.values)) {
    throw new WaggleError(`WAGGLE_LOG=${level} is not a log level. Use debug, info, warn, error or silent.`)
  }
  return pino(
    { level, base: undefined, hooks: { streamWrite: redactor(env) } },
    destination({ dest: 2, sync: true }),
  )
}
