/** What a command knows when `--detach` has run it again in the background. */
import { fstatSync } from 'node:fs'
import { exitWith, type CommandResult } from '../exit.js'

export const LOG_VARIABLE = 'WAGGLE_DETACHED_LOG'

/** Set only in the background. */
export const backgroundLog = process.send && process.env[LOG_VARIABLE]
// What this process starts is no background command itself.
Reflect.deleteProperty(process.env, LOG_VARIABLE)

export interface Handback {
  report: CommandResult
  /** How much of the log was written by now, which is what the command would have said in the foreground. */
  saidBytes: number
  /** Whether the process goes on, and so needs its log. */
  goesOn: boolean
}

/** Gives the command that waits in the foreground its report, if it still waits. */
export async function handBack(report: CommandResult, goesOn = false): Promise<void> {
  if (!backgroundLog || !process.connected) return
  const handback: Handback = { report, saidBytes: fstatSync(process.stderr.fd).size, goesOn }
  await new Promise((resolve) => process.send?.(handback, resolve))
}

export async function finish(report: CommandResult): Promise<void> {
  await handBack(report)
  await exitWith(report)
}
