/** Which runs may use an outside agent. The client, the workflow and the worker all apply these rules. */
import { enabledExecutors, outsideExecutor, OWN_EXECUTOR } from '../agent/executor.js'
import { WaggleError } from '../errors.js'
import { oneLine } from '../text.js'
import type { RunKind } from './input.js'
import { withChanges, type Settings } from './settings.js'

/** What these rules need to know of a run's input. */
export interface RunTraits {
  kind: RunKind
  /** Whether it makes a plan or a diagnosis, and whether it then ends. */
  plans: boolean
  onlyPlans: boolean
  hasOutput: boolean
  isScratch: boolean
  /** Whether a brief names Waggle's own agent. Only the client reads the briefs this early. */
  hasOwnWork?: boolean
}

type Input = Partial<Record<'mode' | 'action' | 'goal' | 'from' | 'output' | 'workspace', unknown>>

export function traitsOf(kind: RunKind, { mode, action, goal, from, output, workspace }: Input): RunTraits {
  const onlyPlans = mode === 'plan' || action === 'plan'
  const plansFirst =
    kind === 'planAndExecute' || action === 'recover' || ((goal ?? from) !== undefined && !action)
  return {
    ...{ kind, onlyPlans, plans: onlyPlans || plansFirst },
    ...{ hasOutput: output !== undefined, isScratch: workspace === undefined },
  }
}

/** A project that only plans still has executors, which its planner may choose and its review shows. */
export const takesExecutor = ({ kind, onlyPlans }: RunTraits): boolean =>
  kind === 'project' || (kind !== 'research' && !onlyPlans)

export function withoutExecutors<Given extends Settings>(settings: Given): Given {
  const { executor, executorEnv, ...others } = settings
  return others as Given
}

/** Those that may work in a run, with the default first. Only a project's briefs can choose a later one. */
const executorsOfRun = (kind: RunKind, settings: Pick<Settings, 'executor'>): string[] =>
  [...new Set(enabledExecutors(settings))].slice(0, kind === 'project' ? undefined : 1)

/** The fields of a result that say who works. They name no model where Waggle has no use for one. */
export function executorFields(
  run: Pick<Settings, 'model' | 'executor'> & { kind: RunKind },
  hasCalledModel = false,
) {
  const { kind } = run
  const own: { model?: string } = run.model === undefined ? {} : { model: run.model }
  const names = executorsOfRun(kind, run)
  if (names.every((name) => name === OWN_EXECUTOR)) return own
  const [executor, ...others] = names
  const usesModel = hasCalledModel || kind === 'planAndExecute' || names.includes(OWN_EXECUTOR)
  return { ...(usesModel && own), executor, ...(others.length > 0 && { otherExecutors: others }) }
}

/** The outside agents that the run may start. */
export const outsideAgentsOf = (traits: RunTraits, settings: Settings): string[] =>
  traits.onlyPlans || !takesExecutor(traits)
    ? []
    : executorsOfRun(traits.kind, settings).filter((name) => name !== OWN_EXECUTOR)

/** Whether Waggle's own agent has nothing to do. */
export const needsNoModel = (traits: RunTraits, settings: Settings): boolean =>
  !traits.plans && !traits.hasOwnWork && takesExecutor(traits) && outsideExecutor(settings) !== undefined

/** The executor of a follow-up or a fork, whatever the default has become. A run that only planned had none. */
export const executorAfter = ({ executor }: Settings, input: Settings & Input): Settings['executor'] =>
  executor ?? input.executor ?? (input.mode === 'plan' ? undefined : OWN_EXECUTOR)

const USE_OWN = `use Waggle's own agent with --executor ${OWN_EXECUTOR}`

/** For a run that executes nothing. `given` holds what was asked of this run, and no default. */
export function requireNoExecutor(given: Settings, kind: RunKind): void {
  const name = enabledExecutors(given).find((each) => each !== OWN_EXECUTOR)
  if (name === undefined) return
  const [work, later] =
    kind === 'research' ? ['Research', ''] : ['Planning', ', and name it when the plan is executed']
  throw new WaggleError(
    `${work} is always done by Waggle's own agent, so ${oneLine(name, 100)} would do nothing in this run. Leave the executor out${later}.`,
    { field: 'executor' },
  )
}

/** Refuses what Waggle cannot promise with an outside agent. */
export function requireSuitable(traits: RunTraits, settings: Settings): void {
  const [agent] = outsideAgentsOf(traits, settings)
  if (agent === undefined) return
  const name = oneLine(agent, 100)
  const cap = (['maxCost', 'maxTokens'] as const).find((each) => settings[each] !== undefined)
  if (cap)
    throw new WaggleError(
      `The cap ${cap} (${cap === 'maxCost' ? '--max-cost' : '--max-tokens'}) of ${settings[cap] ?? ''} cannot be enforced, since ${name} calls its own model and only reports its usage. Remove the cap from the flags, a config file or the worker's config, and set a limit with that model's provider; or ${USE_OWN}.`,
      { field: cap },
    )
  if (traits.hasOutput)
    throw new WaggleError(
      `An output schema needs a tool of Waggle's, which ${name} does not have. Leave the schema out, or ${USE_OWN}.`,
      { field: 'output' },
    )
  if (traits.isScratch)
    throw new WaggleError(
      `The executor ${name} needs a real folder, and this run would get a scratch one. Give a workspace, or ${USE_OWN}.`,
      { field: 'workspace' },
    )
}

/** Once the work has begun, one outside agent can take over from another, and no more can change. */
function whyTooLate(kind: RunKind, current: Settings, after: Settings): string | undefined {
  const isOwn = outsideExecutor(current) === undefined
  if (isOwn !== (outsideExecutor(after) === undefined))
    return `The work has begun with ${isOwn ? "Waggle's own agent, and an outside one" : "an outside agent, and Waggle's own"} cannot take it over. Resume the run as it is, or cancel it and start another. The files keep what is done.`
  const kept = [OWN_EXECUTOR, ...enabledExecutors(after)]
  const dropped = executorsOfRun(kind, current)
    .slice(1)
    .find((name) => !kept.includes(name))
  return (
    dropped &&
    `The work has begun, and a brief may name ${oneLine(dropped, 200)}. Keep it among the executors.`
  )
}

/** Refuses a `resume` that would break these rules. */
export function requireResumableWith(
  traits: RunTraits,
  current: Settings & { phase?: string },
  changes: Settings,
): void {
  const after = withChanges(current, changes)
  if (!takesExecutor(traits)) requireNoExecutor(changes, traits.kind)
  const why =
    takesExecutor(traits) && current.phase === 'executing' && whyTooLate(traits.kind, current, after)
  if (why) throw new WaggleError(why, { field: 'executor' })
  requireSuitable(traits, after)
}
