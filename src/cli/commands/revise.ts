import type { ReviewFlags } from '../flags/replies.js'
import { decide } from '../reply.js'
import type { Report } from '../exit.js'

export default function revise(runId: string, notes: string, flags: ReviewFlags): Promise<Report> {
  return decide(runId, { decision: 'revise', notes }, flags)
}
