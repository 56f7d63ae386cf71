import { agentRunInputSchema, type AgentRunInput } from '../domain/agent/input.js'
import { PLAN_PATH } from '../domain/agent/plan-file.js'
import { liveTasks } from '../domain/agent/tasks.js'
import type { WorkspaceRef } from '../domain/run/input.js'
import type { Outcome, Plan } from '../domain/run/memo.js'
import { childAgent, isChildAgentInput, type ChildAgentInput } from './agent/child-agent.js'
import { openChecks } from './agent/checks.js'
import { handOver } from './agent/hand-over.js'
import { makePlan } from './agent/planning.js'
import { newAgent, type Agent } from './agent/state.js'
import { doTheWork } from './agent/work.js'
import { openWorkspace } from './isolated/copy.js'
import { runToEnd, readInput } from './run/lifecycle.js'
import { updateMemo } from './run/memo.js'
import { RootRun, type Carried } from './run/root-run.js'

/** Every fresh run deletes the old plan. Only execute mode captures it first. A fork brings its own, and a follow-up may keep it. */
async function preparePlan(
  run: RootRun,
  { mode, forks, turn }: AgentRunInput,
  workspace: WorkspaceRef,
): Promise<Plan | undefined> {
  const { root, copy } = workspace
  if (forks) {
    if (mode === 'plan') await run.onHost('clear the old plan').clearPlan({ root })
    const { plan } = await run
      .onHost('take over from the earlier run')
      .adoptAgent({ ...forks, root, path: 'main', inCopy: copy && workspace })
    if (plan) run.showPlan(plan)
    return plan
  }
  if (mode !== 'execute') {
    if (!turn?.keepsPlan) await run.onHost('clear the old plan').clearPlan({ root })
    return undefined
  }
  const { plan } = await run.onHost('capture the plan').capturePlan({ root })
  if (plan) run.showPlan(plan)
  else run.notice(`There was no plan in ${PLAN_PATH}, so the agent works from the request alone.`)
  return plan
}

async function startAgent(run: RootRun, input: AgentRunInput, workspace: WorkspaceRef): Promise<Agent> {
  const { task, mode, systemPrompt, disableAskUser, continues, output } = input
  const tasks = continues?.tasks
  updateMemo({ phase: mode === 'plan' ? 'planning' : 'executing', tasks: tasks && liveTasks(tasks) })
  const plan = await preparePlan(run, input, workspace)
  const checks = mode === 'plan' ? undefined : await openChecks(run, workspace, input, plan)
  const { head, images, executor } = await run.onHost(`start in ${mode ?? 'default'} mode`).openAgent({
    path: 'main',
    workspace,
    mode,
    systemPrompt,
    disableAskUser,
    continues,
    output,
    images: input.images,
    attached: input.attached,
    planHash: plan?.hash,
    checks: checks?.commands,
  })
  return { ...newAgent('main', task, { head, tasks, userText: task, images, executor }), checks }
}

/** One agent, in plan, execute or default mode. */
export async function agentRun(
  given: AgentRunInput | ChildAgentInput,
  carried?: Carried<Agent>,
): Promise<Outcome> {
  if (isChildAgentInput(given)) return childAgent(given)
  const input = readInput(agentRunInputSchema, given)
  const run = new RootRun(input, carried)

  return runToEnd(run, input.task, async () => {
    const workspace = await openWorkspace(run, input, carried)
    const agent = carried?.state ?? (await startAgent(run, input, workspace))
    const loop = { continueAsNew: () => run.continueAsNew(input, workspace, agent) }
    try {
      if (input.mode !== 'plan') return await doTheWork(run, agent, workspace, loop)
      const result = await makePlan(run, agent, workspace.root, loop)
      return { status: 'complete', ...result, output: agent.output }
    } finally {
      handOver(run, agent)
    }
  })
}
