/** A research run as a whole. All but the report comes from the run's own ledger in the store. */
import { researchData } from '../../adapters/research/data.js'
import type { Store } from '../../adapters/store/store.js'
import { WaggleError } from '../../domain/errors.js'
import { claimsIn, topicsIn, type ShownClaim, type ShownTopic } from '../../domain/research/ledger/claims.js'
import { hasUnjudged, ledgerSchema, type Ledger } from '../../domain/research/ledger/index.js'
import { reportInputOf } from '../../domain/research/ledger/rounds.js'
import type { Gap } from '../../domain/research/sources.js'
import type { ClientContext } from '../context.js'
import { storeMismatch } from '../runs/cluster.js'
import { readRun } from '../runs/view.js'
import { readReport, type ShownReport } from './report.js'

export interface ResearchOverview {
  /** Coverage in percent after each round. Pass 0 is the first research, and pass n its nth continuation. */
  rounds: { pass: number; round: number; overall: number }[]
  /** Why the rounds went on, or stopped. */
  reason?: string
  topics: ShownTopic[]
  claims: ShownClaim[]
  gaps: Gap[]
  /** What the user asked of each continuation. */
  continuations: string[]
  report?: ShownReport
  /** Set if the folder holds other research by now, or none, so that this cannot be continued. */
  isReplaced?: boolean
  /** Whether a continuation with no text has work: the run has stopped early, or left claims unjudged. */
  isUnfinished?: boolean
  /** Why something is not shown. */
  notice?: string
}

async function latestLedger(store: Store, uid: string): Promise<Ledger | undefined> {
  const revisions = (await store.blobs.list(`runs/${uid}/research/ledgers`))
    .map(Number)
    .filter(Number.isInteger)
  if (revisions.length === 0) return undefined
  const entry = researchData(store, uid).entry(`ledgers/${Math.max(...revisions)}`, ledgerSchema)
  // A live run removes old revisions.
  return (await entry.read()) ?? latestLedger(store, uid)
}

export async function readResearch(context: ClientContext, runId: string): Promise<ResearchOverview> {
  const { store } = context
  const view = await context.connected((server) => readRun(server, runId))
  if (view.kind !== 'research') throw new WaggleError(`Run ${runId} is not research, so it has no findings.`)
  const ledger = view.uid === undefined ? undefined : await latestLedger(store, view.uid)
  if (!ledger?.brief) {
    const notice = await storeMismatch(view, store)
    return { rounds: [], topics: [], claims: [], gaps: [], continuations: [], notice }
  }
  const { rounds, coverage, additionalContext } = ledger
  return {
    rounds: rounds.map(({ pass, round, overall }) => ({ pass, round, overall })),
    reason: coverage?.iteration ? coverage.reason : undefined,
    topics: topicsIn(ledger),
    claims: claimsIn(ledger),
    gaps: reportInputOf(ledger, view.research?.extractive ?? false).gaps,
    continuations: additionalContext,
    isUnfinished: !view.open && (ledger.session.phase !== 'complete' || hasUnjudged(ledger)),
    ...(await readReport(context, view, ledger)),
  }
}
