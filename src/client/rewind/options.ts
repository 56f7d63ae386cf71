import type { Settings } from '../../domain/run/settings.js'
import { FOLLOWER_KEYS, type Follower } from '../follow/follower.js'
import { SETTING_KEYS } from '../options.js'
import type { RunResult } from '../runs/result.js'
import type { OnClash, Rewound } from './files.js'

export interface UndoRewindOptions {
  onClash?: OnClash
}

/** The `Settings` and `Follower` options apply only to a fork. */
export interface RewindOptions extends UndoRewindOptions, Follower, Settings {
  /** The last step to keep. 0 is before the run. */
  to: number
  /** Starts a new run from that step. */
  instruction?: string
  /** The workflow id of that run. */
  id?: string
  /** @internal Called once the files are restored, before that run starts. */
  onFork?: (rewound: Rewound) => void
  /** @internal False returns once that run has started. */
  waits?: boolean
}

export const REWIND_KEYS = [
  'to',
  'instruction',
  'id',
  'onClash',
  'onFork',
  'waits',
  ...FOLLOWER_KEYS,
  ...SETTING_KEYS,
]

export type RewindResult = Rewound & { fork?: RunResult }
