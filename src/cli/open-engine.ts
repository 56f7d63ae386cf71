import { Console } from 'node:console'
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { HiveConfig } from '../worker/config.js'
import { Engine } from '../client/engine.js'
import { configOf } from '../client/hive.js'
import { messageOf, WaggleError } from '../domain/errors.js'
import type { EngineFlags } from './flags/common.js'
import { say } from './terminal/screen.js'

export async function loadAgent(path: string): Promise<HiveConfig> {
  if (!existsSync(path))
    throw new WaggleError(`There is no agent module ${path}. Give --agent the path of a JavaScript file.`)
  // Whatever the module and its tools log must stay out of the result.
  globalThis.console = new Console(process.stderr)
  const { default: exported } = (await import(pathToFileURL(path).href).catch((error: unknown) => {
    throw new WaggleError(`The agent module ${path} does not load (${messageOf(error)}). Try it with node.`)
  })) as { default?: unknown }
  if (typeof exported !== 'object' || exported === null)
    throw new WaggleError(`${path} exports no agent. Add \`export default new Hive({ … })\`, or its config.`)
  return configOf(exported)
}

export async function openEngine({ agent, taskQueue, host }: EngineFlags = {}): Promise<Engine> {
  const loaded = agent === undefined ? {} : await loadAgent(resolve(agent))
  const config = { ...loaded, taskQueue: taskQueue ?? loaded.taskQueue, host: host ?? loaded.host }
  return new Engine({ env: config.env ?? process.env, config, say })
}
