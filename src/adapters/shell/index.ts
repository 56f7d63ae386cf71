import { Output } from './output.js'
import { realShell } from './real/bash.js'
import { sandboxHint } from './real/hints.js'
import { KILLED, type ShellRequest, type ShellResult } from './request.js'
import { virtualShell } from './virtual/threads.js'

export { sandboxProblem } from './real/bash.js'
export { mountsCopies, replacePath } from './real/working-copy.js'
export type { ShellRequest, ShellResult } from './request.js'

/** A connection that failed while the agent's own server was starting is not the sandbox's doing. */
async function hintFor(request: ShellRequest & { noLoopback?: string }, output: string): Promise<string> {
  const hint = sandboxHint(request, output)
  const ports = hint === '' ? [] : ((await request.ownPorts?.()) ?? [])
  if (ports.length === 0) return hint
  const aboutOwnPort = new RegExp(`^.*[ :/](${ports.join('|')})\\b.*$`, 'gm')
  return sandboxHint(request, output.slice(-8000).replace(aboutOwnPort, '.'))
}

/** Runs one command in the shell that its access calls for, within the time limit. */
export async function runShell(request: ShellRequest): Promise<ShellResult> {
  if (request.signal.aborted) return { output: '', exitCode: KILLED, ended: 'aborted' }
  if (request.background) {
    const exitCode = await realShell(request, request.signal, request.background.print)
    return { output: '', exitCode, ended: 'exited' }
  }
  const isReal = request.access === 'write' && !request.workspace.scratch

  const stopper = new AbortController()
  const result: ShellResult = { output: '', exitCode: KILLED, ended: 'exited' }
  const stop = (cause: ShellResult['ended']) => {
    if (result.ended === 'exited') result.ended = cause
    stopper.abort()
  }

  const output = new Output(request.onOutput)
  let noLoopback: string | undefined
  const onNoLoopback = (problem: string) => (noLoopback = problem)
  const abort = () => stop('aborted')
  const timer = setTimeout(() => stop('timeout'), Math.min(request.timeoutMs, 2 ** 31 - 1))
  request.signal.addEventListener('abort', abort)
  try {
    const exitCode = await (isReal ? realShell : virtualShell)(
      { ...request, onNoLoopback },
      stopper.signal,
      (bytes) => output.add(bytes),
    )
    if (result.ended === 'exited') result.exitCode = exitCode
    result.output = output.text()
  } finally {
    clearTimeout(timer)
    request.signal.removeEventListener('abort', abort)
  }
  if (isReal) result.output += await hintFor({ ...request, noLoopback }, result.output)
  return result
}
