/** The ceiling: the most that a process with roots lets any run have. The client and the worker both apply this rule. */
import { covers, splitEntry } from '../network/hosts.js'
import { sourceBeyond, type GivenSources } from '../research/given-sources.js'
import type { SourceConfig } from '../research/sources.js'
import { oneLine } from '../text.js'
import type { Settings } from './settings.js'

type Powers = Pick<Settings, 'sandbox' | 'allowNetwork' | 'allowHosts' | 'grantedHosts' | 'mcpConfig'>

/** What a process was given. Its paths are real ones. */
export interface Limits extends Powers {
  roots: string[]
  sources: GivenSources
}

/** What an input, a signal or a step asks for. */
export interface Demand extends Powers {
  /** Files and folders, by the name of their field. */
  paths?: Record<string, string | string[] | undefined>
  sources?: Partial<SourceConfig>
}

/** What the rule needs to know of the machine. */
export interface Surroundings {
  /** Whether the path, with its links followed, is one of these real paths or lies in one. */
  isWithin(path: string, folders: string[]): boolean
  /** Whether the host is a private address or a local name, by its spelling. */
  isPrivate(host: string): boolean
  /** Hosts that the user has saved for the workspace. */
  savedHosts?: string[]
}

/** Names the value as it was given, so that a refusal tells nothing of what lies outside the roots. */
export const refusal = (field: string, value: string, flag: string): string =>
  `${field}: ${oneLine(value, 300)} is beyond what this process was given. To allow it, start the process with ${flag}.`

/** A host that is named may be private, so only a named one allows it. `allowNetwork` allows public hosts alone. */
export const mayName = (limits: Limits, host: string): boolean =>
  (limits.allowHosts ?? []).some((entry) => covers(entry, splitEntry(host)))

/** Whether an answer may open the host. Such a host never reaches a private address. */
export const mayGrant = (limits: Limits, host: string, savedHosts: string[] = []): boolean =>
  limits.allowNetwork === true ||
  mayName(limits, host) ||
  [...(limits.grantedHosts ?? []), ...savedHosts].some((entry) => covers(entry, splitEntry(host)))

type Rule = (demand: Demand, limits: Limits, around: Surroundings) => string | undefined

const hostRefusal = (field: string, host?: string) => host && refusal(field, host, `--allow-host ${host}`)

/** One rule for each thing that a process is given. */
const RULES: Rule[] = [
  ({ paths = {} }, { roots }, around) => {
    const named = Object.entries(paths).flatMap(([field, given = []]) =>
      [given].flat().map((path) => ({ field, path })),
    )
    const outside = named.find(({ path }) => !around.isWithin(path, roots))
    return outside && refusal(outside.field, outside.path, 'a --root that holds it')
  },
  ({ sandbox }, limits) =>
    sandbox === 'off' && limits.sandbox !== 'off' ? refusal('sandbox', '"off"', '--sandbox off') : undefined,
  ({ allowNetwork }, limits) =>
    allowNetwork && !limits.allowNetwork ? refusal('allowNetwork', 'true', '--allow-network') : undefined,
  ({ allowHosts }, limits, around) =>
    hostRefusal(
      'allowHosts',
      allowHosts?.find(
        (host) =>
          !mayName(limits, host) && !(limits.allowNetwork && !around.isPrivate(splitEntry(host).host)),
      ),
    ),
  ({ grantedHosts }, limits, { savedHosts }) =>
    hostRefusal(
      'grantedHosts',
      grantedHosts?.find((host) => !mayGrant(limits, host, savedHosts)),
    ),
  ({ mcpConfig }, limits, around) =>
    mcpConfig === undefined || (limits.mcpConfig && around.isWithin(mcpConfig, [limits.mcpConfig]))
      ? undefined
      : refusal('mcpConfig', mcpConfig, '--mcp-config and that file'),
  ({ sources }, limits, around) => {
    const beyond = sources && sourceBeyond(sources, limits, around)
    return beyond && refusal(beyond.field, beyond.source, beyond.flag)
  },
]

/** Why the demand is refused, or undefined if it is within the limits. */
export function whyBeyond(demand: Demand, limits: Limits, around: Surroundings): string | undefined {
  for (const rule of RULES) {
    const why = rule(demand, limits, around)
    if (why !== undefined) return why
  }
  return undefined
}
