/** Runs the cases that capped.ts sends, one at a time. */
import { Worker } from 'node:worker_threads'
import type { Outcome } from './capped.js'
import { isRefusal } from './target.js'
import { CONTROLS } from './targets/controls.js'
import { TARGETS } from './targets/index.js'

/** A message is read by a person or a model, so it cannot quote all of a large input. */
const MAX_MESSAGE_CHARS = 5000

const cpuMs = () => Math.ceil((process.cpuUsage().user + process.cpuUsage().system) / 1000)

// A parser that hangs blocks this thread, so another watches. It counts CPU time, which a busy machine does not add to.
const deadline = new Int32Array(new SharedArrayBuffer(4))
new Worker(
  `const deadline = require('node:worker_threads').workerData
  setInterval(() => {
    const { user, system } = process.cpuUsage()
    const last = Atomics.load(deadline, 0)
    if (last > 0 && (user + system) / 1000 > last) process.kill(process.pid, 'SIGKILL')
  }, 100)`,
  { eval: true, workerData: deadline, execArgv: [] },
).unref()

async function run(name: string, text: string): Promise<Omit<Outcome, 'ms'>> {
  try {
    await [...TARGETS, ...CONTROLS].find((target) => target.name === name)?.run(text)
    return { kind: 'read' }
  } catch (error) {
    if (!isRefusal(error)) return { kind: 'crash', detail: String((error as Error).stack).slice(0, 1000) }
    const isClear = error.message.length <= MAX_MESSAGE_CHARS && !/call stack|\[object /.test(error.message)
    return { kind: isClear ? 'refused' : 'unclear', detail: error.message.slice(0, 300) }
  }
}

process.on('message', ({ name, text, seconds }: { name: string; text: string; seconds: number }) => {
  const start = cpuMs()
  Atomics.store(deadline, 0, start + seconds * 1000)
  void run(name, text).then((outcome) => {
    Atomics.store(deadline, 0, 0)
    process.send?.({ ...outcome, ms: cpuMs() - start })
  })
})
