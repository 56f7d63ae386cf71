// The terminal conversation, on a pseudo-terminal that util-linux's `script` provides.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { shellWord } from '../../dist/domain/text.js'
import { atMost, elapsed, median, medianMs, printTable, repeat } from '../figures.js'
import { MAIN } from '../lab.js'
import { withWireModel } from '../wire-model.js'

const FOLLOW_UPS = 11
/** Words of five letters, with a pause after each that is just long enough to let the loading go on. */
const KEY_GAPS_MS = [80, 80, 80, 80, 300]

async function atTerminal(options, use) {
  const command = `exec ${[process.execPath, MAIN].map(shellWord).join(' ')}`
  const child = spawn('script', ['-qefc', command, '/dev/null'], { ...options, timeout: 120_000 })
  const exited = once(child, 'exit')
  let output = ''
  child.stdout.setEncoding('utf8').on('data', (text) => (output += text))

  /** Waits for text that was written since the last wait. */
  async function sees(text) {
    while (!output.includes(text)) {
      const hasExited = await Promise.race([once(child.stdout, 'data').then(() => false), exited])
      if (hasExited) throw new Error(`The conversation ended before it showed "${text}":\n${output}`)
    }
    output = ''
  }
  try {
    return await use({ sees, type: (keys) => child.stdin.write(keys) })
  } finally {
    child.stdin.write('\x15\x04')
    await exited
  }
}

export default async function conversation({ env, node, newFolder }) {
  let onRequest
  function answer() {
    onRequest()
    return 'Done.'
  }

  return withWireModel(answer, async (model) => {
    const options = async () => ({
      cwd: await newFolder({ 'README.md': 'A project.' }),
      env: { ...env, ...model, TERM: 'xterm-256color' },
    })

    /** The time to the prompt, and the slowest echo of keys that are typed while the engine loads. */
    async function start() {
      const given = await options()
      const startedAt = performance.now()
      return atTerminal(given, async ({ sees, type }) => {
        await sees('plan ❯')
        const ready = performance.now() - startedAt
        const echoes = []
        for (let typed = 'x'; typed.length <= 30; typed += 'x') {
          type('x')
          echoes.push(await elapsed(() => sees(typed)))
          await sleep(KEY_GAPS_MS[typed.length % KEY_GAPS_MS.length])
        }
        return { ready, echo: Math.max(...echoes) }
      })
    }

    /** From Enter until the model has the whole request, for each turn after the first. */
    const followUps = async (keys) =>
      atTerminal(await options(), async ({ sees, type }) => {
        await sees('plan ❯')
        type(keys)
        const times = await repeat(FOLLOW_UPS + 1, async () => {
          type('Look again')
          await sees('Look again')
          const asked = new Promise((resolve) => (onRequest = resolve))
          const ms = await elapsed(() => (type('\r'), asked))
          await sees('model call')
          return ms
        })
        return times.slice(1)
      })

    const bare = await medianMs(21, () => node(['-e', '0']))
    const starts = await repeat(7, start)
    const ready = median(starts.map((each) => each.ready))
    const [planning, executing] = [await followUps(''), await followUps('\t')]

    const rows = {
      '`node -e 0`': [bare],
      'The prompt is ready': starts.map((each) => each.ready),
      'The slowest key while the engine loads': starts.map((each) => each.echo),
      "A follow-up's request, in plan mode": planning,
      "A follow-up's request, in execute mode": executing,
    }
    printTable(
      ['What', 'Median, ms', 'Slowest, ms'],
      Object.entries(rows).map(([what, all]) => [
        what,
        median(all).toFixed(0),
        all.length > 1 ? Math.max(...all).toFixed(0) : '',
      ]),
    )
    return [
      atMost('The prompt, against `node -e 0`', ready / bare, 10),
      atMost(
        "From Enter to a follow-up's request",
        Math.max(median(planning), median(executing)),
        300,
        ' ms',
      ),
    ]
  })
}
