/** Finds out how an executor is started, and whether it can be. */
import { existsSync } from 'node:fs'
import { basename, isAbsolute, resolve } from 'node:path'
import { COMMAND_PREFIX, OWN_EXECUTOR, type PRESET_NAMES } from '../../domain/agent/executor.js'
import type { Settings } from '../../domain/run/settings.js'
import { shellWord } from '../../domain/text.js'
import type { Env } from '../secrets.js'
import { isExecutable, onPath } from '../shell/programs.js'
import { sandboxProblem } from '../shell/real/bash.js'
import { programOf, withUsersHome } from './command.js'
import { gemini } from './gemini.js'
import { opencode } from './opencode.js'
import { pick, setupError, type Preset, type Setup, type Place } from './preset.js'

const PRESETS = new Map<string, Preset>(
  Object.entries({ opencode, gemini } satisfies Record<(typeof PRESET_NAMES)[number], Preset>),
)

const NO_SETUP: Setup = { env: {}, secrets: {}, hosts: [], files: {}, logins: [], isLoggedOut: false }

const commandOf = (executor: string): string => executor.slice(COMMAND_PREFIX.length).trim()

/** A command line that starts a known agent, perhaps with other flags, gets that agent's preset. */
function presetOf(executor: string, env: Env): Preset | undefined {
  if (!executor.startsWith(COMMAND_PREFIX)) return PRESETS.get(executor)
  const { program = '', script = program } = programOf(commandOf(executor), env)
  const preset = PRESETS.get(basename(script).replace(/\.(exe|js)$/, ''))
  // A file of the workspace, or another program of the same name, must not get the preset's login.
  const isInstalled = isAbsolute(script) || (script === program && !script.includes('/'))
  return isInstalled && executor.split(/\s+/).includes(preset?.args[0] ?? '') ? preset : undefined
}

/** What to do when an agent says that it is not logged in. */
export const loginFix = (executor: string): string =>
  presetOf(executor, {})?.loginFix ??
  'The agent has an empty home folder and no secret variable. Set its key in a variable, and pass the name with --executor-env.'

function requireCommand(line: string, { env, root }: Place): void {
  const { program, script } = programOf(line, env)
  const fix = `Install it, or correct the command after ${COMMAND_PREFIX}.`
  if (program?.includes('/') === false && !onPath(program, env))
    throw setupError(`The agent's program ${program} is not on the PATH. ${fix}`)
  for (const path of [program?.includes('/') ? program : [], script ?? []].flat()) {
    if (root === undefined && !isAbsolute(path)) continue
    const file = resolve(root ?? '/', path)
    if (!existsSync(file)) throw setupError(`The agent's program ${file} does not exist. ${fix}`)
    if (path === program && !isExecutable(file))
      throw setupError(
        `The agent's program ${file} is not executable. Run chmod +x on it, or name its interpreter.`,
      )
  }
}

function commandLineOf(executor: string, place: Place): string {
  const preset = PRESETS.get(executor)
  if (!preset) {
    requireCommand(commandOf(executor), place)
    return withUsersHome(commandOf(executor), place.env)
  }
  const program = onPath(executor, place.env)
  if (program) return [program, ...preset.args].map(shellWord).join(' ')
  throw setupError(`${executor} is not on the PATH. Install it: npm install --global ${preset.package}`)
}

/** The shell command line that starts an executor, and what it gets. Throws if it cannot work. */
export async function planLaunch(
  executor: string,
  { executorEnv = [], sandbox }: Settings,
  place: Place,
): Promise<Setup & { line: string }> {
  const { env } = place
  const line = commandLineOf(executor, place)
  const unset = executorEnv.find((name) => env[name] === undefined)
  if (unset)
    throw setupError(
      `${unset} is named for the agent, but is not set. Set it, or take it out of --executor-env.`,
    )
  const setup = (await presetOf(executor, env)?.setUp(place)) ?? NO_SETUP
  // A command line or a named variable may hold a login that the preset does not know.
  if (setup.isLoggedOut && PRESETS.has(executor) && executorEnv.length === 0)
    throw setupError(`${executor} is not logged in. ${loginFix(executor)}`)
  const problem = sandbox !== 'off' && (await sandboxProblem(env))
  if (problem) throw setupError(problem)
  return { ...setup, line, env: { ...pick(env, executorEnv), ...setup.env } }
}

/** Throws if the program is missing, or is known not to be logged in. It starts nothing. */
export async function requireExecutor(
  executor: string,
  settings: Settings,
  env: Env,
  root?: string,
): Promise<void> {
  if (executor !== OWN_EXECUTOR) await planLaunch(executor, settings, { env, root })
}
