// One process of the built command, which tells of its fault points, and is held at those where a kill may be due.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import type { Duplex } from 'node:stream'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import type { Point } from './kills.js'

export const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))
const PROBE = new URL('probe.js', import.meta.url).href

/** Far beyond any wait of the product's, even on a machine under load. */
const STUCK_MS = 120_000

export function startCommand(
  argv: string[],
  { cwd, env, holdAt }: { cwd: string; env: NodeJS.ProcessEnv; holdAt: string[] },
  onPoint: (point: Point) => Promise<void>,
) {
  const child = spawn(process.execPath, ['--import', PROBE, ...argv], {
    cwd,
    env: { ...env, CHAOS_HOLD_AT: holdAt.join(' ') },
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
  })
  const kill = () => child.kill('SIGKILL')
  let isStuck = false
  const watchdog = setTimeout(() => (isStuck = kill()), STUCK_MS)
  const probe = child.stdio[3] as Duplex
  createInterface(probe)
    .on('error', () => undefined)
    .on('line', (line) => {
      watchdog.refresh()
      const point = JSON.parse(line)
      void onPoint(point).then(() => holdAt.includes(point.name) && probe.write('.', () => undefined))
    })
  probe.on('error', () => undefined)

  let stdout = ''
  child.stdout!.setEncoding('utf8').on('data', (chunk) => (stdout += chunk))
  const ended = Promise.all([text(child.stderr!), once(child.stdout!, 'end'), once(child, 'exit')]).then(
    ([stderr]) => {
      clearTimeout(watchdog)
      probe.destroy()
      return { stdout, stderr, isStuck }
    },
  )
  return { kill, ended, printed: () => stdout, stop: () => child.kill('SIGTERM') }
}
