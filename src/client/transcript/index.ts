/** Reads a conversation from its end, a page at a time. */
import { runData, type AgentRecord, type RunData } from '../../adapters/store/run-data.js'
import type { Thread } from '../../domain/agent/transcript.js'
import { WaggleError } from '../../domain/errors.js'
import type { RunKind } from '../../domain/run/input.js'
import type { ClientContext } from '../context.js'
import { readRun } from '../runs/view.js'
import { nextRequest } from './next-request.js'
import { messagesIn, stepOf, type Link, type TranscriptMessage, type TranscriptStep } from './steps.js'

const PAGE_STEPS = 40

/** The agents that the user talks to, in the order in which they work. */
const OWN_AGENTS: Record<RunKind, string[]> = {
  agentRun: ['main'],
  planAndExecute: ['plan', 'execute'],
  project: ['planner'],
  research: [],
}

export interface TranscriptOptions {
  /** The path of an agent. With none, the run's own conversation. */
  agent?: string
  /** The `earlier` of a page, to get the one before it. */
  before?: string
  /** The id of a step. The page starts there, if that is no more than a page back. */
  since?: string
}

export interface TranscriptPage {
  /** Oldest first. */
  steps: TranscriptStep[]
  /** Set if there are steps before these. */
  earlier?: string
  /** What was said after the last step, and has no reply yet. Empty on an earlier page. */
  unanswered: TranscriptMessage[]
  /** The paths of the agents whose conversation this is. */
  agents: string[]
}

/** An agent's record. A name such as `report` has none, and stands for single requests: those, the latest first. */
function recordsOf(all: AgentRecord[], agent: string): AgentRecord[] {
  const own = all.filter(({ path }) => path === agent)
  return own.length > 0
    ? own
    : all.filter(({ partOf }) => partOf === agent).sort((a, b) => b.at.localeCompare(a.at))
}

/** Walks back through each agent's transcript in turn, from the head that is given for it. */
async function* linksBack(data: RunData, heads: Pick<AgentRecord, 'path' | 'head'>[], next?: Thread) {
  for (const { path: agent, head: latest } of heads) {
    let after = next && next.head === latest ? next.inbox : []
    for (let head = latest; head !== undefined;) {
      const node = await data.node(head).require()
      if (node.kind === 'base') break
      yield { agent, head, node, after } satisfies Link
      after = node.inbox
      head = node.parent
    }
  }
}

/** `before` names the step that follows the page, since that holds some of the last step's results. */
async function* linksBefore(data: RunData, records: AgentRecord[], before: string) {
  // The head becomes part of a path.
  const [, head, agent] = /^(\w{1,64})\.(.+)$/.exec(before) ?? []
  const index = records.findIndex(({ path }) => path === agent)
  if (head === undefined || agent === undefined || index < 0 || !(await data.node(head).read()))
    throw new WaggleError('That is no place in this conversation. Give the `earlier` of one of its pages.', {
      field: 'before',
    })
  const links = linksBack(data, [{ path: agent, head }, ...records.slice(index + 1)])
  await links.next()
  yield* links
}

/** Whether the reply to this request is still missing, and was so when `last` was read. */
async function isUnanswered(data: RunData, { head }: Thread, last: string | undefined): Promise<boolean> {
  if (last !== undefined) return head === last
  return head === undefined || (await data.node(head).read())?.kind === 'base'
}

export const readPage = (
  context: ClientContext,
  runId: string,
  { agent, before, since }: TranscriptOptions,
): Promise<TranscriptPage> =>
  context.connected(async (server) => {
    const view = await readRun(server, runId)
    const agents = agent === undefined ? OWN_AGENTS[view.kind] : [agent]
    if (view.uid === undefined) return { steps: [], unanswered: [], agents }
    const data = runData(context.store, view.uid)
    const all = await data.agents()
    const records = agents.toReversed().flatMap((path) => recordsOf(all, path))
    const current = agents.at(view.phase === 'executing' ? -1 : 0)
    const next = current === undefined || before ? undefined : await nextRequest(server, view, current)

    const links: Link[] = []
    let earlier: string | undefined
    for await (const link of before ? linksBefore(data, records, before) : linksBack(data, records, next)) {
      const first = links[0]
      if (first && (first.head === since || links.length === PAGE_STEPS)) {
        earlier = `${first.head}.${first.agent}`
        break
      }
      links.unshift(link)
    }
    const paths = all.map(({ path }) => path).sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
    const last = records.find(({ path }) => path === current)?.head
    return {
      steps: await Promise.all(links.map((link) => stepOf(data, link, paths))),
      earlier,
      unanswered: next && (await isUnanswered(data, next, last)) ? messagesIn(next.inbox) : [],
      agents,
    }
  })
