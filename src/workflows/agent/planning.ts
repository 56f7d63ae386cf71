import { PLAN_PATH } from '../../domain/agent/plan-file.js'
import { SHORTEN_THE_PLAN, WRITE_THE_PLAN } from '../../domain/agent/prompts.js'
import type { Plan } from '../../domain/run/memo.js'
import { oneLine } from '../../domain/text.js'
import { failure } from '../run/lifecycle.js'
import type { RootRun } from '../run/root-run.js'
import { runAgent } from './executor.js'
import type { LoopOptions } from './loop.js'
import { noteComesFirst } from './notes.js'
import type { Agent } from './state.js'

/**
 * Runs a planning agent until there is a plan. It is reminded once, and a run with no plan has failed. With
 * `planOptional`, its reply alone will do.
 */
export async function makePlan(
  run: RootRun,
  agent: Agent,
  root: string,
  options: LoopOptions & { planOptional?: boolean },
): Promise<{ plan?: Plan; response: string }> {
  for (;;) {
    const response = await runAgent(run, agent, options)
    const found = await run.onHost('read the plan').readPlan({ root })
    if (noteComesFirst(run)) continue
    if (found.plan) {
      if (found.weakCheck !== undefined && !agent.reminded) {
        agent.reminded = true
        agent.inbox.push({ say: `${found.weakCheck} Then write the plan again.` })
        continue
      }
      if (found.weakCheck !== undefined) run.notice(found.weakCheck)
      agent.reminded = false
      run.showPlan(found.plan)
      return { plan: found.plan, response }
    }
    const isMissing = found.fault === 'missing'
    if (isMissing && options.planOptional) return { response }
    if (agent.reminded) {
      throw failure(
        `The model wrote ${isMissing ? 'no plan' : 'too long a plan'} to ${PLAN_PATH}. ` +
          `Run it again with a clearer task or a stronger model. It said: ${oneLine(response, 300)}`,
      )
    }
    agent.reminded = true
    agent.inbox.push({ say: isMissing ? WRITE_THE_PLAN : SHORTEN_THE_PLAN })
  }
}
