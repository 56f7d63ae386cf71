import { readBriefEdit } from '../../adapters/research/folder.js'
import { researchData } from '../../adapters/research/data.js'
import { estimateTokens } from '../../domain/agent/request.js'
import { WaggleError } from '../../domain/errors.js'
import { describeConstraints } from '../../domain/research/brief/index.js'
import { reportInputKey, reportInputSchema } from '../../domain/research/report/input.js'
import type { TaskAssignment } from '../../domain/research/assignment.js'
import { continuationRequest } from '../../domain/research/ledger/edits.js'
import {
  withPhase,
  whyAllTasksFailed,
  reportInputOf,
  withMeasuredRound,
  roundContextOf,
  withNotesAsQueries,
  withFinishedTasks,
  withRound,
  type FinishedTask,
} from '../../domain/research/ledger/rounds.js'
import { briefOf, ledgerDepth } from '../../domain/research/ledger/index.js'
import { knownTo } from '../../domain/research/planning/history.js'
import { planPrompt } from '../../domain/research/planning/prompts.js'
import { planProblems, type RoundProposal } from '../../domain/research/planning/from-model.js'
import { planRound } from '../../domain/research/planning/round.js'
import type { Gap } from '../../domain/research/sources.js'
import type { Proposed, Repair } from '../../domain/run/proposals.js'
import { oneLine, paragraphs } from '../../domain/text.js'
import type { Step } from '../step/context.js'
import { promptBudget, propose } from '../shared/propose.js'
import { withVerdicts } from './judge-ledger.js'
import { advanceLedger, updateLedger, ledgerEntry, type LedgerRef } from './ledger.js'
import { prepareWhilePlanning } from './prepare.js'
import { writtenEntry } from './report/stored.js'

export interface EndedTask {
  id: string
  /** Set if the task failed permanently. */
  error?: string
}

export async function proposePlan(
  { revision, repair, notes, corpus }: LedgerRef & { repair?: Repair; notes: string[]; corpus?: string },
  step: Step,
): Promise<Proposed<RoundProposal>> {
  const ledger = await ledgerEntry(step, revision).require()
  const context = roundContextOf(ledger)
  const budget = await promptBudget(step, 'researchPlan')
  const allNotes = [...ledger.notes, ...notes.map(step.redact)]
  // Limit the notes to a quarter of the prompt, assuming at worst one token a character.
  const lines = allNotes.map((note) => `- ${oneLine(note, Math.ceil(budget / 4 / allNotes.length))}`)
  const userNotes = allNotes.length > 0 ? `The user adds:\n${lines.join('\n')}` : ''
  const { prompt, ...request } = planPrompt(context, budget - estimateTokens(userNotes))
  const path = `plan/${ledger.pass}.${context.round}`
  const proposing = propose(
    { path, purpose: 'researchPlan', repair, ...request, prompt: paragraphs(prompt, userNotes) },
    step,
  )
  const proposed = await prepareWhilePlanning(corpus, step, proposing)
  return proposed.value ? { ...proposed, faults: planProblems(proposed.value, context) } : proposed
}

export const planTasks = (
  { proposal, notes, ...ref }: LedgerRef & { proposal?: RoundProposal; notes: string[] },
  step: Step,
) =>
  advanceLedger(ref, step, (ledger, now) => {
    const context = roundContextOf(ledger)
    const newNotes = notes.map(step.redact)
    const tasks = planRound(context, proposal)
    const withNotes = { ...ledger, notes: [...ledger.notes, ...newNotes] }
    return withRound(withNotes, proposal ? tasks : withNotesAsQueries(newNotes, tasks, context), now)
  })

