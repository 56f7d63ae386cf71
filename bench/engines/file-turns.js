// One run whose turns read, edit, write and run a command, five of each in rotation, so that all meet the same machine.
import { execFileSync } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { elapsed, median } from '../figures.js'
import { modelAnswering } from '../model.js'

export const THINKING_MS = 3000
const [WARM_UP, ROUNDS] = [10, 40]

/** Twenty files to a folder, and 25 folders to a package. */
export const fileAt = (n) => `package${Math.floor(n / 500)}/folder${Math.floor(n / 20) % 25}/file${n}.ts`

const CALLS = {
  read: (path) => ['__read__', { path }],
  edit: (path) => ['__edit__', { path, oldText: '// Version 0', newText: '// Version 1' }],
  write: (path) => ['__write__', { path: `${path}.md`, content: `About ${path}\n`.repeat(30) }],
  shell: (path) => ['__shell__', { command: `cp ${path} ${path}.old` }],
}

async function measure(root, files) {
  const { Hive, Workspace } = await import('../../dist/index.js')
  const turns = [['firstWrite', CALLS.write('first')]]
  for (let round = 0; round < WARM_UP + ROUNDS; round += 5) {
    const paths = [0, 1, 2, 3, 4].map((n) => fileAt(((round + n) * 7919) % files))
    for (const [kind, call] of Object.entries(CALLS)) turns.push(...paths.map((path) => [kind, call(path)]))
  }

  const ms = { firstWrite: [], read: [], edit: [], write: [], shell: [], status: [] }
  let [next, repliedAt] = [0, 0]
  const llm = modelAnswering(async ({ prompt }) => {
    const last = turns[next - 1]?.[0]
    if (last) ms[last].push(performance.now() - repliedAt)
    else await sleep(THINKING_MS)
    const result = prompt.at(-1).content.find(({ type }) => type === 'tool-result')
    if (result?.output.type === 'error-text') throw new Error(result.output.value)
    if (last === 'shell') ms.status.push(await elapsed(() => execFileSync('git', ['status'], { cwd: root })))
    repliedAt = performance.now()
    return turns[next++]?.[1] ?? 'Done.'
  })

  const hive = new Hive({ llm, maxIterations: 10_000 })
  const result = await hive.run('Work on the files.', {
    id: `files-${files}`,
    workspace: new Workspace({ root }),
  })
  if (result.status !== 'complete') throw new Error(JSON.stringify(result))
  const changed = (await hive.diff(`files-${files}`)).files.length
  if (changed !== 1 + 3 * (WARM_UP + ROUNDS)) throw new Error(`The checkpoints hold ${changed} changes.`)
  return Object.fromEntries(Object.entries(ms).map(([kind, all]) => [kind, median(all.slice(-ROUNDS))]))
}

if (process.argv[1] === import.meta.filename) {
  console.log(JSON.stringify(await measure(process.argv[2], Number(process.argv[3]))))
  process.exit()
}
