// Sees a run to its end as a person would at a command line: answers, reviews, and resumes after each kill.
import type { RunResult } from '../../src/client/index.js'
import { ANSWER, type Run } from './scenario.js'
import type { Trial } from './trial.js'

export type Result = RunResult

export const MAX_PROCESSES = 60
export const REVISION = 'Go further'

/** Decides on a run's questions and plans, and complains of one that is shown again though a reply was accepted. */
export function newPerson(trial: Trial, { revisions = 0 }: Run) {
  const settled = new Set<string>()
  const plans = new Set<string>()
  let matter = ''
  return {
    wasAccepted: () => void settled.add(matter),
    replyTo({ questions, planHash = '' }: Result) {
      const questionId = questions?.[0]?.id
      matter = questionId ?? planHash
      if (settled.has(matter)) trial.complain('lost', `the person's reply to ${matter}`)
      if (questionId) return { questionId }
      return { planHash, decision: plans.add(planHash).size > revisions ? 'approve' : 'revise' }
    },
  }
}

export const briefly = ({ status, open, error, interrupted }: Result): string =>
  JSON.stringify({ status, open, error, interrupted })

export const hasEnded = ({ status, open }: Result, { ends }: Run): boolean =>
  open === false && status === (ends ?? 'complete')

/** Gives the run's result, or nothing after a kill that is to be followed by a cancel. */
export async function byCommands(
  trial: Trial,
  run: Run & { start: string[] },
  id: string,
): Promise<Result | undefined> {
  const { account } = trial
  const person = newPerson(trial, run)
  const start = [...run.start, '--id', id]
  const wasStopped = account.stopped
  let hasStarted = false
  for (let args = start; account.stored.length < MAX_PROCESSES;) {
    const { stdout, stderr, didWork, wasKilled, wasStruck } = await trial.waggle(args)
    if (account.stopped !== wasStopped) return undefined
    hasStarted ||= didWork
    if (/^(Answered \w+|Plan \w+ is (approved|sent back for revision))\.$/m.test(stderr)) person.wasAccepted()
    const result: Result | undefined = wasKilled ? undefined : JSON.parse(stdout)
    if (result && hasEnded(result, run)) return result

    if (result?.status === 'needs_input') {
      const { questionId, planHash, decision } = person.replyTo(result)
      if (questionId) args = ['answer', id, ANSWER, '--question', questionId, '--resume']
      else
        args = [decision!, id, ...(decision === 'revise' ? [REVISION] : []), '--plan', planHash!, '--resume']
    } else if (!result || wasStruck || result.interrupted?.reason === 'repeated_failure') {
      if (result) account.gaveUp++
      args = ['resume', id]
    } else if (!hasStarted && stdout.includes('There is no run')) args = start
    else throw new Error(`waggle ${args.join(' ')} gave ${briefly(result)}`)
  }
  throw new Error(`The run ${id} did not end.`)
}
