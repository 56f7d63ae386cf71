import { asPlan } from '../../adapters/workspace/plan-file.js'
import { readBriefEdit } from '../../adapters/research/folder.js'
import { briefMarkdown, readBriefMarkdown } from '../../domain/research/brief/markdown.js'
import type { Brief } from '../../domain/research/brief/index.js'
import { continuationFaults, type ContinuationProposal } from '../../domain/research/brief/continuation.js'
import { continued, latestBrief, requestIn, type Continuing } from '../../domain/research/ledger/edits.js'
import { beforeFirstRound } from '../../domain/research/ledger/rounds.js'
import { briefOf, depthIn, type Ledger } from '../../domain/research/ledger/index.js'
import { briefPrompt, continuationPrompt, revisionPrompt } from '../../domain/research/planning/prompts.js'
import { checkBrief, checkRevision } from '../../domain/research/brief/from-model.js'
import { reviseByRule } from '../../domain/research/brief/from-rules.js'
import { depthOf, withDepth } from '../../domain/research/brief/scope.js'
import type { Proposed, Repair } from '../../domain/run/proposals.js'
import type { Question } from '../../domain/run/questions.js'
import type { Step } from '../step/context.js'
import { promptBudget, propose } from '../shared/propose.js'
import { advance, amend, ledgerAt, type At } from './ledger.js'

type Asking = At & { repair?: Repair }

export async function proposeBrief(
  { revision, repair, answered }: Asking & { answered?: string },
  step: Step,
): Promise<Proposed<{ brief: Brief } | { ask: Question[] }>> {
  const { session } = await ledgerAt(step, revision).require()
  const asked = {
    question: session.query,
    answered: answered && step.redact(answered),
    mayAsk: answered === undefined,
  }
  const path = asked.mayAsk ? 'brief' : 'brief/clarified'
  const { head, value, faults } = await propose(
    { path, repair, ...briefPrompt(asked, promptBudget(step)) },
    step,
  )
  return value ? { head, ...checkBrief(value, asked) } : { head, faults }
}

export async function proposeRevision(
  { revision, repair, notes }: Asking & { notes: string },
  step: Step,
): Promise<Proposed<Brief>> {
  const brief = briefOf(await ledgerAt(step, revision).require())
  const path = `brief/revision-${revision}`
  const request = revisionPrompt({ brief, notes: step.redact(notes) }, promptBudget(step))
  if (!request) return { head: path, value: reviseByRule(brief, step.redact(notes)), faults: [] }
  const { head, value, faults } = await propose({ path, repair, ...request }, step)
  return value ? { head, ...checkRevision(value, brief) } : { head, faults }
}

export const setBrief = ({ brief, ...at }: At & { brief: Brief }, step: Step) =>
  advance(at, step, (ledger) => ({ ...ledger, brief: withDepth(brief, depthOf(brief, ledger.session)) }))

export const reviseBrief = ({ notes, ...at }: At & { notes: string }, step: Step) =>
  advance(at, step, (ledger) => ({ ...ledger, brief: reviseByRule(briefOf(ledger), step.redact(notes)) }))

const withEdit = async (dir: string, ledger: Ledger): Promise<Ledger> => ({
  ...ledger,
  brief: (await readBriefEdit(dir, ledger)) ?? ledger.brief,
})

/** Takes in any edit of brief.json, and gives the scope as a person reviews it. */
export async function readScope(at: At, step: Step) {
  const { ledger, standing } = await amend(at, step, (before) => withEdit(at.dir, before))
  const scope = asPlan(briefMarkdown(briefOf(ledger), depthIn(ledger)))
  await step.data.plan(scope.hash).create(scope.text)
  return { standing, scope }
}

/** `edited` is the reviewed text, as the approval changed it. */
export const approveScope = ({ edited, ...at }: At & { edited?: string }, step: Step) =>
  advance(at, step, (ledger, now) => {
    const brief =
      edited === undefined ? ledger.brief : readBriefMarkdown(step.redact(edited), briefOf(ledger))
    return beforeFirstRound({ ...ledger, brief }, now)
  })

/** Looks at brief.json as it is now, and says whether the user's own flags settle what to research. */
export async function readRequest(at: At, step: Step) {
  const { ledger, standing } = await amend(at, step, async (before) => ({
    ...before,
    edit: await readBriefEdit(at.dir, before),
  }))
  return { standing, isFlagged: requestIn(ledger) === 'flags' }
}

export async function proposeContinuation(
  { revision, repair, context }: Asking & { context: string },
  step: Step,
): Promise<Proposed<ContinuationProposal>> {
  const brief = latestBrief(await ledgerAt(step, revision).require())
  const request = continuationPrompt({ brief, context: step.redact(context) }, promptBudget(step))
  const proposed = await propose({ path: `brief/continuation-${revision}`, repair, ...request }, step)
  return proposed.value ? { ...proposed, faults: continuationFaults(proposed.value, brief) } : proposed
}

export const beginContinuation = ({ context, proposal, depth, ...at }: At & Continuing, step: Step) =>
  advance(at, step, (ledger, now) =>
    continued(ledger, { context: context && step.redact(context), proposal, depth }, now),
  )
