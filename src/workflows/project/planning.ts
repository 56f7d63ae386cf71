import { patched } from '@temporalio/workflow'
import type { PlanProgress } from '../../activities/project/planning/steps.js'
import { repairRequest, reviseRequest } from '../../domain/project/planner/prompts.js'
import type { WorkspaceRef } from '../../domain/run/input.js'
import type { Outcome } from '../../domain/run/memo.js'
import type { Proposed } from '../../domain/run/proposals.js'
import type { Decision } from '../../domain/run/signals.js'
import { oneLine } from '../../domain/text.js'
import { runAgent } from '../agent/executor.js'
import { newAgent, type Agent } from '../agent/state.js'
import { updateMemo } from '../run/memo.js'
import { MAX_TRIES, repaired } from '../run/repair.js'
import type { RootRun } from '../run/root-run.js'
import { takePlanSteps } from './plan-steps.js'

const MAX_REFUSALS = 3

export interface PlanningState {
  agent: Agent
  /** How many valid plans have been written for review. */
  drafts: number
  /** How many times the latest draft has been shown for review. */
  asked: number
  /** The notes of the latest `revise`. */
  revision?: string
  /** Set only to carry a plan that is partly built into a new history. */
  progress?: PlanProgress
}

interface PlanningOptions {
  workspace: WorkspaceRef
  goal: string
  systemPrompt?: string
  disableAskUser?: boolean
  carried?: PlanningState
  continueAsNew: (state: PlanningState) => Promise<never>
}

/** Validates the proposal at `head`. If it has no faults, writes it, and gives the draft's number. */
async function write(
  run: RootRun,
  { drafts }: PlanningState,
  { workspace: { root }, goal }: PlanningOptions,
  head: string,
): Promise<Proposed<number>> {
  const number = drafts + 1
  const { faults } = await run
    .onHost('validate and write the plan')
    .writePlanDraft({ root, goal, head, number })
  return { head, faults, value: faults.length === 0 ? number : undefined }
}

/** Builds the plan in small steps, or goes on with those that a previous history began. */
async function buildInSteps(run: RootRun, state: PlanningState, options: PlanningOptions): Promise<string> {
  const { workspace, goal, systemPrompt, continueAsNew } = options
  const { agent, revision, progress: begun } = state
  const { path, head = '' } = agent
  const progress =
    begun ??
    (await run.onHost('plan in steps').startPlanSteps({ workspace, systemPrompt, head, goal, revision }))
  state.progress = undefined
  return takePlanSteps(run, path, progress, (reached) => continueAsNew({ ...state, progress: reached }))
}

/**
 * Runs the planner, and writes its plan. A plan with faults goes back to it. If it gives none that is worth repairing,
 * or still has faults after the run has parked for them, the plan is built in steps.
 */
async function writeDraft(run: RootRun, state: PlanningState, options: PlanningOptions): Promise<void> {
  const { goal, continueAsNew } = options
  const { agent } = state
  const writeProposal = (head: string) => write(run, state, options, head)
  // A planner that has explored gets one more try at a reply that fits.
  const endsIfCut = () => (agent.turns === 1 || agent.misses > 1) && patched('cut-plan-in-steps')
  let tries = 0
  state.drafts = await repaired(run, 'plan', async (repair) => {
    if (state.progress) return writeProposal(await buildInSteps(run, state, options))
    if (repair) agent.inbox.push({ say: repairRequest(repair.faults) })
    await runAgent(run, agent, { continueAsNew: () => continueAsNew(state), endsIfCut })
    agent.misses = 0
    const { path, head = '' } = agent
    const reading = run.anywhere('read the proposed plan')
    if (!patched('plan-in-steps')) {
      const { faults } = await reading.takePlanProposal({ path, head, goal })
      return faults.length > 0 ? { head, faults } : writeProposal(head)
    }

    const { faults, isRepairable } = await reading.readPlanReply({ head })
    const draft = faults.length > 0 ? { head, faults } : await writeProposal(head)
    if (draft.faults.length === 0 || (isRepairable && ++tries <= MAX_TRIES)) return draft
    return writeProposal(await buildInSteps(run, state, options))
  })
}

/** Asks for a decision, and asks again if the user approves a plan that their edits made invalid. */
async function review(
  run: RootRun,
  state: PlanningState,
  { workspace: { root }, goal, continueAsNew }: PlanningOptions,
): Promise<Decision & { response?: string }> {
  const target = { root, goal, drafts: state.drafts }
  for (;;) {
    const shown =
      run.planUnderReview ??
      (await run.onHost('show the plan').presentProjectPlan({ ...target, asked: ++state.asked }))
    const decision = await run.review(shown, () => continueAsNew(state))
    if (decision.decision !== 'approve') return decision
    const { response, refusal } = await run
      .onHost('record the approval')
      .approveProjectPlan({ ...target, shownHash: shown.hash, edited: decision.plan })
    if (refusal === undefined) return { ...decision, response }

    run.notice(refusal)
    // Park, or automatic approval would loop forever.
    if (state.asked % MAX_REFUSALS === 0)
      await run.park({ reason: 'invalid_plan', message: `${oneLine(refusal, 400)} Fix that, then resume.` })
  }
}

/** Plans, reviews, and revises as often as asked. The outcome is complete only if the plan was approved. */
export async function planProject(run: RootRun, options: PlanningOptions): Promise<Outcome> {
  const { workspace, goal, systemPrompt, disableAskUser, carried } = options
  const { root } = workspace
  const state: PlanningState = carried ?? {
    agent: newAgent('planner', `Plan this goal:\n${goal}`),
    drafts: 0,
    asked: 0,
  }
  if (!carried) {
    await run
      .onHost('start the planner')
      .openPlanner({ path: state.agent.path, workspace, systemPrompt, disableAskUser })
  }

  for (;;) {
    if (!run.planUnderReview) {
      updateMemo({ phase: 'planning' })
      await writeDraft(run, state, options)
      state.asked = 0
    }
    updateMemo({ phase: 'review' })
    const { drafts } = state
    const { decision, notes = '', response = '' } = await review(run, state, options)
    if (decision === 'approve') {
      // The sessions read these notes, if this run goes on to start them.
      if (notes) run.leaveNote(notes)
      return { status: 'complete', response }
    }
    if (decision === 'reject') {
      const { message } = await run.onHost('undo the rejected plan').rejectProjectPlan({ root, drafts })
      return { status: 'interrupted', response: '', interrupted: { reason: 'rejected', message } }
    }
    state.revision = notes
    state.agent = { ...state.agent, turns: 0, inbox: [{ say: reviseRequest(notes) }] }
  }
}
