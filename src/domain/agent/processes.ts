/** What is kept of a background process, and what its agent is told about it. */
import { z } from 'zod'
import type { Facts, Told } from './facts.js'

const STOP_CAUSES = {
  asked: 'was stopped, as you asked',
  agent: 'was stopped when your work ended',
  checks: 'was stopped before the checks, which must pass without it',
  worker: 'was killed when Waggle stopped or restarted',
}
export type StopCause = keyof typeof STOP_CAUSES

export const processRecordSchema = z.object({
  id: z.int(),
  /** On one line, and redacted. */
  command: z.string(),
  /** The run that started it. */
  uid: z.string(),
  /** The worker that started it. `host` is set on a shared queue. */
  worker: z.object({ pid: z.int(), host: z.string().optional() }),
  /** Neither is set while it runs. */
  exitCode: z.int().optional(),
  stopped: z.enum(['asked', 'agent', 'checks', 'worker']).optional(),
  lastOutput: z.string().optional(),
  /** A call's result has told the agent of its end. */
  isReported: z.boolean().optional(),
})
export type ProcessRecord = z.infer<typeof processRecordSchema>

/** Older ends are of no use, and would be told again after each compaction. */
const MAX_ENDS_TOLD = 10

export const hasEnded = ({ exitCode, stopped }: ProcessRecord): boolean => (exitCode ?? stopped) !== undefined

export function describeProcess({ id, command, exitCode, stopped, lastOutput }: ProcessRecord): string {
  const name = `Background process ${id} (${command})`
  if (stopped) return `${name} ${STOP_CAUSES[stopped]}, and is no longer running.`
  if (exitCode === undefined) return `${name} is still running.`
  return `${name} exited with code ${exitCode}.${lastOutput ? ` Its last output: ${JSON.stringify(lastOutput)}` : ''}`
}

/** The facts that no call of the run `uid` has shown, and updates to those that were told. */
export function processFacts(records: ProcessRecord[], uid: string, told: Told): Facts {
  const nameOf = ({ id }: ProcessRecord) => `process ${id}`
  const news = new Set([
    ...records.filter((each) => hasEnded(each) && !each.isReported).slice(-MAX_ENDS_TOLD),
    ...records.filter((each) => nameOf(each) in told || (!hasEnded(each) && each.uid !== uid)),
  ])
  return Object.fromEntries([...news].map((each) => [nameOf(each), describeProcess(each)]))
}
