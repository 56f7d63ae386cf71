/** A parked or paused run, with the settings that get it past its cause. */
import { OWN_EXECUTOR } from '../../domain/agent/executor.js'
import type { StopReason } from '../../domain/errors.js'
import type { Cause } from '../../domain/run/memo.js'
import { describeWake } from '../../domain/run/describe.js'
import { post, runPath } from '../lib/api.js'
import { useDraft } from '../lib/use-draft.js'
import type { Replier, WaitingRun } from './item.js'

export const RESUMED = 'Resumed.'

const LIMITS = [
  { flag: '--max-cost', name: 'maxCost', label: 'New cap, in US dollars', step: 'any' },
  { flag: '--max-tokens', name: 'maxTokens', label: 'New cap, in tokens', step: '1' },
  { flag: '--max-turns', name: 'maxTurns', label: 'New limit of model calls', step: '1' },
]

/** The causes that another model may get past. */
const OF_THE_MODEL: StopReason[] = [
  ...(['unpriced', 'auth', 'quota', 'rate_limit', 'unknown_model', 'bad_request', 'filtered'] as const),
  ...(['provider_unavailable', 'context_overflow', 'no_reply', 'bad_output', 'repeated_failure'] as const),
]

/** The limits that the cause says to raise, each with the value that it suggests. */
function limitsIn({ resumeWith = '' }: Cause) {
  const words = resumeWith.split(' ')
  return LIMITS.filter(({ flag }) => words.includes(flag)).map((limit) => ({
    ...limit,
    suggested: words[words.indexOf(limit.flag) + 1] ?? '',
  }))
}

export function Parked({ run, cause, replier }: { run: WaitingRun; cause: Cause; replier: Replier }) {
  const key = `resume/${run.runId}/${cause.resumeWith ?? cause.reason}`
  const [typed, setTyped] = useDraft<Partial<Record<string, string>>>(key, {})
  const limits = limitsIn(cause)
  const { executor, otherExecutors = [] } = run
  const isOutside = run.phase === 'executing' && executor !== undefined && executor !== OWN_EXECUTOR
  const isOfAgent = OF_THE_MODEL.includes(cause.reason) || cause.reason === 'executor'
  const field = (name: string, initial = '') => ({
    value: typed[name] ?? initial,
    onInput: (event: { currentTarget: HTMLInputElement }) =>
      setTyped({ ...typed, [name]: event.currentTarget.value }),
  })
  function resume(event: Event): void {
    event.preventDefault()
    const raised = limits.map(({ name, suggested }) => [name, Number(typed[name] ?? suggested)] as const)
    const another = typed.executor?.trim()
    const settings = {
      ...Object.fromEntries(raised),
      model: typed.model?.trim() || undefined,
      executor: another ? [another, ...otherExecutors] : undefined,
    }
    replier.send(async () => {
      await post(runPath(run.runId, '/resume'), settings)
      setTyped(undefined)
      return { verdict: RESUMED }
    })
  }
  return (
    <form class="stack parked" onSubmit={resume}>
      <p>
        {cause.message} {run.wakeAt && describeWake(run.wakeAt)}
      </p>
      {cause.resumeWith && limits.length === 0 && (
        <p class="muted">
          The setting that gets past this is given at a terminal: <code>{run.next}</code>
        </p>
      )}
      <div class="row">
        {limits.map(({ name, label, step, suggested }) => (
          <label class="stack tight" key={name}>
            {label}
            <input type="number" required min="0" step={step} {...field(name, suggested)} />
          </label>
        ))}
        {isOutside && isOfAgent && (
          <label class="stack tight">
            Another executor (optional)
            <input placeholder={executor} autocapitalize="off" spellcheck={false} {...field('executor')} />
          </label>
        )}
        {OF_THE_MODEL.includes(cause.reason) && (!isOutside || otherExecutors.includes(OWN_EXECUTOR)) && (
          <label class="stack tight">
            Another model (optional)
            <input placeholder={run.model} autocapitalize="off" spellcheck={false} {...field('model')} />
          </label>
        )}
        <button class="primary" disabled={replier.isBusy}>
          {run.wakeAt ? 'Try now' : 'Resume'}
        </button>
      </div>
    </form>
  )
}
