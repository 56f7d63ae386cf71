import { researchData } from '../../../adapters/research/data.js'
import { measureReport } from '../../../domain/research/coverage.js'
import { reportInputKey, reportInputSchema } from '../../../domain/research/report/input.js'
import { interimReportInput } from '../../../domain/research/ledger/interim.js'
import type { Step } from '../../step/context.js'
import { ledgerEntry, type LedgerRef } from '../ledger.js'

/** Stores the report's input from the findings so far. The ledger is unchanged, so that the research can resume. */
export async function aggregateSoFar({ revision }: LedgerRef, step: Step): Promise<{ coverage: number }> {
  const data = researchData(step.store, step.uid)
  const ledger = await ledgerEntry(step, revision).require()
  const pending = ledger.work.filter(({ status }) => status === 'pending')
  const unfinished = await Promise.all(
    pending.map(async ({ task: { id } }) => ({ id, ...(await data.outcome(id).read()) })),
  )
  const reportInput = interimReportInput(ledger, unfinished, new Date().toISOString())
  await data.entry(reportInputKey(ledger.pass), reportInputSchema).write(reportInput)
  return { coverage: measureReport(reportInput.brief, reportInput.coverage, reportInput.findings).percent }
}
