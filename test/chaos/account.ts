// All that happened in a trial.
import type { Turn } from './agent-script.js'
import type { Stored } from './disk.js'
import type { Kill, Passed } from './kills.js'

/** The promises that a trial can break, as the table names them. */
export const FAULTS = {
  lost: 'Finished steps lost',
  ranTwice: 'Commands run twice',
  askedAgain: 'Stored replies or pages requested again',
  differs: 'Differences from an undisturbed run',
  falselyVerified: 'Verified, though a check fails',
  leftBehind: 'Processes or temp files left',
  halfLanded: 'Landings half applied',
  badRewind: 'Files wrong after a rewind',
  blocked: 'New runs blocked after a cancel or rewind',
}
export type Fault = keyof typeof FAULTS

export type Files = Record<string, string>

export interface Request extends Omit<Turn, 'reply'> {
  /** Sent as the reply's count of output tokens, by which the store's copy is known. */
  serial: number
  /** Which of the trial's processes asked. */
  process: number
  /** Undefined after a turn that looked into an unknown outcome, which no undisturbed run has. */
  heard?: string[]
  /** The workspace as the request arrived. Read only in a trial that is to be rewound. */
  files?: Files
}

export interface Account {
  trace: Passed[]
  requests: Request[]
  kills: (Kill & { areas: string[] })[]
  /** What the store held when each process had ended. */
  stored: Stored[][]
  /** From the start of each process that followed a kill until its work went on. */
  resumeMs: number[]
  /** How often a run that was not killed stopped short: over its server's death, or as kills cut one call five times. */
  gaveUp: number
  /** How each run ended. */
  results: { modelCalls: number }[]
  /** The workspace at the end, or after the cancel. */
  files: Files
  /** What the person did about a kill, where that was not to resume. */
  stopped?: 'cancel' | 'rewind'
  /** The faults that were seen on the way. The judge adds those that take a comparison. */
  faults: [Fault, string][]
  /** Why the scenario did not come to its end. */
  breakdown?: string
}

export const newAccount = (): Account => ({
  ...{ trace: [], requests: [], kills: [], stored: [], resumeMs: [], results: [], faults: [] },
  gaveUp: 0,
  files: {},
})