/** Returns only the tasks that are about to start, since a whole round can exceed the payload limit. */
export async function assignTasks(
  { revision, ids }: LedgerRef & { ids: string[] },
  step: Step,
): Promise<TaskAssignment[]> {
  const ledger = await ledgerEntry(step, revision).require()
  const brief = briefOf(ledger)
  const { goal, language, scope_items } = brief
  const tasks = ledger.work.map(({ task }) => task).filter(({ id }) => ids.includes(id))
  for (const task of step.settings.model === undefined ? [] : tasks) {
    const known = knownTo(task, ledger.work, ledger.pass)
    if (known.claims.length > 0) await researchData(step.store, step.uid).task(task.id).known.write(known)
  }
  return tasks.map((task) => ({
    task,
    topic: scope_items.find(({ id }) => id === task.scope_item_id)?.topic ?? goal,
    goal,
    language,
    constraints: describeConstraints(brief),
    depth: ledgerDepth(ledger),
  }))
}

/** A failed task keeps the findings that it verified before it failed. */
async function taskResultOf({ id, error }: EndedTask, step: Step): Promise<[string, FinishedTask]> {
  const outcome = researchData(step.store, step.uid).outcome(id)
  if (error === undefined) return [id, { ...(await outcome.require()), status: 'completed' }]
  const { gaps, ...found } = await outcome.once(() => Promise.resolve({ findings: [], gaps: [] }))
  const gap: Gap = { kind: 'failed', what: 'task', subject: id, reason: step.redact(error) }
  return [id, { ...found, gaps: [gap, ...gaps], status: 'failed' }]
}

export async function recordTasks({ ended, ...ref }: LedgerRef & { ended: EndedTask[] }, step: Step) {
  const { revision, phase } = await advanceLedger(ref, step, async (ledger, now) =>
    withFinishedTasks(ledger, new Map(await Promise.all(ended.map((task) => taskResultOf(task, step)))), now),
  )
  return { revision, phase }
}

/** `isJudged` says that the judge has been asked about every finding. */
export const measureRound = ({ isJudged, ...ref }: LedgerRef & { isJudged?: boolean }, step: Step) =>
  advanceLedger(ref, step, async (ledger, now) =>
    withMeasuredRound(isJudged ? await withVerdicts(ledger, step) : ledger, now),
  )

/** Takes finished research back to the end of its last round, where unjudged claims are judged. */
export const reopenRound = (ref: LedgerRef, step: Step) =>
  advanceLedger(ref, step, (ledger, now) => withPhase(ledger, 'questions_review', now))

export async function aggregate(ref: LedgerRef, step: Step) {
  const { ledger, standing } = await updateLedger(ref, step, (before, now) =>
    withPhase(before, 'reporting', now),
  )
  await researchData(step.store, step.uid)
    .entry(reportInputKey(ledger.pass), reportInputSchema)
    .write(reportInputOf(ledger, step.settings.model === undefined))
  return standing
}

/**
 * Marks the pass complete or failed. In the result, `breakdown` is the error if every task failed, and
 * `briefAsks` is true if the brief requests another pass. `isShort` says whether a continuation missed its own target.
 */
export async function closePass({ hadCorpus, ...ref }: LedgerRef & { hadCorpus: boolean }, step: Step) {
  const fetched = await step.store.blobs.list(`runs/${step.uid}/research/documents`)
  const hadDocuments = hadCorpus || fetched.length > 0
  const { ledger, standing } = await updateLedger(ref, step, async (before, now) => {
    const isEmpty = before.work.every(({ findings }) => findings.length === 0)
    // An invalid edit of brief.json must not hold up a finished report. The next run reports the error.
    const edit = await readBriefEdit(ref.dir, before).catch((error: unknown) => {
      if (error instanceof WaggleError) return undefined
      throw error
    })
    const hasFailed = isEmpty && whyAllTasksFailed(before, hadDocuments) !== undefined
    const written = (await writtenEntry(before.pass, step).read()) ?? before.written
    return withPhase({ ...before, edit, written }, hasFailed ? 'failed' : 'complete', now)
  })
  return {
    standing,
    findings: ledger.work.flatMap(({ findings }) => findings).length,
    breakdown: whyAllTasksFailed(ledger, hadDocuments),
    reason: ledger.coverage?.reason ?? '',
    ...(ledger.pass > 0 && { isShort: ledger.session.coverage.current < ledger.session.coverage.target }),
    briefAsks: continuationRequest(ledger) !== undefined,
  }
}
