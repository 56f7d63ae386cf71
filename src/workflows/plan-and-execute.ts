import { planAndExecuteInputSchema, type PlanAndExecuteInput } from '../domain/agent/input.js'
import { PLAN_PATH } from '../domain/agent/plan-file.js'
import { executeRequest, reviseRequest } from '../domain/agent/prompts.js'
import type { Mode } from '../domain/agent/spec.js'
import type { Outcome, Plan } from '../domain/run/memo.js'
import { openChecks, runUntilChecked } from './agent/checks.js'
import { makePlan } from './agent/planning.js'
import { newAgent, type Agent } from './agent/state.js'
import { runToEnd, readInput } from './run/lifecycle.js'
import { updateMemo } from './run/memo.js'
import { RootRun, type Carried } from './run/root-run.js'

const REJECTED: Outcome = {
  status: 'interrupted',
  response: '',
  interrupted: { reason: 'rejected', message: 'The plan was rejected, and nothing was changed.' },
}

/** Plan, review (and revise as often as asked), then execute exactly what was approved. */
export async function planAndExecute(given: PlanAndExecuteInput, carried?: Carried<Agent>): Promise<Outcome> {
  const input = readInput(planAndExecuteInputSchema, given)
  const { task, systemPrompt, disableAskUser } = input
  const run = new RootRun(input, carried)

  return runToEnd(run, task, async () => {
    const workspace = await run.open(input, carried, { output: input.output })
    const { root } = workspace
    const loop = { continueAsNew: () => run.continueAsNew(input, workspace, agent) }
    const start = async (mode: Mode, request: string, plan?: Plan) => {
      const output = mode === 'execute' ? input.output : undefined
      const checks = plan && (await openChecks(run, workspace, input.check, plan))
      const options = { workspace, mode, systemPrompt, disableAskUser, output, checks: checks?.commands }
      await run.onHost(`start in ${mode} mode`).openAgent({ ...options, path: mode, planHash: plan?.hash })
      return { ...newAgent(mode, request), checks }
    }

    if (!carried) await run.onHost('clear the old plan').clearPlan({ root })
    let agent: Agent = carried?.state ?? (await start('plan', task))

    while (agent.path === 'plan') {
      if (!run.planUnderReview) updateMemo({ phase: 'planning' })
      const shown = run.planUnderReview ?? (await makePlan(run, agent, root, loop)).plan
      updateMemo({ phase: 'review' })
      const { decision, notes, plan: edited } = await run.review(shown, loop.continueAsNew)
      if (decision === 'reject') return REJECTED
      if (decision === 'revise') {
        agent = { ...agent, turns: 0, inbox: [{ say: reviseRequest(notes ?? '') }] }
        continue
      }
      updateMemo({ phase: 'executing' })
      const { plan, setAside } = await run
        .onHost('capture the approved plan')
        .captureApprovedPlan({ root, shownHash: shown.hash, edited })
      if (setAside)
        run.notice(
          `${PLAN_PATH} held an edit that was not approved. It is not executed, and is kept as ${setAside}.`,
        )
      run.showPlan(plan)
      agent = await start('execute', executeRequest(task, agent.answers, notes), plan)
    }

    const result = await runUntilChecked(run, agent, root, loop)
    // No later turn stores the last reply's tool results, so keep them in the memo.
    if (agent.output) updateMemo({ thread: { head: agent.head, inbox: agent.inbox } })
    return { status: 'complete', ...result, output: agent.output }
  })
}
