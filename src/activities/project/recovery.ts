import { z } from 'zod'
import { openCtx, type Ctx } from '../../adapters/project/ctx.js'
import { forgetLandings } from '../../adapters/project/reset-rows.js'
import { sessionsByVerdict } from '../../adapters/project/rows.js'
import { asPlan } from '../../adapters/workspace/plan-file.js'
import { commands } from '../../domain/commands.js'
import { remarksIn } from '../../domain/project/files/report.js'
import { findSession } from '../../domain/project/session/rows.js'
import { asProse, setSection } from '../../domain/project/markdown.js'
import { readPlan, type ProjectPlan } from '../../domain/project/plan/index.js'
import { pickBlocked, type RecoveryTarget } from '../../domain/project/recovery/choice.js'
import {
  describeRecovered,
  describeRemedy,
  lastActionOf,
  recoveredReport,
  recoverySystemPrompt,
  recoveryPrompt,
} from '../../domain/project/recovery/text.js'
import {
  amendBrief,
  diagnosisSchema,
  evidenceSchema,
  partKey,
  planErrorsAfter,
  remedyProblems,
  remedyOf,
  applyRemedyToPlan,
  remedySchema,
  type Evidence,
  type Remedy,
} from '../../domain/project/recovery/index.js'
import type { Plan } from '../../domain/run/memo.js'
import type { Proposed, Repair } from '../../domain/run/proposals.js'
import { excerpt, paragraphs } from '../../domain/text.js'
import type { Step } from '../step/context.js'
import { promptBudget, propose } from '../shared/propose.js'
import { shadowFor } from '../shared/checkpoints.js'

const CHARS_PER_TOKEN = 3
const MAX_PATCH_CHARS = 20_000
const MAX_SHOWN_CHARS = 12_000

const evidenceEntry = ({ store, uid }: Step, round: number) =>
  store.step(uid, ['recovery', round], evidenceSchema)
const remedyEntry = ({ store, uid }: Step, round: number, hash: string) =>
  store.step(uid, ['recovery', round, hash], remedySchema)

/** Whether the session's row is still as it was diagnosed. */
const isAsFound = (plan: ProjectPlan, { key, failing }: Evidence): boolean =>
  findSession(plan, key)?.status === (failing ? 'completed' : 'blocked')

/** The brief and report of the session that a failing one's remarks blame. */
async function laterSession(ctx: Ctx, plan: ProjectPlan, key: string): Promise<string | undefined> {
  const remarks = remarksIn((await ctx.readReport(key)) ?? '').join(' ')
  const later = plan.sessions.find((session) => remarks.includes(` ${session.key} landed`))
  return later && paragraphs(await ctx.readBrief(later.key), await ctx.readReport(later.key))
}

async function unmergedWork(root: string, key: string, step: Step): Promise<Evidence['kept']> {
  const shadow = await shadowFor(root, step)
  const folder = shadow.sessionFolder(key)
  if (!(await folder.hasWork())) return undefined
  const patch = await shadow.diff(await shadow.snapshot(), (await folder.change()).to)
  return { folder: folder.path, patch: excerpt(step.redact(patch), MAX_PATCH_CHARS) }
}

export async function dropRecovery({ root }: { root: string }): Promise<void> {
  const ctx = openCtx(root)
  if ((await ctx.readState()).mode === 'recovering') await ctx.changeState({ mode: 'idle' })
}

export async function openRecovery(
  { root, session, round }: { root: string; session?: string; round: number },
  step: Step,
): Promise<RecoveryTarget> {
  const ctx = openCtx(root)
  const [planText = '', state] = await Promise.all([ctx.readPlanText(), ctx.readState()])
  const plan = readPlan(planText)
  const { failing } = await sessionsByVerdict(ctx, plan)
  const picked = pickBlocked(plan, state, session, failing)
  if (!('key' in picked)) {
    if (round > 1) await dropRecovery({ root })
    return picked
  }

  const { key } = await evidenceEntry(step, round).once(async () => ({
    key: picked.key,
    planText: step.redact(planText),
    brief: step.redact((await ctx.readBrief(picked.key)) ?? ''),
    report: step.redact((await ctx.readReport(picked.key)) ?? ''),
    templates: await ctx.templates(),
    kept: await unmergedWork(root, picked.key, step),
    failing: failing.includes(picked.key)
      ? { since: step.redact((await laterSession(ctx, plan, picked.key)) ?? '') }
      : undefined,
  }))
  // Do not create state.md here, since a rejected recovery must leave no new file.
  if (state.mode !== undefined) await ctx.changeState({ mode: 'recovering' })
  return { key }
}

