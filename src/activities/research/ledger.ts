import { faultPoint } from '../../adapters/fault-points.js'
import { writeFolder } from '../../adapters/research/folder.js'
import { researchData } from '../../adapters/research/data.js'
import {
  ledgerSchema,
  standingOf,
  type Ledger,
  type ResearchStatus,
} from '../../domain/research/ledger/index.js'
import type { Step } from '../step/context.js'

/** The folder, and the revision of the ledger that a step starts from. */
export interface At {
  dir: string
  revision: number
}

export const ledgerAt = ({ store, uid }: Step, revision: number) =>
  researchData(store, uid).entry(`ledgers/${revision}`, ledgerSchema)

/** Stores the next revision once, however often the step is tried, and brings the folder up to it. */
export async function amend(
  { dir, revision }: At,
  step: Step,
  change: (ledger: Ledger, now: string) => Ledger | Promise<Ledger>,
): Promise<{ ledger: Ledger; standing: ResearchStatus }> {
  const ledger = await ledgerAt(step, revision + 1).once(async () =>
    change(await ledgerAt(step, revision).require(), new Date().toISOString()),
  )
  faultPoint('ledger.stored')
  await writeFolder(dir, ledger, researchData(step.store, step.uid).readDocument)
  // Each revision holds every finding so far, and no step goes back.
  if (revision > 0) await ledgerAt(step, revision - 1).remove()
  return { ledger, standing: { ...standingOf(ledger), revision: revision + 1 } }
}

export const advance = async (...args: Parameters<typeof amend>): Promise<ResearchStatus> =>
  (await amend(...args)).standing
