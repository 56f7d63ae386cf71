import { readBriefEdit } from '../../adapters/research/folder.js'
import { researchData } from '../../adapters/research/data.js'
import { estimateTokens } from '../../domain/agent/request.js'
import { WaggleError } from '../../domain/errors.js'
import { describeConstraints } from '../../domain/research/brief/index.js'
import { dossierKey, dossierSchema } from '../../domain/research/report/input.js'
import type { Assignment } from '../../domain/research/extraction/assignment.js'
import { requestIn } from '../../domain/research/ledger/edits.js'
import {
  atPhase,
  breakdownOf,
  dossierOf,
  measured,
  planningOf,
  searchingFor,
  withEnded,
  withRound,
  type TaskEnd,
} from '../../domain/research/ledger/rounds.js'
import { briefOf } from '../../domain/research/ledger/index.js'
import { planPrompt } from '../../domain/research/planning/prompts.js'
import { planFaults, type PlanProposal } from '../../domain/research/planning/from-model.js'
import { planRound } from '../../domain/research/planning/round.js'
import type { Gap } from '../../domain/research/sources.js'
import type { Proposed, Repair } from '../../domain/run/proposals.js'
import { oneLine, paragraphs } from '../../domain/text.js'
import type { Step } from '../step/context.js'
import { promptBudget, propose } from '../shared/propose.js'
import { advance, amend, ledgerAt, type At } from './ledger.js'

export interface Ended {
  id: string
  /** Why it failed for good, if it did. */
  error?: string
}

export async function proposePlan(
  { revision, repair, notes }: At & { repair?: Repair; notes: string[] },
  step: Step,
): Promise<Proposed<PlanProposal>> {
  const ledger = await ledgerAt(step, revision).require()
  const planning = planningOf(ledger)
  const budget = promptBudget(step, 'researchPlan')
  const said = [...ledger.notes, ...notes.map(step.redact)]
  // A character can cost a token, so this keeps the notes to a quarter of the prompt.
  const lines = said.map((note) => `- ${oneLine(note, Math.ceil(budget / 4 / said.length))}`)
  const wishes = said.length > 0 ? `The user adds:\n${lines.join('\n')}` : ''
  const { prompt, ...request } = planPrompt(planning, budget - estimateTokens(wishes))
  const path = `plan/${ledger.pass}.${planning.round}`
  const proposed = await propose(
    { path, purpose: 'researchPlan', repair, ...request, prompt: paragraphs(prompt, wishes) },
    step,
  )
  return proposed.value ? { ...proposed, faults: planFaults(proposed.value, planning) } : proposed
}

export const planTasks = (
  { proposal, notes, ...at }: At & { proposal?: PlanProposal; notes: string[] },
  step: Step,
) =>
  advance(at, step, (ledger, now) => {
    const planning = planningOf(ledger)
    const said = notes.map(step.redact)
    const tasks = planRound(planning, proposal)
    const noted = { ...ledger, notes: [...ledger.notes, ...said] }
    return withRound(noted, proposal ? tasks : searchingFor(said, tasks, planning), now)
  })

/** A whole round's tasks can outgrow a payload, so they are handed out as they start. */
export async function assignTasks(
  { revision, ids }: At & { ids: string[] },
  step: Step,
): Promise<Assignment[]> {
  const ledger = await ledgerAt(step, revision).require()
  const brief = briefOf(ledger)
  const { goal, language, scope_items } = brief
  return ledger.work
    .filter(({ task }) => ids.includes(task.id))
    .map(({ task }) => ({
      task,
      topic: scope_items.find(({ id }) => id === task.scope_item_id)?.topic ?? goal,
      goal,
      language,
      constraints: describeConstraints(brief),
    }))
}

/** What a failed task verified before it failed still counts. */
async function endOf({ id, error }: Ended, step: Step): Promise<[string, TaskEnd]> {
  const outcome = researchData(step.store, step.uid).outcome(id)
  if (error === undefined) return [id, { ...(await outcome.require()), status: 'completed' }]
  const { findings, gaps } = await outcome.once(() => Promise.resolve({ findings: [], gaps: [] }))
  const gap: Gap = { kind: 'failed', what: 'task', subject: id, reason: step.redact(error) }
  return [id, { findings, gaps: [gap, ...gaps], status: 'failed' }]
}

export async function recordTasks({ ended, ...at }: At & { ended: Ended[] }, step: Step) {
  const { revision, phase } = await advance(at, step, async (ledger, now) =>
    withEnded(ledger, new Map(await Promise.all(ended.map((end) => endOf(end, step)))), now),
  )
  return { revision, phase }
}

export const measureRound = (at: At, step: Step) => advance(at, step, measured)

export async function aggregate(at: At, step: Step) {
  const { ledger, standing } = await amend(at, step, (before, now) => atPhase(before, 'reporting', now))
  await researchData(step.store, step.uid)
    .entry(dossierKey(ledger.pass), dossierSchema)
    .write(dossierOf(ledger, step.settings.model === undefined))
  return standing
}

export async function closePass({ hadCorpus, ...at }: At & { hadCorpus: boolean }, step: Step) {
  const fetched = await step.store.blobs.list(`runs/${step.uid}/research/documents`)
  const hadDocuments = hadCorpus || fetched.length > 0
  const { ledger, standing } = await amend(at, step, async (before, now) => {
    const isEmpty = before.work.every(({ findings }) => findings.length === 0)
    // An edit that is half made must not hold up a finished report. The next run names its fault.
    const edit = await readBriefEdit(at.dir, before).catch((error: unknown) => {
      if (error instanceof WaggleError) return undefined
      throw error
    })
    const hasFailed = isEmpty && breakdownOf(before, hadDocuments) !== undefined
    return atPhase({ ...before, edit }, hasFailed ? 'failed' : 'complete', now)
  })
  return {
    standing,
    findings: ledger.work.flatMap(({ findings }) => findings).length,
    breakdown: breakdownOf(ledger, hadDocuments),
    reason: ledger.coverage?.reason ?? '',
    briefAsks: requestIn(ledger) !== undefined,
  }
}