export async function proposeRecovery(
  {
    round,
    revision,
    repair,
  }: { round: number; revision?: { hash: string; notes: string[] }; repair?: Repair },
  step: Step,
): Promise<Proposed<Plan>> {
  const evidence = await evidenceEntry(step, round).require()
  const revisionRequest = revision && {
    last: await step.data.plan(revision.hash).require(),
    notes: revision.notes,
  }
  const system = recoverySystemPrompt(evidence)
  const maxChars = Math.max((await promptBudget(step)) * CHARS_PER_TOKEN - system.length, 2000)
  const prompt = recoveryPrompt(evidence, maxChars, revisionRequest)
  const { head, value, faults } = await propose(
    { path: `recovery-${round}`, repair, system, prompt, schema: diagnosisSchema },
    step,
  )
  if (!value) return { head, faults }
  const remedy = remedyOf(value, evidence)
  const problems = remedyProblems(remedy, evidence)
  if (problems.length > 0) return { head, faults: problems }

  const { hash, text } = asPlan(describeRemedy(evidence, remedy))
  await Promise.all([step.data.plan(hash).create(text), remedyEntry(step, round, hash).create(remedy)])
  const shown = excerpt(text, MAX_SHOWN_CHARS - 100, `\`${commands.show}\` prints all of it.`)
  return { head, faults: [], value: { hash, text: shown } }
}

/** Why the approved remedy no longer applies, if the user changed the files during the review. */
async function whyStale(ctx: Ctx, evidence: Evidence, remedy: Remedy, { redact }: Step) {
  const { key } = evidence
  const text = (await ctx.readPlanText()) ?? ''
  if (!isAsFound(readPlan(text), evidence))
    return `${key} is no longer ${evidence.failing ? 'completed' : 'blocked'} in the plan.`
  const [problem] = planErrorsAfter(text, evidence, remedy)
  if (problem) return `The plan changed during the review: ${problem}`
  const isBriefReplaced = ['amend', 'split', 'retire'].includes(remedy.action)
  const isEdited = isBriefReplaced && redact((await ctx.readBrief(key)) ?? '') !== evidence.brief
  return isEdited ? `The brief of ${key} changed during the review.` : undefined
}

/** Writes the briefs that the remedy changes, and returns the keys of the sessions to run. */
async function writeBriefs(ctx: Ctx, key: string, remedy: Remedy, notes?: string): Promise<string[]> {
  const withNotes = (brief: string) =>
    notes ? setSection(brief, 'Notes on Recovery', asProse(notes)) : brief
  if (remedy.action === 'skip') return []
  if (remedy.action === 'split') {
    for (const part of remedy.parts) await ctx.writeBrief(partKey(key, part), withNotes(part.brief))
    return remedy.parts.map((part) => partKey(key, part))
  }
  if (remedy.action !== 'retry' || notes)
    await ctx.writeBrief(key, withNotes(amendBrief((await ctx.readBrief(key)) ?? '', remedy)))
  return [key]
}

export async function applyRecovery(
  { root, round, hash, notes }: { root: string; round: number; hash: string; notes?: string },
  step: Step,
): Promise<{ stale: string } | { response: string; retry: string[]; rechecks?: boolean }> {
  const ctx = openCtx(root)
  const evidence = await evidenceEntry(step, round).require()
  const remedy = await remedyEntry(step, round, hash).require()
  const { key } = evidence
  // The verdict is stored, or a retry would mistake the first attempt's changes for the user's.
  const { stale } = await step.store
    .step(step.uid, ['recovery', round, 'verdict'], z.object({ stale: z.string().optional() }))
    .once(async () => ({ stale: await whyStale(ctx, evidence, remedy, step) }))
  if (stale !== undefined) return { stale }

  await ctx.changeState({ mode: 'recovering' })
  const written = await writeBriefs(ctx, key, remedy, notes)
  const rechecks = evidence.failing && remedy.action !== 'retry'
  if (evidence.failing && !rechecks) {
    const shadow = await shadowFor(root, step)
    await forgetLandings(shadow, await shadow.landings.closed([key]))
  }
  const plan = readPlan(
    await ctx.changePlan((text) =>
      isAsFound(readPlan(text), evidence) ? applyRemedyToPlan(text, evidence, remedy) : text,
    ),
  )
  const status = plan.sessions.find((session) => session.key === key)?.status ?? 'split'
  await ctx.writeReport(key, recoveredReport(await ctx.readReport(key), evidence, remedy, status))
  await ctx.changeState({
    mode: 'idle',
    lastAction: lastActionOf(key, remedy),
    blockers: plan.sessions.filter((session) => session.status === 'blocked').map((session) => session.key),
  })
  return { response: describeRecovered(evidence, remedy), retry: rechecks ? [] : written, rechecks }
}
