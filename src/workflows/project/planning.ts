import { faultsRequest, reviseRequest } from '../../domain/project/planner/prompts.js'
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
  /** How often the latest was put to review. */
  asked: number
}

interface Planning {
  workspace: WorkspaceRef
  goal: string
  systemPrompt?: string
  disableAskUser?: boolean
  carried?: PlanningState
  continueAsNew: (state: PlanningState) => Promise<never>
}

/** Runs the planner until its proposal is valid, and so written. */
async function draft(run: RootRun, state: PlanningState, planning: Planning): Promise<void> {
  const { workspace, goal, continueAsNew } = planning
  const { agent } = state
  state.drafts = await repaired(run, 'plan', async (repair) => {
    if (repair) agent.inbox.push({ say: faultsRequest(repair.faults) })
    await runAgent(run, agent, { continueAsNew: () => continueAsNew(state) })
    const { path, head = '' } = agent
    const unread = await run.anywhere('read the proposed plan').takePlanProposal({ path, head, goal })
    if (unread.faults.length > 0) return { head, faults: unread.faults }

    const number = state.drafts + 1
    const { faults } = await run
      .onHost('validate and write the plan')
      .writePlanDraft({ root: workspace.root, goal, head, number })
    return { head, faults, value: faults.length === 0 ? number : undefined }
  })
}

/** Asks until the answer is one that can stand: a plan that a person's edits made invalid cannot be approved. */
async function review(
  run: RootRun,
  state: PlanningState,
  { workspace: { root }, goal, continueAsNew }: Planning,
): Promise<Decision & { response?: string }> {
  const at = { root, goal, drafts: state.drafts }
  for (;;) {
    const shown =
      run.planUnderReview ??
      (await run.onHost('show the plan').presentProjectPlan({ ...at, asked: ++state.asked }))
    const decision = await run.review(shown, () => continueAsNew(state))
    if (decision.decision !== 'approve') return decision
    const { response, refusal } = await run
      .onHost('record the approval')
      .approveProjectPlan({ ...at, shownHash: shown.hash, edited: decision.plan })
    if (refusal === undefined) return { ...decision, response }

    run.notice(refusal)
    // `--yes` and scripts would approve for ever.
    if (state.asked % MAX_REFUSALS === 0)
      await run.park({ reason: 'invalid_plan', message: `${oneLine(refusal, 400)} Mend that, then resume.` })
  }
}

/** Plan, review, and revise as often as asked. The outcome is complete only where the plan was approved. */
export async function planProject(run: RootRun, planning: Planning): Promise<Outcome> {
  const { workspace, goal, systemPrompt, disableAskUser, carried } = planning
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
      await draft(run, state, planning)
      state.asked = 0
    }
    updateMemo({ phase: 'review' })
    const { drafts } = state
    const { decision, notes = '', response = '' } = await review(run, state, planning)
    if (decision === 'approve') {
      // For the sessions, where this run goes on to them.
      if (notes) run.leaveNote(notes)
      return { status: 'complete', response }
    }
    if (decision === 'reject') {
      const { message } = await run.onHost('put back what was there').rejectProjectPlan({ root, drafts })
      return { status: 'interrupted', response: '', interrupted: { reason: 'rejected', message } }
    }
    state.agent = { ...state.agent, turns: 0, inbox: [{ say: reviseRequest(notes) }] }
  }
}
