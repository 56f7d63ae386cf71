/** Reads a run's steps from its agents' transcripts. */
import { runData, type RunData } from '../../adapters/store/run-data.js'
import type { Store } from '../../adapters/store/store.js'
import { readChain } from '../../adapters/store/transcripts.js'
import { summarize } from '../../adapters/tools/index.js'
import { callsOf, textOf } from '../../domain/agent/messages.js'
import { resultInInbox } from '../../domain/agent/transcript.js'
import type { Usage } from '../../domain/run/usage.js'
import type { RunView } from './view.js'

export interface ToolCallRecord {
  /** The path of the agent that made the call. */
  agent: string
  name: string
  summary: string
  input: Record<string, unknown>
  /** Absent while the call has no result. */
  output?: string
  isError?: boolean
}

/** One model call, with the tool calls that it made. */
export interface StepRecord {
  agent: string
  at: string
  model: string
  text: string
  usage: Usage
  calls: ToolCallRecord[]
}

async function stepsOf(
  data: RunData,
  agent: string,
  head: string | undefined,
  end: RunView['thread'],
): Promise<StepRecord[]> {
  const turns = (await readChain(data, head)).flatMap((link) =>
    link.node.kind === 'turn' ? [{ ...link.node, head: link.head }] : [],
  )
  const steps: StepRecord[] = []
  for (const [number, { head: turn, at, model, reply, usage }] of turns.entries()) {
    const inbox = turns[number + 1]?.inbox ?? (end?.head === turn ? end.inbox : [])
    const calls = callsOf(reply.parts).map(async (call, index) => {
      const result = resultInInbox(inbox, index) ?? (await data.result(turn, index).read())
      return {
        agent,
        name: call.name,
        summary: summarize(call),
        input: call.input,
        output: result?.text,
        isError: result?.isError,
      }
    })
    steps.push({ agent, at, model, text: textOf(reply.parts), usage, calls: await Promise.all(calls) })
  }
  return steps
}

/** The steps of all of a run's agents, oldest first. */
export async function readSteps(store: Store, { uid, thread }: RunView): Promise<StepRecord[]> {
  if (uid === undefined) return []
  const data = runData(store, uid)
  const steps = await Promise.all(
    (await data.agents()).map(({ path, head }) => stepsOf(data, path, head, thread)),
  )
  return steps.flat().sort((a, b) => a.at.localeCompare(b.at))
}
