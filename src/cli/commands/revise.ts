import type { ReviewFlags } from '../flags/replies.js'
import { decide } from '../reply.js'
import type { CommandResult } from '../exit.js'

export default function revise(runId: string, notes: string, flags: ReviewFlags): Promise<CommandResult> {
  return decide(runId, { decision: 'revise', notes }, flags)
}
