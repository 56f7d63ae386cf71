/** Claims are stored in batches for the judge, and each verdict under its claim's hash, so that none is judged twice. */
import { z } from 'zod'
import { hashOf } from '../../adapters/hash.js'
import { researchData } from '../../adapters/research/data.js'
import { claimSchema, verdictSchema, type Claim, type Verdict } from '../../domain/research/claims/claim.js'
import { inJudgeBatches, judgeRequest, readVerdicts } from '../../domain/research/claims/judge.js'
import type { Proposed, Repair } from '../../domain/run/proposals.js'
import type { Step } from '../step/context.js'
import { modelFor, promptBudget, propose } from '../shared/propose.js'

/** Parsing fixes the order of the fields. */
const keyOf = (claim: Claim): string => hashOf(JSON.stringify(claimSchema.parse(claim)))

const verdictEntry = (claim: Claim, { store, uid }: Step) =>
  researchData(store, uid).entry(`verdicts/${keyOf(claim)}`, verdictSchema)
const batchEntry = (key: string, { store, uid }: Step) =>
  researchData(store, uid).entry(`claims/${key}`, z.array(claimSchema))

export const verdictOn = (claim: Claim, step: Step): Promise<Verdict | undefined> =>
  verdictEntry(claim, step).read()

/** Stores the claims that have no verdict yet, and returns the keys of their batches. */
export async function queueClaims(claims: Claim[], step: Step): Promise<{ batches: string[] }> {
  const distinct = [...new Map(claims.map((claim) => [keyOf(claim), claim])).values()]
  const verdicts = await Promise.all(distinct.map((claim) => verdictOn(claim, step)))
  const open = distinct.filter((_, index) => !verdicts[index])
  const batches = inJudgeBatches(open, await promptBudget(step, 'judge')).map(async (batch) => {
    const key = hashOf(batch.map(keyOf).join(), 16)
    await batchEntry(key, step).create(batch)
    return key
  })
  return { batches: await Promise.all(batches) }
}

/** Always returns a value: a claim that gets no verdict stays unjudged, so the run need not park. */
export async function judgeClaims(
  { owner, batch, repair }: { owner: string; batch: string; repair?: Repair },
  step: Step,
): Promise<Proposed<true>> {
  const claims = await batchEntry(batch, step).require()
  const { head, value, faults } = await propose(
    { path: `${owner}/judge-${batch.slice(0, 8)}`, purpose: 'judge', repair, ...judgeRequest(claims) },
    step,
  )
  const verdicts = readVerdicts(value, claims, modelFor('judge', step) ?? '')
  const missing: number[] = []
  for (const [index, claim] of claims.entries()) {
    const verdict = verdicts[index]
    if (verdict) await verdictEntry(claim, step).create({ ...verdict, reason: step.redact(verdict.reason) })
    else if (!(await verdictOn(claim, step))) missing.push(index + 1)
  }
  return {
    head,
    value: true,
    faults:
      missing.length === 0
        ? []
        : [...faults, `Give exactly one verdict for each item. It is missing for ${missing.join(', ')}.`],
  }
}
