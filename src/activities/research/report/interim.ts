import { researchData } from '../../../adapters/research/data.js'
import { dossierKey, dossierSchema } from '../../../domain/research/report/input.js'
import { interimDossier } from '../../../domain/research/ledger/interim.js'
import type { Step } from '../../step/context.js'
import { ledgerAt, type At } from '../ledger.js'

/** Gathers what has been found so far. The ledger stays as it is, so that the research can go on from there. */
export async function aggregateSoFar({ revision }: At, step: Step): Promise<{ coverage: number }> {
  const data = researchData(step.store, step.uid)
  const ledger = await ledgerAt(step, revision).require()
  const pending = ledger.work.filter(({ status }) => status === 'pending')
  const unfinished = await Promise.all(
    pending.map(async ({ task: { id } }) => ({ id, ...(await data.outcome(id).read()) })),
  )
  const dossier = interimDossier(ledger, unfinished, new Date().toISOString())
  await data.entry(dossierKey(ledger.pass), dossierSchema).write(dossier)
  return { coverage: dossier.coverage.overall_coverage }
}
