import { runData } from '../../adapters/store/run-data.js'
import { callsOf } from '../../domain/agent/messages.js'
import { WaggleError } from '../../domain/errors.js'
import type { ClientContext } from '../context.js'
import { diffCall } from '../rewind/call-diff.js'
import { readRun } from '../runs/view.js'

export interface WholeCall {
  input: Record<string, unknown>
  /** Absent while the call has no result, and where the workflow gave it one. Its step has that whole. */
  output?: string
  /** The names of the images in the result. */
  images: string[]
  patch: string
}

export async function readCall(context: ClientContext, runId: string, callId: string): Promise<WholeCall> {
  const { uid } = await context.connected((server) => readRun(server, runId))
  // The id becomes part of a path.
  const [, head, index] = /^(\w{1,64})\.(\d{1,4})$/.exec(callId) ?? []
  const data = uid === undefined ? undefined : runData(context.store, uid)
  const node = head === undefined ? undefined : await data?.node(head).read()
  const call = node?.kind === 'turn' && callsOf(node.reply.parts)[Number(index)]
  if (!call || !head)
    throw new WaggleError(`Run ${runId} has no such call. Give the \`callId\` of one of its events.`, {
      code: 'not_found',
    })
  const result = await data?.result(head, Number(index)).read()
  return {
    input: call.input,
    output: result?.text,
    images: result?.images?.map(({ name }) => name) ?? [],
    patch: await diffCall(context, runId, callId),
  }
}
