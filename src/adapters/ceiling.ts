/** A process's ceiling on this machine: it follows links, reads the user's config, and asks the domain's rule. */
import { existsSync, statSync } from 'node:fs'
import { isIP } from 'node:net'
import { isAbsolute, join, resolve, sep } from 'node:path'
import { WaggleError } from '../domain/errors.js'
import { isLoopback } from '../domain/network/hosts.js'
import type { GivenSources } from '../domain/research/given-sources.js'
import { forbidden, whyBeyond, type Demand, type Limits, type Machine } from '../domain/run/ceiling.js'
import type { Settings } from '../domain/run/settings.js'
import { isInternalName, isPublic, withoutBrackets } from './addresses.js'
import { resolveSettings } from './config/index.js'
import { linksIn, realPathOf, realPathsOf } from './fs/follow-links.js'
import { isWithin, waggleHome } from './fs/paths.js'
import { savedHosts } from './hosts/saved.js'
import { readMcpConfig, type McpServer } from './mcp/config.js'
import { whyNotUnderCeiling } from './models/untrusted-name.js'
import type { Env } from './secrets.js'

/** Research reads and writes in these, outside any sandbox. */
const RESEARCH_FOLDERS = ['state', 'state/sources', 'output', 'output/data']

function isPrivate(host: string): boolean {
  const bare = withoutBrackets(host)
  return isIP(bare) ? !isPublic(bare) : isLoopback(host) || isInternalName(host)
}

function requireRoot(root: string): void {
  if (!existsSync(root) || !statSync(root).isDirectory())
    throw new WaggleError(`The root ${resolve(root)} is not a folder. Create it, or name one that exists.`)
}

async function givenSources(allowSources: string[], env: Env): Promise<GivenSources> {
  const { classifySource, configuredSearches } = await import('./research/sources/config.js')
  const named = allowSources.map((source) => classifySource(source, process.cwd()))
  const real = (source: string) => (isAbsolute(source) ? realPathOf(source) : source)
  const all = (kind: 'paths' | 'urls' | 'apis' | 'databases') =>
    named.flatMap((each) => each[kind] ?? []).map(real)
  const engines = configuredSearches(env)
  return { paths: all('paths'), urls: all('urls'), apis: all('apis'), databases: all('databases'), engines }
}

interface CeilingSetup {
  roots: string[]
  allowSources?: string[]
  settings: Settings
  /** The models of the config's own sub-agents. */
  agentModels?: string[]
  env: Env
  /** Set for a cluster's client, whose paths and keys are those of other machines. */
  isRemote?: boolean
}

interface Given {
  limits: Limits
  settings: Settings
  /** Undefined if the file could not be read at the start. */
  mcpServers?: McpServer[]
}

export class Ceiling {
  /** Real paths. */
  readonly roots: [string, ...string[]]
  private readonly home: string
  private reading?: Promise<Given>

  constructor(private readonly setup: CeilingSetup) {
    if (!setup.isRemote) setup.roots.forEach(requireRoot)
    this.roots = setup.roots.map((root) => realPathOf(resolve(root))) as typeof this.roots
    this.home = realPathOf(waggleHome(setup.env))
  }

  async limits(): Promise<Limits> {
    return (await this.given()).limits
  }

  /** The process's own settings over those of the user's file, as they were at the start. */
  async settings(): Promise<Settings> {
    return (await this.given()).settings
  }

  /** As the file named them at the start. It may lie under a root, where an agent could add a program to it. */
  async mcpServers(): Promise<McpServer[]> {
    const given = await this.given()
    const file = given.settings.mcpConfig
    return (given.mcpServers ??= file === undefined ? [] : await readMcpConfig(file, this.setup.env))
  }

  /** Whether a run may work in the folder: it is under a root, or a scratch folder. */
  admits(folder: string): boolean {
    // Another host's WAGGLE_HOME is not known here.
    const isRemoteScratch = this.setup.isRemote === true && /\/scratch\/[\da-f-]{36}$/.test(folder)
    return isRemoteScratch || this.isUnder(folder, this.roots)
  }

  /** The folder of a project or of research that names none. */
  get defaultFolder(): string {
    return this.admits('.') ? '.' : this.roots[0]
  }

  /** Tells whether research may read a file, with no wait for each. */
  async fileRule(): Promise<(path: string) => boolean> {
    const { limits, settings } = await this.given()
    const machine = this.machineFor(settings)
    return (path) => whyBeyond({ sources: { paths: [path] } }, limits, machine) === undefined
  }

  /** Why the demand is refused, or undefined if it is within the ceiling. */
  async whyNot(demand: Demand): Promise<string | undefined> {
    const { limits, settings } = await this.given()
    const { workspace = [], out = [], ...others } = demand.paths ?? {}
    const [folders, outs] = [[workspace].flat(), [out].flat()]
    const inner = outs.flatMap((dir) => RESEARCH_FOLDERS.map((name) => join(dir, name)))
    const paths = {
      workspace: folders.filter((folder) => !this.admits(folder)),
      out: [...outs, ...inner, ...inner.flatMap(linksIn)],
      ...others,
    }
    const saved = demand.grantedHosts?.length ? await this.savedHosts(folders[0]) : []
    return whyBeyond({ ...demand, paths }, limits, { ...this.machineFor(settings), savedHosts: saved })
  }

  async require(demand: Demand): Promise<void> {
    const why = await this.whyNot(demand)
    if (why !== undefined) throw forbidden(why)
  }

  /** The hosts that the user has allowed "always" in a workspace. */
  async savedHosts(folder: string | undefined): Promise<string[]> {
    return (folder !== undefined && (await savedHosts(realPathOf(folder), this.setup.env))) || []
  }

  private machineFor(own: Settings): Machine {
    const { env, isRemote, agentModels = [] } = this.setup
    return {
      isWithin: (path, folders) => this.isUnder(path, folders),
      isSame: (path, real) => realPathsOf(path).every((each) => each === real),
      isPrivate,
      whyNotModel: (name) =>
        isRemote || agentModels.includes(name) ? undefined : whyNotUnderCeiling(name, own, env),
    }
  }

  /** WAGGLE_HOME holds the token, the config and every run's data, so a root around it opens only its scratch folders. */
  private isUnder(path: string, folders: string[]): boolean {
    const opens = (folder: string, real: string) =>
      isWithin(real, folder) &&
      (!isWithin(real, this.home) || (folder !== this.home && isWithin(folder, this.home)))
    return realPathsOf(path).every(
      (real) => real.startsWith(join(this.home, 'scratch', sep)) || folders.some((each) => opens(each, real)),
    )
  }

  /** Read once, so that a later change to a file does not raise the ceiling. */
  private given(): Promise<Given> {
    return (this.reading ??= this.read().catch((error: unknown) => {
      this.reading = undefined
      throw error
    }))
  }

  private async read(): Promise<Given> {
    const { allowSources = [], env } = this.setup
    const { settings } = await resolveSettings(this.setup.settings, undefined, env)
    const { sandbox, allowNetwork, allowHosts, grantedHosts, mcpConfig, executor, executorEnv } = settings
    const limits = {
      ...{ roots: this.roots, sandbox, allowNetwork, allowHosts, grantedHosts, executor, executorEnv },
      mcpConfig: mcpConfig && realPathOf(resolve(mcpConfig)),
      sources: await givenSources(allowSources, env),
    }
    // The run that needs a broken file reports it.
    const mcpServers = mcpConfig ? await readMcpConfig(mcpConfig, env).catch(() => undefined) : []
    return { limits, settings, mcpServers }
  }
}
