import type { ReviewFlags } from '../flags/replies.js'
import { decide } from '../reply.js'
import type { Report } from '../exit.js'

export default function reject(runId: string, flags: ReviewFlags): Promise<Report> {
  return decide(runId, { decision: 'reject' }, flags)
}
