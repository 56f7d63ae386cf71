/** Prepares a new run that continues from a step of an earlier one. It changes nothing. */
import { rewindRecords } from '../../adapters/checkpoints/run-records.js'
import { runData } from '../../adapters/store/run-data.js'
import { readChain, readTranscript } from '../../adapters/store/transcripts.js'
import { agentRunInputSchema, type AgentRunInput } from '../../domain/agent/input.js'
import { callsOf } from '../../domain/agent/messages.js'
import { modeSchema } from '../../domain/agent/spec.js'
import type { Thread } from '../../domain/agent/transcript.js'
import { WaggleError } from '../../domain/errors.js'
import { resultsAsOf, tasksAfter } from '../../domain/rewind/fork.js'
import { executorAfter, withoutExecutors } from '../../domain/run/executors.js'
import { settingsOf, type Settings } from '../../domain/run/settings.js'
import type { ClientContext } from '../context.js'
import { prepareAgent, type Launch } from '../start/launch.js'
import { inputOf } from '../../temporal/payloads.js'
import { findRun } from '../runs/view.js'
import { requireToolsOf, runIdFor } from '../start/preflight.js'
import type { RunHistory } from './history.js'

const topLevelAgent = (agent: string): string => agent.split('/')[0] ?? agent

async function originalInput(context: ClientContext, workflowId: string): Promise<AgentRunInput> {
  const input = await context.connected((server) => inputOf(server, context.store, workflowId))
  return agentRunInputSchema.parse(input)
}

/** The top-level agent's state after step `to`. That step may belong to one of its sub-agents. */
async function agentStateAt({ store }: ClientContext, { view, uid, steps }: RunHistory, to: number) {
  const data = runData(store, uid)
  const agent = topLevelAgent(steps[Math.max(to - 1, 0)]?.agent ?? '')
  const keptSteps = steps.slice(0, to).filter((step) => step.agent === agent)
  const chain = await readChain(data, (await data.agent(agent).read())?.head)
  const turns = chain.flatMap(({ head, node }, index) =>
    node.kind === 'turn' ? [{ ...node, head, next: chain[index + 1]?.node }] : [],
  )
  const keptTurns = turns.filter((turn) => keptSteps.some(({ at }) => at === turn.at))
  const last = keptTurns.at(-1)
  const turn = last ?? turns[0]
  if (!turn) throw new WaggleError(`Run ${view.runId} has no step to fork from. Start a new run.`)

  const nextInbox = (turn.next && 'inbox' in turn.next ? turn.next.inbox : view.thread?.inbox) ?? []
  const subAgentsFinished = !steps[to]?.agent.startsWith(`${agent}/`)
  const thread: Thread = last
    ? { head: last.head, inbox: resultsAsOf(callsOf(last.reply.parts), nextInbox, subAgentsFinished) }
    : { head: turn.parent, inbox: turn.inbox }
  // Read the stored data now, so that damage is reported before any file is restored.
  const [spec] = await Promise.all([data.spec(agent).require(), readTranscript(data, thread.head)])

  let draftAt: string | undefined
  for (const { head } of keptTurns.toReversed())
    draftAt ??= (await rewindRecords(store, uid).draft(head).read()) === undefined ? undefined : head
  const model = spec.executor ? view.model : turn.model
  return { agent, thread, model, draftAt, calls: keptSteps.flatMap(({ calls }) => calls) }
}

async function requireFreeId(
  context: ClientContext,
  id: string | undefined,
  originalId: string,
): Promise<void> {
  if (id === undefined) return
  if (runIdFor(id, '') === originalId || (await context.connected((server) => findRun(server, id)))?.open)
    throw new WaggleError(`The id ${id} is in use. Give the fork another.`, { code: 'conflict' })
}

export async function prepareFork(
  context: ClientContext,
  history: RunHistory,
  { to, instruction, id, ...changes }: Settings & { to: number; instruction: string; id?: string },
): Promise<Launch> {
  const { view, uid, root } = history
  if (view.kind === 'project') {
    throw new WaggleError(
      `Run ${view.runId} is a project run, which cannot be forked. Rewind it with no instruction, edit the briefs, and run the project again.`,
    )
  }
  requireToolsOf(view, context.toolbox, 'A fork of', 'hive.rewind')
  await requireFreeId(context, id, view.runId)
  const input = await originalInput(context, view.runId)
  const { agent, thread, model, draftAt, calls } = await agentStateAt(context, history, to)
  // The agents of plan-and-execute are named after their modes, so a fork of its planning only plans.
  const mode = view.kind === 'planAndExecute' ? modeSchema.parse(agent) : input.mode
  const { yes, ...settings } = settingsOf(input)

  const launch = await prepareAgent(context, 'agentRun', {
    ...(mode === 'plan' ? withoutExecutors(settings) : { ...settings, executor: executorAfter(view, input) }),
    ...(mode === 'plan' && input.planModel ? { planModel: model } : { model }),
    ...settingsOf(changes),
    id,
    task: instruction,
    workspace: root,
    mode,
    systemPrompt: input.systemPrompt,
    disableAskUser: input.disableAskUser,
    output: agent === 'plan' ? undefined : input.output,
    check: mode === 'plan' ? undefined : input.check,
    checkFile: input.checkFile,
    isolated: input.isolated,
    continues: { uid, thread, tasks: tasksAfter(input.continues?.tasks ?? [], calls) },
    forks: {
      runId: view.runId,
      uid,
      agent,
      draftAt,
      planHash: mode === 'execute' ? view.plan?.hash : undefined,
    },
  })
  return { ...launch, prefix: 'fork' }
}
