/** How the background process of `--detach` passes its result to the foreground process. */
import { fstatSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { exitWith, type CommandResult } from '../exit.js'

export const LOG_VARIABLE = 'WAGGLE_DETACHED_LOG'

/** Where the background process of `mcp` has its client: after stdin, stdout, stderr and the handoff's channel. */
export const RELAY_FD = 4

/** The path of the log file. Set only in the background process. */
export const backgroundLog = process.send && process.env[LOG_VARIABLE]
// Child processes must not inherit the variable, or they would act as background processes too.
Reflect.deleteProperty(process.env, LOG_VARIABLE)

export interface Handoff {
  report: CommandResult
  /** The log's size so far. The foreground process prints that much, as the command's stderr. */
  logBytes: number
  /** If false, the foreground process deletes the log. */
  keepsRunning: boolean
}

/** Sends the result to the foreground process, if that is still waiting. */
export async function sendHandoff(report: CommandResult, keepsRunning = false): Promise<void> {
  if (!backgroundLog || !process.connected) return
  const handoff: Handoff = { report, logBytes: fstatSync(process.stderr.fd).size, keepsRunning }
  await new Promise((resolve) => process.send?.(handoff, resolve))
}

export async function removeEmptyLog(): Promise<void> {
  if (backgroundLog && fstatSync(process.stderr.fd).size === 0) await rm(backgroundLog, { force: true })
}

export async function finish(report: CommandResult): Promise<void> {
  await sendHandoff(report)
  await exitWith(report)
}
