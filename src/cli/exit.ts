import { forStream } from './views/style.js'
import { safeJson } from './views/clean.js'

export const EXIT = { done: 0, failed: 1, badInput: 2, waiting: 3 } as const

/** How a command ended. Commands return one, and only this module writes to stdout. */
export interface CommandResult {
  json: object
  /** Printed on stdout without `--json`. */
  text?: string
  /** For stderr. */
  problem?: string
  code?: number
}

// Read from argv and not from Commander, since a usage error must be printed as JSON too.
export function wantsJson(): boolean {
  const end = process.argv.indexOf('--')
  return process.argv.slice(2, end === -1 ? undefined : end).includes('--json')
}

const print = (stream: NodeJS.WriteStream, text: string | undefined) =>
  new Promise((resolve) => stream.write(text ? forStream(stream, `${text}\n`) : '', resolve))

let isExiting = false
let hasPrinted = false

/** For a command that goes on after it has given its result. Only a problem is printed at its exit. */
export async function printEarly({ json, text }: CommandResult): Promise<void> {
  hasPrinted = true
  await print(process.stdout, wantsJson() ? safeJson(json) : text)
}

/** For a command whose stdout carries a protocol, so that no result is printed there. */
export const reserveStdout = (): void => void (hasPrinted = true)

/** Prints the result and exits; later calls do nothing. The exit is forced, as an `--agent` module may keep handles open. */
export async function exitWith({ json, text, problem, code = EXIT.done }: CommandResult): Promise<void> {
  if (isExiting) return
  isExiting = true
  await print(process.stderr, problem)
  if (!hasPrinted) await printEarly({ json, text })
  process.exit(code)
}
