/** Runs parsers in a child process, which ends when one goes over the cap on time or memory. */
import { fork, type ChildProcess } from 'node:child_process'

export interface Outcome {
  kind: 'read' | 'refused' | 'unclear' | 'crash' | 'time' | 'memory'
  detail?: string
  /** CPU time. */
  ms: number
}

export interface Cap {
  /** Of CPU time, for one input. */
  seconds: number
  /** Of heap. */
  megabytes: number
}

export const CAP: Cap = { seconds: 20, megabytes: 1024 }

export class Capped {
  private child?: ChildProcess

  constructor(private readonly cap = CAP) {}

  run(name: string, text: string): Promise<Outcome> {
    const { seconds, megabytes } = this.cap
    const loader = new URL('../chaos/typescript.js', import.meta.url).href
    const child = (this.child ??= fork(new URL('child.ts', import.meta.url), {
      execArgv: ['--import', loader, `--max-old-space-size=${megabytes}`],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    }))
    return new Promise<Outcome>((resolve) => {
      let stderr = ''
      child.stderr?.on('data', (data: Buffer) => (stderr += data.toString()))
      child.once('message', resolve).once('close', (_, signal) => {
        this.child = undefined
        if (signal === 'SIGKILL') resolve({ kind: 'time', ms: seconds * 1000 })
        else if (stderr.includes('out of memory')) resolve({ kind: 'memory', ms: 0 })
        else resolve({ kind: 'crash', detail: stderr.slice(0, 1000), ms: 0 })
      })
      child.send({ name, text, seconds })
    }).finally(() => {
      child.removeAllListeners('close').stderr?.removeAllListeners('data')
    })
  }

  close(): void {
    this.child?.kill()
    this.child = undefined
  }
}
