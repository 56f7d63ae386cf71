import { denialIn, hasReasons } from '../../domain/agent/approval.js'
import { SKIPPED_FOR_NOTE } from '../../domain/agent/conversation.js'
import { afterDenial } from '../../domain/agent/outside/prompts.js'
import { DEFAULT_MAX_OUTSIDE_STEPS } from '../../domain/run/settings.js'
import { count } from '../../domain/text.js'
import { updateMemo } from '../run/memo.js'
import type { Run } from '../run/run.js'
import { askAboutBlockedHosts, noteHostUse } from './hosts.js'
import { MAX_MISSES, type LoopOptions } from './loop.js'
import { readNotes } from './notes.js'
import type { Agent, OutsideCall } from './state.js'

async function enforceLimits(run: Run, agent: Agent): Promise<void> {
  const { path, misses, turns } = agent
  if (misses > MAX_MISSES) {
    agent.misses = 0
    const message = `The outside agent stopped ${misses} times in a row before it had finished, or with no reply. Check that it works by itself, then resume, perhaps with another --executor.`
    await run.park({ reason: 'no_reply', message })
  }
  while (turns >= (run.settings.maxTurns ?? DEFAULT_MAX_OUTSIDE_STEPS)) {
    const { begun } = await run.onHost(`stop the executor: ${path}`).stopExecutor({ path })
    await run.park({
      reason: 'max_turns',
      message: `The agent ${path} reached the limit of ${count(turns, 'step')}.${begun} Raise it to go on.`,
      resumeWith: `--max-turns ${turns + DEFAULT_MAX_OUTSIDE_STEPS}`,
    })
  }
}

/** Waits for the end of a call, and asks the user whenever the agent needs an approval. */
async function followCall(run: Run, agent: Agent, call: OutsideCall): Promise<void> {
  const { path, head = '', onceHosts } = agent
  for (;;) {
    if (call.approval) {
      const answer = await run.ask(path, call.approval.questions)
      const denial = denialIn(answer)
      // The protocol has no place for the reason of a denial.
      if (denial !== undefined && hasReasons(answer)) agent.inbox.push({ say: afterDenial(denial) })
      Object.assign(call, { approval: undefined, decision: { key: call.approval.key, denial } })
    }
    const decision = call.decision ?? (run.hasNotes ? { denial: SKIPPED_FOR_NOTE } : undefined)
    const ended = await run.onHost(call.summary).executorCall({ path, head, index: 0, decision, onceHosts })
    if (!('approval' in ended)) {
      if (!ended.isError) agent.misses = 0
      run.showModelNotices(ended.notices)
      if (ended.hosts) noteHostUse(run, agent, call.summary, ended.hosts)
      return
    }
    Object.assign(call, { approval: ended.approval, decision: undefined })
  }
}

/** Follows an outside agent, one call at a time, until it ends its turn. Returns its last reply. */
export async function outsideLoop(run: Run, agent: Agent, options: LoopOptions): Promise<string> {
  for (;;) {
    if (run.historyIsLong) await options.continueAsNew()
    if (agent.outside?.call) await followCall(run, agent, agent.outside.call)
    agent.outside = {}
    if (agent.blocked) await askAboutBlockedHosts(run, agent, agent.blocked)
    await enforceLimits(run, agent)
    readNotes(run, agent)

    const { path, head, inbox, turns } = agent
    const reply = await run.onHost(`executor: ${path}, step ${turns + 1}`).executorStep({ path, head, inbox })
    Object.assign(agent, { head: reply.head, inbox: [], turns: turns + 1 })
    if (reply.tasks) updateMemo({ tasks: (agent.tasks = reply.tasks) })

    const [action] = reply.actions
    if (action) agent.outside = { call: { summary: action.summary } }
    else if (reply.problem) {
      agent.inbox.push({ say: reply.problem })
      agent.misses = reply.wasRefused ? 0 : agent.misses + 1
      const message = `The outside agent refused to go on. Resume to try again, perhaps with another --executor.`
      if (reply.wasRefused) await run.park({ reason: 'filtered', message })
    } else {
      agent.misses = 0
      if (!readNotes(run, agent)) return reply.text
    }
  }
}
