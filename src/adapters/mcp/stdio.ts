/** The SDK's own stdio transport keeps a script from exiting, and leaves its server behind when we are killed. */
import { spawn, type ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import type { Socket } from 'node:net'
import { ReadBuffer, serializeMessage } from '@modelcontextprotocol/sdk/shared/stdio.js'
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js'
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js'
import type { Endpoint } from './config.js'

// Descriptor 3 is a pipe that closes however this process ends. The watchdog then runs the protocol's shutdown
// on the server's process group: a second to exit, SIGTERM, SIGKILL.
const WITH_WATCHDOG = `
{
  trap '' TERM; read -u 3
  command -p sleep 1; kill -TERM 0
  command -p sleep 1; kill -KILL 0
} </dev/null >/dev/null 2>&1 &
exec -- "$@" 3<&-`

const MAX_STDERR_CHARS = 8000

export class ProgramTransport implements Transport {
  onclose?: () => void
  onmessage?: (message: JSONRPCMessage) => void
  /** The end of what the server wrote to stderr. */
  stderr = ''
  /** Why the connection ended, if the server ended it. */
  exitReason?: string
  private readonly lines = new ReadBuffer()
  private child?: ChildProcess

  constructor(private readonly program: Extract<Endpoint, { type: 'stdio' }>) {}

  async start(): Promise<void> {
    const { command, args, cwd, env } = this.program
    if (!existsSync(cwd)) throw new Error(`its folder ${cwd} does not exist`)
    const argv = ['--norc', '-p', '-c', WITH_WATCHDOG, 'waggle', command, ...args]
    const child = spawn('/bin/bash', argv, {
      cwd,
      env,
      detached: true,
      stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    })
    this.child = child
    child.stdout.on('data', (chunk: Buffer) => this.receive(chunk))
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.stderr = (this.stderr + text).slice(-MAX_STDERR_CHARS)
    })
    child.on('exit', (code, signal) => {
      this.exitReason ??= signal ? `it was ended by ${signal}` : `it exited with code ${String(code)}`
      child.stdio[3]?.destroy()
    })
    child.on('close', () => void this.close())
    child.unref()
    for (const pipe of child.stdio) (pipe as Socket).unref().on('error', () => undefined)
    await once(child, 'spawn')
  }

  send(message: JSONRPCMessage): Promise<void> {
    this.child?.stdin?.write(serializeMessage(message))
    return Promise.resolve()
  }

  close(): Promise<void> {
    const { child } = this
    this.child = undefined
    child?.stdin?.end()
    child?.stdio[3]?.destroy()
    if (child) this.onclose?.()
    return Promise.resolve()
  }

  private receive(chunk: Buffer): void {
    try {
      this.lines.append(chunk)
    } catch {
      this.exitReason = 'it sent a message of over 10 MB'
      void this.close()
    }
    for (let message = this.nextMessage(); message; message = this.nextMessage()) this.onmessage?.(message)
  }

  private nextMessage(): JSONRPCMessage | null {
    for (;;) {
      try {
        return this.lines.readMessage()
      } catch {
        // Many servers log to stdout too. Such a line is skipped.
      }
    }
  }
}
