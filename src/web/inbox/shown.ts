/** Which runs the inbox shows. A card keeps its place, so that nothing moves under a pointer that is about to approve. */
import type { RunSummary } from '../../client/index.js'

const PAGE = 20

export interface Shown {
  /** Each as it was last seen, in the order on the screen. Some may have stopped waiting. */
  cards: RunSummary[]
  /** The ids of all that waited, shown or not. */
  known?: Set<string>
  /** Set if those were only the first of a longer list, whose rest are no arrivals. */
  wasPartial?: boolean
}

/** Runs that wait for a reply come before those that are parked or paused. */
const byUrgency = (a: RunSummary, b: RunSummary): number =>
  Number(b.status === 'needs_input') - Number(a.status === 'needs_input')

/** Brings the cards up to date, and adds to the end up to a page of the runs that `isWanted`. */
function extended({ cards }: Shown, runs: RunSummary[], isWanted: (run: RunSummary) => boolean): Shown {
  const latest = new Map(runs.map((run) => [run.runId, run]))
  const ids = new Set(cards.map(({ runId }) => runId))
  const added = runs.filter((run) => !ids.has(run.runId) && isWanted(run))
  return {
    cards: [...cards.map((card) => latest.get(card.runId) ?? card), ...added.sort(byUrgency).slice(0, PAGE)],
    known: new Set(latest.keys()),
  }
}

export const withArrivals = (shown: Shown, runs: RunSummary[], isPartial: boolean): Shown => ({
  ...extended(shown, runs, ({ runId }) => !shown.wasPartial && !shown.known?.has(runId)),
  wasPartial: isPartial,
})

export const withNextPage = (shown: Shown, runs: RunSummary[]): Shown => extended(shown, runs, () => true)
