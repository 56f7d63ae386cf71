import { Console } from 'node:console'
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { configOf, openHive, type Hive, type HiveConfig } from '../client/index.js'
import { messageOf, WaggleError } from '../domain/errors.js'
import { ceilingConfig } from './flags/ceiling.js'
import type { HiveFlags } from './flags/common.js'
import type { ServiceFlags } from './flags/serve.js'
import { say } from './terminal/screen.js'

export async function loadAgent(path: string): Promise<HiveConfig> {
  if (!existsSync(path))
    throw new WaggleError(`There is no agent module ${path}. Give --agent the path of a JavaScript file.`)
  // Send the module's console output to stderr, since stdout is for the command's result.
  globalThis.console = new Console(process.stderr)
  const { default: exported } = (await import(pathToFileURL(path).href).catch((error: unknown) => {
    throw new WaggleError(`The agent module ${path} does not load (${messageOf(error)}). Try it with node.`)
  })) as { default?: unknown }
  if (typeof exported !== 'object' || exported === null)
    throw new WaggleError(`${path} exports no agent. Add \`export default new Hive({ … })\`, or its config.`)
  return configOf(exported)
}

/** `given` wins over the `--agent` module's config, and that over `defaults`. */
export async function hiveFor(
  { agent, taskQueue, host }: HiveFlags = {},
  given: HiveConfig = {},
  defaults: HiveConfig = {},
): Promise<Hive> {
  const loaded = agent === undefined ? {} : await loadAgent(resolve(agent))
  return openHive(
    { ...defaults, ...loaded, ...given, taskQueue: taskQueue ?? loaded.taskQueue, host: host ?? loaded.host },
    say,
  )
}

/** The Hive of `serve` and `mcp`, which always has a ceiling. */
export const serviceHiveFor = ({ model, ...flags }: ServiceFlags, more: HiveConfig = {}): Promise<Hive> =>
  hiveFor(
    flags,
    { ...ceilingConfig(flags), ...(model && { model, llm: undefined }), ...more },
    { roots: [process.cwd()] },
  )

export const envOf = (hive: Hive) => configOf(hive).env ?? process.env
