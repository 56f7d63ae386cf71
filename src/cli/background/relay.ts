/**
 * The foreground process of `waggle mcp`. It only passes bytes to and from a background process, which is the server.
 * So a client that kills this one stops no run, and nothing that the server's modules print can reach stdout.
 */
import { spawn } from 'node:child_process'
import type { Duplex } from 'node:stream'
import { finished } from 'node:stream/promises'
import { EXIT, reserveStdout, type CommandResult } from '../exit.js'
import { RELAY_FD } from './handoff.js'
import { inBackground } from './spawn.js'

export default async function relay(): Promise<CommandResult> {
  reserveStdout()
  if (process.stdin.isTTY)
    process.stderr.write(
      'This speaks MCP on stdin and stdout. Add it to your agent as a server. Ctrl-C stops.\n',
    )
  let server!: Duplex
  const { report, log } = await inBackground((command, { stdio, ...options }) => {
    // The shell exits at once, so the server is no descendant of a client that ends its whole process tree.
    const shell = spawn('/bin/sh', ['-c', '"$@" &', 'sh', ...command], {
      ...options,
      stdio: [...stdio, 'pipe'],
    })
    server = shell.stdio[RELAY_FD] as Duplex
    server.on('error', () => undefined).pipe(process.stdout)
    return shell
  })
  if (log === undefined) return report

  process.stdin.pipe(server)
  await finished(server, { writable: false }).catch(() => undefined)
  await new Promise((resolve) => process.stdout.write('', resolve))
  if (process.stdin.readableEnded) return { json: {} }
  return {
    json: {},
    problem: `waggle: The MCP server has stopped. Its runs go on when it is started again. See ${log}.`,
    code: EXIT.failed,
  }
}
