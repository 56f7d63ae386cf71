import { asPlan } from '../../adapters/workspace/plan-file.js'
import { readBriefEdit } from '../../adapters/research/folder.js'
import { briefMarkdown, readBriefMarkdown } from '../../domain/research/brief/markdown.js'
import type { Brief } from '../../domain/research/brief/index.js'
import { continuationProblems, type ContinuationProposal } from '../../domain/research/brief/continuation.js'
import {
  startContinuation,
  latestBrief,
  continuationRequest,
  type ContinuationInput,
} from '../../domain/research/ledger/edits.js'
import { beforeFirstRound } from '../../domain/research/ledger/rounds.js'
import { briefOf, ledgerDepth, type Ledger } from '../../domain/research/ledger/index.js'
import { briefPrompt, continuationPrompt, revisionPrompt } from '../../domain/research/planning/prompts.js'
import { checkBrief, checkRevision } from '../../domain/research/brief/from-model.js'
import { reviseByRule } from '../../domain/research/brief/from-rules.js'
import { depthOf, withDepth } from '../../domain/research/brief/scope.js'
import type { Proposed, Repair } from '../../domain/run/proposals.js'
import type { Question } from '../../domain/run/questions.js'
import type { Step } from '../step/context.js'
import { promptBudget, propose } from '../shared/propose.js'
import { advanceLedger, updateLedger, ledgerEntry, type LedgerRef } from './ledger.js'

type ProposalInput = LedgerRef & { repair?: Repair }

export async function proposeBrief(
  { revision, repair, answered }: ProposalInput & { answered?: string },
  step: Step,
): Promise<Proposed<{ brief: Brief } | { ask: Question[] }>> {
  const { session } = await ledgerEntry(step, revision).require()
  const request = {
    question: session.query,
    answered: answered && step.redact(answered),
    mayAsk: answered === undefined,
  }
  const path = request.mayAsk ? 'brief' : 'brief/clarified'
  const { head, value, faults } = await propose(
    { path, repair, ...briefPrompt(request, await promptBudget(step)) },
    step,
  )
  return value ? { head, ...checkBrief(value, request) } : { head, faults }
}

export async function proposeRevision(
  { revision, repair, notes }: ProposalInput & { notes: string },
  step: Step,
): Promise<Proposed<Brief>> {
  const brief = briefOf(await ledgerEntry(step, revision).require())
  const path = `brief/revision-${revision}`
  const request = revisionPrompt({ brief, notes: step.redact(notes) }, await promptBudget(step))
  if (!request) return { head: path, value: reviseByRule(brief, step.redact(notes)), faults: [] }
  const { head, value, faults } = await propose({ path, repair, ...request }, step)
  return value ? { head, ...checkRevision(value, brief) } : { head, faults }
}

export const setBrief = ({ brief, ...ref }: LedgerRef & { brief: Brief }, step: Step) =>
  advanceLedger(ref, step, (ledger) => ({
    ...ledger,
    brief: withDepth(brief, depthOf(brief, ledger.session)),
  }))

/** Revises the brief by rules, for a run with no model. */
export const reviseBrief = ({ notes, ...ref }: LedgerRef & { notes: string }, step: Step) =>
  advanceLedger(ref, step, (ledger) => ({
    ...ledger,
    brief: reviseByRule(briefOf(ledger), step.redact(notes)),
  }))

const withBriefEdit = async (dir: string, ledger: Ledger): Promise<Ledger> => ({
  ...ledger,
  brief: (await readBriefEdit(dir, ledger)) ?? ledger.brief,
})

/** Applies any edit of brief.json, and returns the scope as Markdown for review. */
export async function readScope(ref: LedgerRef, step: Step) {
  const { ledger, standing } = await updateLedger(ref, step, (before) => withBriefEdit(ref.dir, before))
  const scope = asPlan(briefMarkdown(briefOf(ledger), ledgerDepth(ledger)))
  await step.data.plan(scope.hash).create(scope.text)
  return { standing, scope }
}

/** `edited` is the review's text, if the user changed it when approving. */
export const approveScope = ({ edited, ...ref }: LedgerRef & { edited?: string }, step: Step) =>
  advanceLedger(ref, step, (ledger, now) => {
    const brief =
      edited === undefined ? ledger.brief : readBriefMarkdown(step.redact(edited), briefOf(ledger))
    return beforeFirstRound({ ...ledger, brief }, now)
  })

/** Rereads brief.json. `isFlagged` is true if the user's own continuation flags decide what to research. */
export async function readRequest(ref: LedgerRef, step: Step) {
  const { ledger, standing } = await updateLedger(ref, step, async (before) => ({
    ...before,
    edit: await readBriefEdit(ref.dir, before),
  }))
  return { standing, isFlagged: continuationRequest(ledger) === 'flags' }
}

export async function proposeContinuation(
  { revision, repair, context }: ProposalInput & { context: string },
  step: Step,
): Promise<Proposed<ContinuationProposal>> {
  const ledger = await ledgerEntry(step, revision).require()
  const brief = latestBrief(ledger)
  const request = continuationPrompt(
    { brief, work: ledger.work, context: step.redact(context) },
    await promptBudget(step),
  )
  const proposed = await propose({ path: `brief/continuation-${revision}`, repair, ...request }, step)
  return proposed.value ? { ...proposed, faults: continuationProblems(proposed.value, brief) } : proposed
}

export const beginContinuation = (
  { context, proposal, depth, ...ref }: LedgerRef & ContinuationInput,
  step: Step,
) =>
  advanceLedger(ref, step, (ledger, now) =>
    startContinuation(ledger, { context: context && step.redact(context), proposal, depth }, now),
  )
