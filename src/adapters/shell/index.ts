import { StringDecoder } from 'node:string_decoder'
import { networkHint, realShell } from './real/bash.js'
import { KILLED, OUTPUT_LIMIT_BYTES, type ShellRequest, type ShellResult } from './request.js'
import { virtualShell } from './virtual/threads.js'

export { sandboxProblem } from './real/bash.js'
export type { ShellRequest, ShellResult } from './request.js'

/** Runs one command in the shell that its access calls for, within the limits on time and output. */
export async function runShell(request: ShellRequest): Promise<ShellResult> {
  if (request.signal.aborted) return { output: '', exitCode: KILLED, ended: 'aborted' }
  const isReal = request.access === 'write' && !request.workspace.scratch

  const stopper = new AbortController()
  const result: ShellResult = { output: '', exitCode: KILLED, ended: 'exited' }
  const stop = (cause: ShellResult['ended']) => {
    if (result.ended === 'exited') result.ended = cause
    stopper.abort()
  }

  // The decoder holds back a character that is split between chunks, or cut by the limit.
  const decoder = new StringDecoder('utf8')
  let bytesLeft = OUTPUT_LIMIT_BYTES
  const print = (bytes: Uint8Array) => {
    const text = decoder.write(bytes.subarray(0, Math.max(bytesLeft, 0)))
    bytesLeft -= bytes.length
    result.output += text
    if (text) request.onOutput?.(text)
    if (bytesLeft < 0) stop('output-limit')
  }

  const abort = () => stop('aborted')
  const timer = setTimeout(() => stop('timeout'), Math.min(request.timeoutMs, 2 ** 31 - 1))
  request.signal.addEventListener('abort', abort)
  try {
    const exitCode = await (isReal ? realShell : virtualShell)(request, stopper.signal, print)
    if (result.ended === 'exited') {
      result.exitCode = exitCode
      result.output += decoder.end()
    }
  } finally {
    clearTimeout(timer)
    request.signal.removeEventListener('abort', abort)
  }
  if (isReal) result.output += networkHint(request, result.output)
  return result
}
