import { faultPoint } from '../../adapters/fault-points.js'
import { writeFolder } from '../../adapters/research/folder.js'
import { researchData } from '../../adapters/research/data.js'
import {
  ledgerSchema,
  statusOf,
  type Ledger,
  type ResearchStatus,
} from '../../domain/research/ledger/index.js'
import type { Step } from '../step/context.js'

/** The research folder, and the revision of the ledger that an activity starts from. */
export interface LedgerRef {
  dir: string
  revision: number
}

export const ledgerEntry = ({ store, uid }: Step, revision: number) =>
  researchData(store, uid).entry(`ledgers/${revision}`, ledgerSchema)

/**
 * Stores the ledger's next revision, once even if the activity is retried, and rewrites the folder from it.
 * `standing` is the new status.
 */
export async function updateLedger(
  { dir, revision }: LedgerRef,
  step: Step,
  change: (ledger: Ledger, now: string) => Ledger | Promise<Ledger>,
): Promise<{ ledger: Ledger; standing: ResearchStatus }> {
  const ledger = await ledgerEntry(step, revision + 1).once(async () =>
    change(await ledgerEntry(step, revision).require(), new Date().toISOString()),
  )
  faultPoint('ledger.stored')
  await writeFolder(dir, ledger, researchData(step.store, step.uid).readDocument)
  // Remove the old revision: each one has all findings so far, and no activity reads further back.
  if (revision > 0) await ledgerEntry(step, revision - 1).remove()
  return { ledger, standing: { ...statusOf(ledger), revision: revision + 1 } }
}

export const advanceLedger = async (...args: Parameters<typeof updateLedger>): Promise<ResearchStatus> =>
  (await updateLedger(...args)).standing
