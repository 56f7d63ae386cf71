import { patched } from '@temporalio/workflow'
import type { PlanAndExecuteInput } from '../../domain/agent/input.js'
import { repairRequest } from '../../domain/agent/prompts.js'
import { aboutCheck, REMARKS } from '../../domain/checks/remarks.js'
import { MAX_REPAIRS, type CheckResult } from '../../domain/checks/result.js'
import { checkCommandOf } from '../../domain/project/files/brief.js'
import type { WorkspaceRef } from '../../domain/run/input.js'
import type { Outcome, Plan } from '../../domain/run/memo.js'
import { excerpt } from '../../domain/text.js'
import { Baseline } from '../run/baseline.js'
import { updateMemo } from '../run/memo.js'
import type { RootRun } from '../run/root-run.js'
import { runAgent } from './executor.js'
import type { LoopOptions } from './loop.js'
import { noteComesFirst } from './notes.js'
import { sendingBack, type Agent, type AgentChecks } from './state.js'

/** The result's share of all checks' output. Events have more of each. */
const MAX_RESULT_CHARS = 8000

/** The run's own checks, and the one that its plan proposes. Undefined if there is none. */
export async function openChecks(
  run: RootRun,
  { root, scratch, copy }: WorkspaceRef,
  { check, turn }: Pick<PlanAndExecuteInput, 'check' | 'turn'>,
  plan: Plan | undefined,
): Promise<AgentChecks | undefined> {
  const planCheck = (plan && checkCommandOf(plan.text)) ?? turn?.planCheck
  const commands = [...new Set([check ?? [], planCheck ?? []].flat())]
  // Release 0.1.0 ignored a plan's check.
  if (commands.length === 0 || !patched('run-checks')) return undefined
  // The simulated shell of a scratch folder cannot run in a copy. An isolated run has its copy's base.
  const before =
    scratch || copy ? undefined : (await run.onHost('snapshot the workspace').snapshotBefore({ root })).tree
  const fromTurn = !plan && { ifChanged: turn?.checkIfChanged, areCarriedOver: turn?.follows !== undefined }
  return { commands, before, failedOn: [], ...fromTurn }
}

export const baselineFor = (run: RootRun, root: string, { commands, before, areCarriedOver }: AgentChecks) =>
  before === undefined || areCarriedOver
    ? undefined
    : new Baseline(run, 'check before the work', { root, tree: before, commands })

/** Puts the verdict in the memo, and returns it for the result. */
export function publishVerdict(checks: CheckResult[], remarks: string[]) {
  const room = 2 * Math.ceil(MAX_RESULT_CHARS / checks.length / 2)
  const verdict = {
    verified: checks.every(({ passed }) => passed),
    remarks,
    checks: checks.map((each) => ({ ...each, output: excerpt(each.output, room) })),
  }
  updateMemo(verdict)
  return verdict
}

/** Runs the agent, then its checks, and sends it back to a failure a limited number of times. */
export async function runUntilChecked(
  run: RootRun,
  agent: Agent,
  root: string,
  loop: LoopOptions,
): Promise<Pick<Outcome, 'response' | 'verified' | 'checks' | 'remarks'>> {
  if (!agent.checks) return { response: await runAgent(run, agent, loop) }
  const { commands, before, failedOn, ifChanged } = agent.checks
  const baseline = baselineFor(run, root, agent.checks)

  for (;;) {
    const response = await runAgent(run, agent, loop)
    const began = Date.now()
    const {
      checks,
      remarks,
      tree = '',
    } = await run.onHost('run the checks').runChecks({
      path: agent.path,
      head: agent.head ?? '',
      commands,
      before,
      ifChanged: ifChanged && failedOn.length === 0,
    })
    const failures = checks.filter(({ passed }) => !passed)
    if (failures.length > 0 && failedOn.length < MAX_REPAIRS) {
      failedOn.push(tree)
      agent.inbox.push(...sendingBack(agent, repairRequest(failures)))
      agent.turns = 0
      continue
    }

    const verified = failures.length === 0
    if (verified && tree && failedOn.includes(tree)) remarks.push(REMARKS.retried)
    const passedBefore = verified ? await baseline?.result(Date.now() - began) : []
    if (noteComesFirst(run)) continue
    baseline?.stop()
    if (checks.length === 0) return { response }
    remarks.push(...(passedBefore ?? []).map((command) => aboutCheck(command, REMARKS.passedBefore)))
    return { response, ...publishVerdict(checks, remarks) }
  }
}
