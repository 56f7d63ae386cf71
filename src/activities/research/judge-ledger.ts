/** Judges the ledger's findings that no judge has passed yet. */
import { researchData } from '../../adapters/research/data.js'
import type { Verdict } from '../../domain/research/claims/claim.js'
import { claimOf, type Finding } from '../../domain/research/findings.js'
import { sortedByVerdict } from '../../domain/research/investigation/review.js'
import type { Ledger, TaskRecord } from '../../domain/research/ledger/index.js'
import type { Step } from '../step/context.js'
import { queueClaims, verdictOn } from './judge.js'
import { ledgerEntry, type LedgerRef } from './ledger.js'

/** A finding of 0.1.0 has no surroundings, and has not been through today's rules. */
async function checked(given: Finding, step: Step): Promise<{ finding: Finding; problem?: string }> {
  const [{ citeQuote, locateQuote }, { ruleProblem }] = await Promise.all([
    import('../../domain/research/evidence/citations.js'),
    import('../../domain/research/claims/rules.js'),
  ])
  const document = given.surroundings
    ? undefined
    : await researchData(step.store, step.uid).readDocument(given.source_id)
  const span = document && locateQuote(document, given.quote)
  const finding = span ? { ...given, ...citeQuote(document, span), source: given.source } : given
  return { finding, problem: ruleProblem(claimOf(finding)) }
}

const isOpen = ({ verdict }: Finding): boolean => verdict !== 'supported'

export async function queueLedgerClaims({ revision }: LedgerRef, step: Step): Promise<{ batches: string[] }> {
  const { work } = await ledgerEntry(step, revision).require()
  const open = await Promise.all(
    work.flatMap(({ findings }) => findings.filter(isOpen)).map((finding) => checked(finding, step)),
  )
  return queueClaims(
    open.flatMap(({ finding, problem }) => (problem === undefined ? [claimOf(finding)] : [])),
    step,
  )
}

async function judgedRecord(record: TaskRecord, step: Step): Promise<TaskRecord> {
  if (!record.findings.some(isOpen)) return record
  const open = await Promise.all(record.findings.filter(isOpen).map((finding) => checked(finding, step)))
  const passed = open.filter(({ problem }) => problem === undefined)
  const { findings, leads, refused } = sortedByVerdict(
    await Promise.all(
      passed.map(async ({ finding }): Promise<[Finding, Verdict | undefined]> => [
        finding,
        await verdictOn(claimOf(finding), step),
      ]),
    ),
  )
  const byRules = open.flatMap(({ finding, problem }) =>
    problem === undefined ? [] : [{ claim: finding.claim, reason: problem }],
  )
  return {
    ...record,
    findings: record.findings.flatMap((old) =>
      isOpen(old) ? findings.filter(({ id }) => id === old.id) : old,
    ),
    leads: [...(record.leads ?? []), ...leads],
    refused: [...(record.refused ?? []), ...byRules, ...refused],
  }
}

export const withVerdicts = async (ledger: Ledger, step: Step): Promise<Ledger> => ({
  ...ledger,
  work: await Promise.all(ledger.work.map((record) => judgedRecord(record, step))),
})
