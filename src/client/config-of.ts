import type { HiveConfig } from '../worker/config.js'

// A shared symbol, since an `--agent` module may import another copy of the library than the command's.
export const CONFIG = Symbol.for('waggle.config')

/** The config of a module whose default export is a Hive or its config. */
export const configOf = (exported: object): HiveConfig =>
  (exported as { [CONFIG]?: HiveConfig })[CONFIG] ?? exported
