/** Checks that this machine has what runs need. It starts no server and calls the model only with `try`. */
import { constants, existsSync } from 'node:fs'
import { access, stat } from 'node:fs/promises'
import { resolve } from 'node:path'
import { requireGit } from '../../adapters/checkpoints/git.js'
import type { EffectiveSettings } from '../../adapters/config/index.js'
import { readMcpConfig, type McpServer } from '../../adapters/mcp/config.js'
import { NO_MODEL, requireModel } from '../../adapters/models/choose.js'
import { modelOptionsOf, requireRunModels } from '../../adapters/models/run-models.js'
import type { Finding } from '../../adapters/models/try.js'
import { nearestExisting, waggleHome } from '../../adapters/fs/paths.js'
import type { Env } from '../../adapters/secrets.js'
import { sandboxProblem } from '../../adapters/shell/index.js'
import { identifyStore } from '../../adapters/store/identity.js'
import { openStore } from '../../adapters/store/store.js'
import { enabledExecutors, outsideExecutor, OWN_EXECUTOR } from '../../domain/agent/executor.js'
import { inspectServer } from '../../temporal/index.js'
import { messageOf } from '../../domain/errors.js'
import { requireSuitable, traitsOf } from '../../domain/run/executors.js'
import { describeStore } from '../../domain/run/hosts.js'
import type { Settings } from '../../domain/run/settings.js'
import { count } from '../../domain/text.js'
import { effectiveSettings } from './settings.js'

/** Returns what it found, or throws an error with the cause and the fix. */
type Check = (env: Env) => string | Promise<string>

function fail(message: string): never {
  throw new Error(message)
}

const node: Check = () =>
  process.versions.node.localeCompare('20.19', 'en', { numeric: true }) >= 0
    ? process.version
    : fail(`${process.version} is too old. Install Node 20.19 or later.`)

const temporal: Check = (env) => inspectServer(env).then(({ ok, detail }) => (ok ? detail : fail(detail)))

const sandbox: Check = (env) =>
  sandboxProblem(env).then((problem) => (problem === undefined ? 'Commands run in a sandbox' : fail(problem)))

const git: Check = (env) => requireGit(env)

const home: Check = async (env) => {
  const folder = waggleHome(env)
  const existing = nearestExisting(folder)
  const fix = 'Set WAGGLE_HOME to a folder that you can write to.'
  if (!(await stat(existing)).isDirectory()) fail(`${existing} is not a folder. ${fix}`)
  await access(existing, constants.W_OK).catch(() => fail(`${existing} is read-only. ${fix}`))
  return existing === folder ? folder : `${folder}, which the first run makes`
}

const store: Check = async (env) => describeStore(await identifyStore(openStore(env)))

async function runCheck(name: string, check: Check, env: Env): Promise<Finding> {
  try {
    return { name, ok: true, detail: await check(env) }
  } catch (error) {
    return { name, ok: false, detail: messageOf(error) }
  }
}

async function listTools(server: McpServer, env: Env): Promise<string> {
  const { toolsOf } = await import('../../adapters/mcp/index.js')
  const tools = await toolsOf(server, env)
  const lines = tools.map(
    ({ definition, readOnly, needsApproval }) =>
      `    ${definition.name}${readOnly ? ', read-only' : ''}${needsApproval ? ', needs approval' : ''}`,
  )
  return [`${server.name} has ${count(tools.length, 'tool')}`, ...lines].join('\n')
}

async function checkMcp(file: string, env: Env) {
  try {
    const servers = await readMcpConfig(file, env)
    if (servers.length === 0) return [{ name: 'mcp', ok: true, detail: `${file} enables no server` }]
    return await Promise.all(servers.map((server) => runCheck('mcp', () => listTools(server, env), env)))
  } catch (error) {
    return [{ name: 'mcp', ok: false, detail: messageOf(error) }]
  }
}

type Options = Pick<Settings, 'model' | 'effort' | 'modelInfo' | 'mcpConfig' | 'executor' | 'executorEnv'> & {
  try?: boolean
  workspace?: string
}

function checkExecutors(options: Settings & Options, env: Env): Promise<Finding[]> {
  const check = (name: string) => async () => {
    const { requireExecutor } = await import('../../adapters/executors/presets.js')
    await requireExecutor(name, options, env, resolve(options.workspace ?? '.'))
    requireSuitable(traitsOf('agentRun', { workspace: '.' }), { ...options, executor: name })
    return `${name} (found, not started, so its login is untested)`
  }
  const names = enabledExecutors(options).filter((name) => name !== OWN_EXECUTOR)
  return Promise.all(names.map((name) => runCheck('executor', check(name), env)))
}

/** With an outside agent as the default, only planning needs a model. */
const orWarning = (finding: Finding, options: Settings): Finding =>
  finding.detail === NO_MODEL && outsideExecutor(options) !== undefined
    ? { ...finding, ok: true, warning: true, detail: `Only planning needs one. ${NO_MODEL}` }
    : finding

async function checkConfig(env: Env, { workspace = '.', ...flags }: Options) {
  try {
    const config = await effectiveSettings(workspace, flags, { env })
    const files = [config.files.user, config.files.workspace].filter((file) => file !== undefined)
    const detail = files.map((file) => (existsSync(file) ? file : `no ${file}`)).join(', ')
    const warnings = config.ignored.map(({ message }) => ({ detail: message, warning: true as const }))
    return {
      config,
      findings: [{ detail }, ...warnings].map((each) => ({ name: 'config', ok: true, ...each })),
    }
  } catch (error) {
    return { findings: [{ name: 'config', ok: false, detail: messageOf(error) }] }
  }
}

/** `config` is absent where a file or a variable is invalid. */
export async function checkSetup(
  env: Env,
  flags: Options,
): Promise<{ checks: Finding[]; config?: EffectiveSettings }> {
  const { config, findings } = await checkConfig(env, flags)
  const options = { ...flags, ...config?.settings }
  const chosen = () => ({
    name: requireModel(options.model, env, new Map()),
    ...modelOptionsOf(options, env),
  })
  const model: Check = async () => {
    // A run also needs its other models, and their prices if it has a cap.
    await requireRunModels(options, env, { models: new Map(), agents: [] })
    return chosen().name + (options.try ? '' : ' (configured, not called; --try calls it)')
  }
  const all = { node, temporal, model, sandbox, git, home, ...(env.WAGGLE_STORE?.trim() && { store }) }
  const checks = await Promise.all(Object.entries(all).map(([name, check]) => runCheck(name, check, env)))
  checks.push(...(await checkExecutors(options, env)))
  if (options.mcpConfig !== undefined) checks.push(...(await checkMcp(options.mcpConfig, env)))
  if (options.try && checks.some(({ name, ok }) => name === 'model' && ok)) {
    const { tryModel } = await import('../../adapters/models/try.js')
    const { name, ...settings } = chosen()
    checks.push(...(await tryModel(name, settings, env)))
  }
  return { checks: [...checks.map((check) => orWarning(check, options)), ...findings], config }
}
