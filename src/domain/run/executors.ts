/** Which runs may use an outside agent. The client and the worker both apply these rules. */
import { enabledExecutors, OWN_EXECUTOR } from '../agent/executor.js'
import { WaggleError } from '../errors.js'
import { oneLine } from '../text.js'
import type { Settings } from './settings.js'

export function withoutExecutors<Given extends Settings>(settings: Given): Given {
  const { executor, executorEnv, ...others } = settings
  return others as Given
}

/** For a run that executes nothing. `given` holds what was asked of this run, and no default. */
export function requireNoExecutor(given: Settings, run: 'Research' | 'Planning'): void {
  const name = enabledExecutors(given).find((each) => each !== OWN_EXECUTOR)
  if (name === undefined) return
  throw new WaggleError(
    `${run} is always done by Waggle's own agent, so ${oneLine(name, 100)} would do nothing in this run. Leave the executor out${run === 'Planning' ? ', and name it when the plan is executed' : ''}.`,
    { field: 'executor' },
  )
}
