/** A process's ceiling on this machine: it follows links, reads the user's config, and asks the domain's rule. */
import { readlinkSync, realpathSync, statSync } from 'node:fs'
import { isIP } from 'node:net'
import { basename, dirname, isAbsolute, join, resolve, sep } from 'node:path'
import { WaggleError } from '../domain/errors.js'
import { isLoopback } from '../domain/network/hosts.js'
import type { GivenSources } from '../domain/research/given-sources.js'
import { whyBeyond, type Demand, type Limits } from '../domain/run/ceiling.js'
import type { Settings } from '../domain/run/settings.js'
import { isInternalName, isPublic, withoutBrackets } from './addresses.js'
import { waggleHome } from './fs/paths.js'
import type { Env } from './secrets.js'

const MAX_LINKS = 40

function attempt<Result>(work: () => Result): Result | undefined {
  try {
    return work()
  } catch {
    return undefined
  }
}

/** The real path, or the one that it would have once made. A link to something missing is followed too. */
function realPathOf(path: string, links = 0): string {
  const real = attempt(() => realpathSync.native(path))
  if (real !== undefined || dirname(path) === path) return real ?? path
  const parent = realPathOf(dirname(path), links)
  const here = join(parent, basename(path))
  const target = links < MAX_LINKS ? attempt(() => readlinkSync(here)) : undefined
  return target === undefined
    ? here
    : realPathOf(isAbsolute(target) ? target : parent + sep + target, links + 1)
}

const holds = (folder: string, path: string): boolean => path === folder || path.startsWith(join(folder, sep))

function isPrivate(host: string): boolean {
  const bare = withoutBrackets(host)
  return isIP(bare) ? !isPublic(bare) : isLoopback(host) || isInternalName(host)
}

function requireRoot(root: string): void {
  if (!attempt(() => statSync(root).isDirectory()))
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

export interface CeilingSetup {
  roots: string[]
  allowSources?: string[]
  settings: Settings
  env: Env
  /** Set for a cluster's client, whose paths are those of other machines. */
  isRemote?: boolean
}

export class Ceiling {
  /** Real paths. */
  readonly roots: string[]
  private readonly home: string
  private read?: Promise<Limits>

  constructor(private readonly setup: CeilingSetup) {
    if (!setup.isRemote) setup.roots.forEach(requireRoot)
    this.roots = setup.roots.map((root) => realPathOf(resolve(root)))
    this.home = realPathOf(waggleHome(setup.env))
  }

  /** Read once, so that a later change to the user's config does not raise them. */
  limits(): Promise<Limits> {
    return (this.read ??= this.readLimits().catch((error: unknown) => {
      this.read = undefined
      throw error
    }))
  }

  /** Whether a run may work in the folder: it is under a root, or a scratch folder. */
  admits(folder: string): boolean {
    return this.isScratch(folder) || this.isWithin(folder, this.roots)
  }

  async whyNot(demand: Demand): Promise<string | undefined> {
    const { workspace, ...paths } = demand.paths ?? {}
    const folders = [workspace ?? []].flat()
    const [folder] = folders
    const { savedHosts } = await import('./hosts/saved.js')
    const hasSaved = demand.grantedHosts?.length && folder !== undefined && this.admits(folder)
    return whyBeyond(
      { ...demand, paths: { workspace: folders.filter((each) => !this.isScratch(each)), ...paths } },
      await this.limits(),
      {
        isWithin: (path, within) => this.isWithin(path, within),
        isPrivate,
        savedHosts: hasSaved ? await savedHosts(realPathOf(folder), this.setup.env) : [],
      },
    )
  }

  async require(demand: Demand): Promise<void> {
    const why = await this.whyNot(demand)
    if (why !== undefined) throw new WaggleError(why, { code: 'forbidden' })
  }

  private isScratch(folder: string): boolean {
    // Another host's WAGGLE_HOME is not known here.
    if (this.setup.isRemote) return /\/scratch\/[\da-f-]{36}$/.test(folder)
    return this.readingsOf(folder).every((real) => real.startsWith(join(this.home, 'scratch', sep)))
  }

  /** The system follows a link before a `..` that comes after it, and Node's `resolve` does not. */
  private readingsOf(path: string): string[] {
    const readings = new Set([isAbsolute(path) ? path : process.cwd() + sep + path, resolve(path)])
    return [...readings].map((each) => realPathOf(each))
  }

  /** WAGGLE_HOME holds the token, the config and every run's data, so a root that holds it does not open it. */
  private isWithin(path: string, folders: string[]): boolean {
    return this.readingsOf(path).every((real) =>
      folders.some((folder) => holds(folder, real) && (!holds(this.home, real) || holds(this.home, folder))),
    )
  }

  private async readLimits(): Promise<Limits> {
    const { allowSources = [], env } = this.setup
    const { resolveSettings } = await import('./config/index.js')
    const { settings } = await resolveSettings(this.setup.settings, undefined, env)
    const { sandbox, allowNetwork, allowHosts, grantedHosts, mcpConfig } = settings
    return {
      ...{ roots: this.roots, sandbox, allowNetwork, allowHosts, grantedHosts },
      mcpConfig: mcpConfig && realPathOf(resolve(mcpConfig)),
      sources: await givenSources(allowSources, env),
    }
  }
}
