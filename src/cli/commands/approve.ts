import type { ReviewFlags } from '../flags/replies.js'
import { decide } from '../reply.js'
import type { CommandResult } from '../exit.js'

export default function approve(
  runId: string,
  notes: string | undefined,
  flags: ReviewFlags,
): Promise<CommandResult> {
  return decide(runId, { decision: 'approve', notes }, flags)
}
