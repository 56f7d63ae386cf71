import { patched } from '@temporalio/workflow'
import { revisionRecord } from '../domain/agent/conversation.js'
import { planAndExecuteInputSchema, type PlanAndExecuteInput } from '../domain/agent/input.js'
import { PLAN_PATH } from '../domain/agent/plan-file.js'
import { executeRequest, reviseRequest } from '../domain/agent/prompts.js'
import type { Mode } from '../domain/agent/spec.js'
import { liveTasks } from '../domain/agent/tasks.js'
import type { WorkspaceRef } from '../domain/run/input.js'
import type { Outcome, Plan } from '../domain/run/memo.js'
import { openChecks } from './agent/checks.js'
import { handOver } from './agent/hand-over.js'
import { makePlan } from './agent/planning.js'
import { keepForExecutor, newAgent, type Agent } from './agent/state.js'
import { doTheWork } from './agent/work.js'
import { closeCopy, openWorkspace } from './isolated/copy.js'
import { runToEnd, readInput } from './run/lifecycle.js'
import { updateMemo } from './run/memo.js'
import { RootRun, type Carried } from './run/root-run.js'

const REJECTED: Outcome = {
  status: 'interrupted',
  response: '',
  interrupted: { reason: 'rejected', message: 'The plan was rejected, and nothing was changed.' },
}

async function startAgent(
  run: RootRun,
  input: PlanAndExecuteInput,
  workspace: WorkspaceRef,
  { mode, request, plan }: { mode: Mode; request: string; plan?: Plan },
): Promise<Agent> {
  const { task, systemPrompt, disableAskUser, continues, turn } = input
  const checks = plan && (await openChecks(run, workspace, input, plan))
  const { head, images, executor } = await run.onHost(`start in ${mode} mode`).openAgent({
    ...{ path: mode, workspace, mode, systemPrompt, disableAskUser, continues },
    ...(mode === 'plan' ? { planOptional: turn?.planOptional } : { output: input.output }),
    images: input.images,
    attached: input.attached,
    planHash: plan?.hash,
    checks: checks?.commands,
  })
  const userText = mode === 'plan' ? task : undefined
  return { ...newAgent(mode, request, { head, tasks: continues?.tasks, userText, images, executor }), checks }
}

async function captureApproved(run: RootRun, root: string, shown: Plan, edited?: string): Promise<Plan> {
  const { plan, setAside } = await run
    .onHost('capture the approved plan')
    .captureApprovedPlan({ root, shownHash: shown.hash, edited })
  if (setAside)
    run.notice(
      `${PLAN_PATH} held an edit that was not approved. It is not executed, and is kept as ${setAside}.`,
    )
  run.showPlan(plan)
  return plan
}

/** Plan, review (and revise as often as asked), then execute exactly what was approved. */
export async function planAndExecute(given: PlanAndExecuteInput, carried?: Carried<Agent>): Promise<Outcome> {
  const input = readInput(planAndExecuteInputSchema, given)
  const { task, continues, turn } = input
  const run = new RootRun(input, carried)

  return runToEnd(run, task, async () => {
    const workspace = await openWorkspace(run, input, carried)
    const { root } = workspace
    if (!carried && continues) updateMemo({ tasks: liveTasks(continues.tasks) })
    if (!carried && !turn?.keepsPlan) await run.onHost('clear the old plan').clearPlan({ root })
    let agent: Agent =
      carried?.state ?? (await startAgent(run, input, workspace, { mode: 'plan', request: task }))
    const loop = { continueAsNew: () => run.continueAsNew(input, workspace, agent) }

    try {
      while (agent.path === 'plan') {
        if (!run.planUnderReview) updateMemo({ phase: 'planning' })
        const { plan: shown, response } = run.planUnderReview
          ? { plan: run.planUnderReview, response: '' }
          : await makePlan(run, agent, root, { ...loop, planOptional: turn?.planOptional })
        if (!shown) {
          await closeCopy(run, workspace)
          return { status: 'complete', response }
        }
        updateMemo({ phase: 'review' })
        const { decision, notes, plan: edited } = await run.review(shown, loop.continueAsNew)
        if (decision === 'reject') {
          await closeCopy(run, workspace)
          return REJECTED
        }
        if (decision === 'revise') {
          keepForExecutor(agent, revisionRecord(notes ?? ''))
          agent = { ...agent, turns: 0, inbox: [{ say: reviseRequest(notes ?? ''), userText: notes }] }
          continue
        }
        updateMemo({ phase: 'executing' })
        const plan = await captureApproved(run, root, shown, edited)
        const request = executeRequest(task, agent.answers, notes)
        agent = await startAgent(run, input, workspace, { mode: 'execute', request, plan })
      }
      return await doTheWork(run, agent, workspace, loop)
    } finally {
      // Earlier code kept the thread only after an output, whose tool results no later turn stores.
      if (agent.output ?? patched('hand-over')) handOver(run, agent)
    }
  })
}
