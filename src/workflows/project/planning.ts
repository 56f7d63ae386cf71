import { repairRequest, reviseRequest } from '../../domain/project/planner/prompts.js'
import type { WorkspaceRef } from '../../domain/run/input.js'
import type { Outcome } from '../../domain/run/memo.js'
import type { Decision } from '../../domain/run/signals.js'
import { oneLine } from '../../domain/text.js'
import { runAgent } from '../agent/loop.js'
import { newAgent, type Agent } from '../agent/state.js'
import { updateMemo } from '../run/memo.js'
import { repaired } from '../run/repair.js'
import type { RootRun } from '../run/root-run.js'

const MAX_REFUSALS = 3

export interface PlanningState {
  agent: Agent
  /** How many valid plans have been written for review. */
  drafts: number
  /** How many times the latest draft has been shown for review. */
  asked: number
}

interface PlanningOptions {
  workspace: WorkspaceRef
  goal: string
  systemPrompt?: string
  disableAskUser?: boolean
  carried?: PlanningState
  continueAsNew: (state: PlanningState) => Promise<never>
}

/** Runs the planner until it proposes a valid plan, and writes that plan. */
async function writeDraft(run: RootRun, state: PlanningState, options: PlanningOptions): Promise<void> {
  const { workspace, goal, continueAsNew } = options
  const { agent } = state
  state.drafts = await repaired(run, 'plan', async (repair) => {
    if (repair) agent.inbox.push({ say: repairRequest(repair.faults) })
    await runAgent(run, agent, { continueAsNew: () => continueAsNew(state) })
    const { path, head = '' } = agent
    const parsed = await run.anywhere('read the proposed plan').takePlanProposal({ path, head, goal })
    if (parsed.faults.length > 0) return { head, faults: parsed.faults }

    const number = state.drafts + 1
    const { faults } = await run
      .onHost('validate and write the plan')
      .writePlanDraft({ root: workspace.root, goal, head, number })
    return { head, faults, value: faults.length === 0 ? number : undefined }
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
  const state = carried ?? { agent: newAgent('planner', `Plan this goal:\n${goal}`), drafts: 0, asked: 0 }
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
    state.agent = { ...state.agent, turns: 0, inbox: [{ say: reviseRequest(notes) }] }
  }
}
