// A turn of this checkout beside one of the last release, which is built from its commit.
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { builtRelease, RELEASE } from '../../test/support/last-release.js'
import { atMost, median, printTable } from '../figures.js'

const [TURNS, ROUNDS] = [300, 7]
/** Two runs of one build differ by about this much. */
const NOISE = 1.05

export default async function release({ measure }) {
  const build = pathToFileURL(join(await builtRelease(), 'index.js')).href
  const msPerTurn = async (job) => (await measure('waggle', { turns: TURNS, ...job })).totalMs / TURNS
  const rows = []
  for (const [title, follow] of [
    ['A turn', false],
    ['A turn with a listener to its events', true],
  ]) {
    const pairs = []
    // The two builds alternate, since the machine's speed drifts.
    while (pairs.length < ROUNDS)
      pairs.push({ before: await msPerTurn({ follow, build }), now: await msPerTurn({ follow }) })
    const of = (figure) => median(pairs.map(figure))
    rows.push({
      title,
      before: of(({ before }) => before),
      now: of(({ now }) => now),
      ratio: of(({ before, now }) => now / before),
    })
  }
  printTable(
    ['', `ms in ${RELEASE.name}`, 'ms now'],
    rows.map(({ title, before, now }) => [title, before.toFixed(1), now.toFixed(1)]),
  )
  return rows.map(({ title, ratio }) => atMost(`${title}, against ${RELEASE.name}`, ratio, NOISE))
}
