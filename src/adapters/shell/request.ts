import type { WorkspaceRef } from '../../domain/run/input.js'
import { withoutSecrets, type Env } from '../secrets.js'

/** A real command that has started. */
export interface Started {
  /** The pid of its supervisor. */
  pid: number
  /** Runs a program in its network namespace. Empty if it has the machine's. */
  enter: string[]
}

export interface ShellRequest {
  command: string
  /** `root` is a real path. */
  workspace: WorkspaceRef
  /** What may be written: nothing, only the plan file, or the whole workspace. */
  access: 'read' | 'plan' | 'write'
  /** Matters only for `write` access to a folder. */
  sandbox: boolean
  allowNetwork: boolean
  /**
   * The Unix socket of an HTTP proxy, which a sandbox with no network then has on its loopback. Its folder is hidden
   * from the command, so keep all such sockets in one.
   */
  proxySocket?: string
  /** Ports of the machine's loopback that the sandbox has on its own, through `CONNECT localhost:PORT` to the proxy. */
  hostPorts?: number[]
  /** Commands with the same owner share a loopback. With none, a command has its own. */
  owner?: string
  /** Called with the reason if the command gets no loopback, and so no proxy. */
  onNoLoopback?: (problem: string) => void
  /** Finds the ports of the owner's background processes. */
  ownPorts?: () => Promise<number[]>
  /** On Linux, Unix sockets to cover, by their path in the sandbox. */
  hiddenSockets?: string[]
  /** Runs a real command with no time limit, until all its processes have ended. Its output goes only to `print`. */
  background?: { print: (bytes: Uint8Array) => void; onStart: (started: Started) => void }
  /** More folders to show at their own path, read-only. They need not exist. */
  readable: string[]
  /** For a real command, more paths that it may write, and more that it may not see. */
  writable?: string[]
  hidden?: string[]
  env: Env
  timeoutMs: number
  signal: AbortSignal
  onOutput?: (chunk: string) => void
}

/** What decides a real program's sandbox. */
export type Confinement = Omit<ShellRequest, 'timeoutMs' | 'signal'>

export interface ShellResult {
  /** Both stdout and stderr. */
  output: string
  exitCode: number
  ended: 'exited' | 'timeout' | 'aborted'
}

/** A shell runs a command until it ends or `stop` fires. */
export type Shell = (
  request: ShellRequest,
  stop: AbortSignal,
  print: (bytes: Uint8Array) => void,
) => Promise<number>

export const OUTPUT_LIMIT_BYTES = 16 * 1024 * 1024

/** What a shell reports for a command that SIGKILL ended. */
export const KILLED = 137

export function commandEnv(env: Env): Record<string, string> {
  return Object.fromEntries(
    Object.entries(withoutSecrets(env)).filter(([name]) => !/^(WAGGLE|TEMPORAL)_/.test(name)),
  )
}
