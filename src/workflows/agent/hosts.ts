/** Asks the user about the hosts that an agent's call was blocked from. */
import { patched } from '@temporalio/workflow'
import { withHosts } from '../../domain/network/hosts.js'
import {
  decisionIn,
  GO_ON_WITHOUT,
  hostQuestion,
  toldToModel,
  type HostUse,
} from '../../domain/network/question.js'
import { hostsBeyondNotice } from '../../domain/run/ceiling.js'
import type { Run } from '../run/run.js'
import type { Agent, Blocked } from './state.js'

/** Uses up what was allowed once, unless the call needs another host too and so must be repeated again. */
export function noteHostUse(
  run: Run,
  agent: Agent,
  call: string,
  { needed, used, beyond, inBackground }: HostUse,
): void {
  if (!patched('host-questions')) return
  if (beyond) {
    agent.inbox.push({ say: `${hostsBeyondNotice(beyond)} Only the user can. ${GO_ON_WITHOUT}` })
    run.showModelNotices([hostsBeyondNotice(beyond)])
  }
  const denied = needed.filter((host) => run.deniedHosts.includes(host))
  const hosts = needed.filter((host) => !denied.includes(host))
  if (denied.length > 0) agent.inbox.push({ say: toldToModel(denied, 'denied_already') })
  if (hosts.length > 0) agent.blocked = { hosts, call: inBackground ? 'a background process' : call, used }
  else useUp(agent, used)
}

function useUp(agent: Agent, used: string[]): void {
  const left = agent.onceHosts?.filter((host) => !used.includes(host))
  agent.onceHosts = left?.length ? left : undefined
}

export async function askAboutBlockedHosts(run: Run, agent: Agent, blocked: Blocked): Promise<void> {
  const { hosts, call, used } = blocked
  const answer = (blocked.answer ??= await run.ask(agent.path, [hostQuestion(hosts, call)]))
  const decision = decisionIn(answer)
  // The root tells every child too, but its answer may arrive first.
  run.decideHosts(hosts, decision)
  if (decision === 'once') agent.onceHosts = withHosts(agent.onceHosts, hosts)
  else if (decision === 'always')
    await run.onHost('keep the allowed hosts').keepHosts({ path: agent.path, hosts })
  else if (decision !== 'allowed_already') useUp(agent, used)
  agent.inbox.push({ say: toldToModel(hosts, decision, answer) })
  agent.blocked = undefined
}
