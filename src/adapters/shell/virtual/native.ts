import { bytesOutput, unsafeBytesFromLatin1, type ExecResult } from './just-bash.js'
import { OUTPUT_LIMIT_BYTES } from '../request.js'
import { supervise, type Program } from '../supervise.js'

// More than can be shown, since the next command in a pipe may shrink it.
const LIMIT_BYTES = 2 * OUTPUT_LIMIT_BYTES

/** Runs a real program as a command of the virtual shell. Ending the thread ends it too. */
export async function runNative(program: Omit<Program, 'onStdout' | 'onStderr'>): Promise<ExecResult> {
  const stdout: Buffer[] = []
  const stderr: Buffer[] = []
  const full = new AbortController()
  let size = 0
  const keepIn = (chunks: Buffer[]) => (bytes: Buffer) => {
    size += bytes.length
    if (size > LIMIT_BYTES) full.abort()
    else chunks.push(bytes)
  }
  const exitCode = await supervise({
    ...program,
    stop: program.stop ? AbortSignal.any([program.stop, full.signal]) : full.signal,
    onStdout: keepIn(stdout),
    onStderr: keepIn(stderr),
  })
  const cut = full.signal.aborted ? 'bash: output was cut at 32 MB; ask for less\n' : ''
  return {
    ...bytesOutput(unsafeBytesFromLatin1(Buffer.concat(stdout).toString('latin1'))),
    stderr: Buffer.concat(stderr).toString() + cut,
    exitCode: cut ? 2 : exitCode,
  }
}
