// Makes runs in turn, by both of the library's ways, and prints what the process holds after each.
import { readdirSync } from 'node:fs'
import { Hive } from '../../dist/index.js'
import { modelAnswering } from '../model.js'

const llm = modelAnswering(({ prompt }) =>
  prompt.at(-1).role === 'tool' ? 'Done.' : ['__write__', { path: 'note.txt', content: 'A note.' }],
)
const hive = new Hive({ llm })

async function startAndFollow() {
  const run = await hive.start({ kind: 'agentRun', task: 'Write a note' })
  for await (const event of run.events()) if (event.type === 'end') break
  return run.wait()
}

const samples = []
while (samples.length < Number(process.argv[2])) {
  const result = await (samples.length % 2 ? startAndFollow() : hive.run('Write a note'))
  if (result.status !== 'complete') throw new Error(JSON.stringify(result))
  globalThis.gc()
  samples.push({ handles: readdirSync('/proc/self/fd').length, ...process.memoryUsage() })
}
console.log(JSON.stringify(samples))
