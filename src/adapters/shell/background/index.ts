/** Background processes, for the process that serves a conversation: a chain of runs in one workspace. */
import { realPath } from '../../fs/follow-links.js'
import { forwardPort, type OpenedPort } from './open-port.js'
import { heldOwner, holds, ownedBy, processes, stopAll } from './registry.js'

export type { OpenedPort }

export interface ProcessInfo {
  id: number
  /** On one line, and redacted. */
  command: string
  running: boolean
  /** Set if it exited by itself. */
  exitCode?: number
  ports: number[]
  /** The file that holds its output. */
  log: string
}

const rootOf = (folder: string): string => realPath(folder) ?? folder

/**
 * While a workspace is held, the top-level agents of plain runs that this process serves there share one set of
 * processes, which outlives each run. The last release ends them, and closes the ports that were opened.
 */
export function holdProcesses(folder: string): () => Promise<void> {
  const root = rootOf(folder)
  const hold = holds.get(root) ?? { count: 0, closers: new Set() }
  holds.set(root, hold)
  hold.count++
  async function release() {
    if (--hold.count > 0) return
    holds.delete(root)
    const held = ownedBy(heldOwner(root))
    await Promise.all([stopAll(held, 'worker'), ...[...hold.closers].map((close) => close())])
    for (const each of held) processes.delete(each)
  }
  let released: Promise<void> | undefined
  return () => (released ??= release())
}

/** The processes of a held workspace, oldest first. */
export const listProcesses = (folder: string): Promise<ProcessInfo[]> =>
  Promise.all(
    ownedBy(heldOwner(rootOf(folder))).map(async (each) => {
      const { ports } = await each.listening()
      const { id, command, exitCode } = each.record
      return { id, command, running: each.isRunning, exitCode, ports, log: each.log.path }
    }),
  )

/** Forwards a port of the machine's 127.0.0.1, the same one if it is free, to the process that listens on `port`. */
export const openPort = (folder: string, port: number): Promise<OpenedPort> =>
  forwardPort(rootOf(folder), port)
