/** The ceiling: the most that a process with roots lets any run have. The client and the worker both apply this rule. */
import { enabledExecutors, OWN_EXECUTOR } from '../agent/executor.js'
import { WaggleError } from '../errors.js'
import { covers, splitEntry, withHosts } from '../network/hosts.js'
import { sourceBeyond, type GivenSources } from '../research/given-sources.js'
import type { SourceConfig } from '../research/sources.js'
import { oneLine, shellWord } from '../text.js'
import type { Settings } from './settings.js'

type Powers = Pick<
  Settings,
  'sandbox' | 'allowNetwork' | 'allowHosts' | 'grantedHosts' | 'mcpConfig' | 'executor' | 'executorEnv'
>

export const modelsAmong = ({ model, planModel, subAgentModel, judgeModel }: Settings) => ({
  model,
  planModel,
  subAgentModel,
  judgeModel,
})

/** What a process was given. Its paths are real ones. */
export interface Limits extends Powers {
  roots: string[]
  sources: GivenSources
}

/** What an input, a signal or a step asks for. */
export interface Demand extends Powers, Partial<ReturnType<typeof modelsAmong>> {
  /** Files and folders, by the name of their field. */
  paths?: Record<string, string | string[] | undefined>
  sources?: Partial<SourceConfig>
}

/** What the rule needs to know of the machine. */
export interface Machine {
  /** Whether the path, with its links followed, is one of these real paths or lies in one. */
  isWithin(path: string, folders: string[]): boolean
  /** Whether the path leads to that real path. */
  isSame(path: string, real: string): boolean
  /** Why calling this model would send a key somewhere new. */
  whyNotModel(name: string): string | undefined
  /** Whether the host is a private address or a local name, by its spelling. */
  isPrivate(host: string): boolean
  /** Hosts that the user has saved for the workspace. */
  savedHosts?: string[]
}

const BEYOND = 'is beyond what this process was given'

export const holdsRefusal = (text: string): boolean => text.includes(BEYOND)

/** Names the value as it was given, so that a refusal tells nothing of what lies outside the roots. */
export const refusal = (field: string, value: string, flag: string): string =>
  `${field}: ${oneLine(value, 300)} ${BEYOND}. To allow it, start the process with ${flag}.`

/** The error for a `refusal`. */
export const forbidden = (why: string): WaggleError =>
  new WaggleError(why, { code: 'forbidden', field: why.split(':', 1)[0] })

const isCovered = (host: string, entries: string[] = []): boolean =>
  entries.some((entry) => covers(entry, splitEntry(host)))

/** Whether an answer may open the host. Such a host never reaches a private address. */
export const mayGrant = (limits: Limits, host: string, savedHosts?: string[]): boolean =>
  limits.allowNetwork === true ||
  [limits.allowHosts, limits.grantedHosts, savedHosts].some((entries) => isCovered(host, entries))

/** A named host may be private. So one that only a wildcard or `allowNetwork` covers counts as granted. */
export function hostsWithin(asked: Powers, limits: Limits, savedHosts: string[]): Powers {
  const exact = limits.allowHosts?.filter((entry) => !entry.startsWith('*'))
  const named = asked.allowHosts?.filter((host) => isCovered(host, exact))
  const others = asked.allowHosts?.filter((host) => !isCovered(host, exact))
  const granted = withHosts(asked.grantedHosts, others)?.filter((host) => mayGrant(limits, host, savedHosts))
  return { allowHosts: named, grantedHosts: granted }
}

export const hostsBeyondNotice = (hosts: string[]): string =>
  `Blocked ${hosts.join(', ')}, which no answer can allow, since the process that serves this run was not given ${hosts.length > 1 ? 'them' : 'it'}. Start that process with ${hosts.map((host) => `--allow-host ${shellWord(host)}`).join(' ')}.`

type Rule = (demand: Demand, limits: Limits, machine: Machine) => string | undefined

const hostRefusal = (field: string, host?: string) => host && refusal(field, host, `--allow-host ${host}`)

/** One rule for each thing that a process is given. */
const RULES: Rule[] = [
  ({ paths = {} }, { roots }, machine) => {
    const named = Object.entries(paths).flatMap(([field, given = []]) =>
      [given].flat().map((path) => ({ field, path })),
    )
    const outside = named.find(({ path }) => !machine.isWithin(path, roots))
    return outside && refusal(outside.field, outside.path, 'a --root that holds it')
  },
  ({ sandbox }, limits) =>
    sandbox === 'off' && limits.sandbox !== 'off' ? refusal('sandbox', '"off"', '--sandbox off') : undefined,
  ({ allowNetwork }, limits) =>
    allowNetwork && !limits.allowNetwork ? refusal('allowNetwork', 'true', '--allow-network') : undefined,
  ({ allowHosts }, limits, machine) =>
    hostRefusal(
      'allowHosts',
      allowHosts?.find(
        (host) =>
          !isCovered(host, limits.allowHosts) &&
          !(limits.allowNetwork && !machine.isPrivate(splitEntry(host).host)),
      ),
    ),
  ({ grantedHosts }, limits, { savedHosts }) =>
    hostRefusal(
      'grantedHosts',
      grantedHosts?.find((host) => !mayGrant(limits, host, savedHosts)),
    ),
  ({ mcpConfig }, limits, machine) =>
    mcpConfig === undefined || (limits.mcpConfig && machine.isSame(mcpConfig, limits.mcpConfig))
      ? undefined
      : refusal('mcpConfig', mcpConfig, '--mcp-config and that file'),
  (demand, limits) => {
    const given = [OWN_EXECUTOR, ...enabledExecutors(limits)]
    const name = enabledExecutors(demand).find((each) => !given.includes(each))
    return name && refusal('executor', name, `--executor ${shellWord(oneLine(name, 300))}`)
  },
  ({ executorEnv }, limits) => {
    const name = executorEnv?.find((each) => !limits.executorEnv?.includes(each))
    return name && refusal('executorEnv', name, `--executor-env ${name}`)
  },
  ({ sources }, limits, machine) => {
    const beyond = sources && sourceBeyond(sources, limits, machine)
    return beyond && refusal(beyond.field, beyond.source, beyond.flag)
  },
  (demand, _, machine) => {
    for (const [field, name] of Object.entries(modelsAmong(demand))) {
      const why = name && machine.whyNotModel(name)
      if (why) return refusal(field, `${name} (${why})`, 'that model as its own')
    }
    return undefined
  },
]

/** Why the demand is refused, or undefined if it is within the limits. */
export function whyBeyond(demand: Demand, limits: Limits, machine: Machine): string | undefined {
  for (const rule of RULES) {
    const why = rule(demand, limits, machine)
    if (why !== undefined) return why
  }
  return undefined
}
