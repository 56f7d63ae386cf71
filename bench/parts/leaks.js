// 400 runs, one after another, in a process that must then exit by itself.
import { fileURLToPath } from 'node:url'
import { atMost, median, megabytes, printTable } from '../figures.js'

const [RUNS, GROUP] = [400, 100]
const SCRIPT = fileURLToPath(new URL('leaks-script.js', import.meta.url))

export default async function leaks({ node }) {
  const samples = JSON.parse((await node(['--expose-gc', SCRIPT, String(RUNS)])).stdout)
  const rows = Array.from({ length: RUNS / GROUP }, (_, index) => {
    const group = samples.slice(index * GROUP, (index + 1) * GROUP)
    const [handles, heap, resident] = ['handles', 'heapUsed', 'rss'].map((kind) =>
      median(group.map((sample) => sample[kind])),
    )
    return { end: (index + 1) * GROUP, handles, heap, resident }
  })
  printTable(
    ['The hundred runs up to', 'Open file descriptors', 'MB of live heap', 'MB resident'],
    rows.map(({ end, handles, heap, resident }) => [end, handles, megabytes(heap), megabytes(resident)]),
  )
  const [first, last] = [rows[0], rows.at(-1)]
  return [
    atMost('File descriptors that 400 runs add', last.handles - first.handles, 0, ''),
    atMost('Live heap in the last 100 of 400 runs, against the first', last.heap / first.heap, 1.1),
  ]
}
