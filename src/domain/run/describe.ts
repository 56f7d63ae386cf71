/** The words that every front end uses for a run's state. */
import { count, oneLine } from '../text.js'
import type { Caps } from './budget.js'
import type { RunKind } from './input.js'
import type { Memo } from './memo.js'
import { hostsAskedIn, isApproval } from './questions.js'
import type { Usage } from './usage.js'

export type RunStatus = Pick<Memo, 'status' | 'interrupted' | 'verified' | 'questions'>

/** The status, with what the run waits for or why it stopped. */
export function statusText({ status, interrupted, questions, verified }: RunStatus): string {
  if (status === 'complete' && verified !== undefined) return verified ? 'complete, verified' : 'check fails'
  if (status === 'needs_input') {
    if (!questions?.length) return 'needs review'
    return questions.every((open) => isApproval(open) || hostsAskedIn(open))
      ? 'needs approval'
      : 'needs an answer'
  }
  if (status !== 'interrupted' || !interrupted) return status
  const { reason } = interrupted
  if (reason === 'not_landed') return 'not landed'
  return ['paused', 'cancelled', 'rejected'].includes(reason) ? reason : `interrupted: ${reason}`
}

/** An outside agent may leave out any figure, so a zero or a missing cost says nothing. */
function reportedText({ modelCalls, inputTokens, outputTokens, cost }: Usage): string {
  const tokens = inputTokens + outputTokens
  const figures = [tokens > 0 && count(tokens, 'token'), cost && dollars(cost)].filter(Boolean).join(' and ')
  if (modelCalls > 0)
    return `${figures || 'no figures'}, from ${count(modelCalls, 'model call')} of Waggle's and whatever the executor reported`
  return figures ? `${figures}, as reported by the executor` : 'usage not reported'
}

export function spendText(usage: Usage): string {
  if (usage.reported) return reportedText(usage)
  const { inputTokens, outputTokens, cost } = usage
  const tokens = `${count(inputTokens, 'token')} in, ${outputTokens.toLocaleString('en-US')} out`
  return cost === 0 ? tokens : `${tokens}, ${cost === null ? 'cost unknown' : dollars(cost)}`
}

export const usageText = (usage: Usage): string =>
  usage.reported ? reportedText(usage) : `${count(usage.modelCalls, 'model call')}, ${spendText(usage)}`

interface WhoWorks {
  model?: string
  executor?: string
  otherExecutors?: string[]
}

/** Undefined where Waggle's own agent does all the work. */
export function executorText({ executor, otherExecutors = [] }: WhoWorks): string | undefined {
  if (executor === undefined) return undefined
  const others = otherExecutors.map((name) => oneLine(name, 200)).join(' or ')
  return oneLine(executor, 200) + (others && `, unless a brief names ${others}`)
}

/** By label. Beside an executor, a bare "Model" would be read as that agent's. */
export const whoWorks = (run: WhoWorks): Record<string, string | undefined> => ({
  Executor: executorText(run),
  [run.executor === undefined ? 'Model' : "Waggle's model"]: run.model,
})

export function runUsageText(run: WhoWorks & Pick<Memo, 'research'> & { usage: Usage }): string {
  if (run.research?.extractive) return 'no model'
  const isUnknown = run.executor !== undefined && run.usage.modelCalls === 0
  return isUnknown ? reportedText(run.usage) : usageText(run.usage)
}

/** What a person reviews in a run of this kind. */
export const planNoun = (kind: RunKind): string => (kind === 'research' ? 'Scope' : 'Plan')

/** Whether an approval includes the user's edits of the plan's file. */
export const takesEdits = (kind: RunKind): boolean => kind === 'planAndExecute'

export function dollars(amount: number): string {
  if (amount > 0 && amount < 0.0001) return 'under $0.0001'
  return `$${amount.toFixed(amount < 0.1 ? 4 : 2)}`
}

export const describeCaps = ({ maxCost, maxTokens }: Caps): string =>
  [maxCost && dollars(maxCost), maxTokens && count(maxTokens, 'token')].filter(Boolean).join(' or ')

/** For a person, in this machine's time zone. */
export const describeWake = (wakeAt: string): string =>
  `The run tries again by itself at ${new Date(wakeAt).toLocaleString('sv-SE')}.`
