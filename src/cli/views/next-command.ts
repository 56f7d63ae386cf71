/** The commands suggested when a run stops. Each must work when pasted. */
import { resolve } from 'node:path'
import { readProject, type RunResult } from '../../client/index.js'
import { executorFlags } from '../../domain/commands.js'
import { commandFor } from '../../domain/project/next-step.js'
import { objectionIn } from '../../domain/checks/remarks.js'
import { describeModelInfo } from '../../domain/run/model-info.js'
import { shellWord } from '../../domain/text.js'
import type { HiveFlags, RunFlags } from '../flags/common.js'

const flag = (name: string, value: string | number | false | undefined): string =>
  value ? ` --${name} ${shellWord(String(value))}` : ''

/** Adds `--agent`, since a run does not record which module its tools came from. */
export const withAgent = (command: string | undefined, { agent }: HiveFlags): string | undefined =>
  command && command + flag('agent', agent)

/** Carries this run's models, spending caps, queue and host over to the next run. */
const inheritedFlags = (flags: RunFlags): string =>
  [
    flag('model', flags.model),
    flag('plan-model', flags.planModel),
    flag('sub-agent-model', flags.subAgentModel),
    flag('judge-model', flags.judgeModel),
    flag('effort', flags.effort),
    flag('model-info', flags.modelInfo && describeModelInfo(flags.modelInfo)),
    flag('max-cost', flags.maxCost),
    flag('max-tokens', flags.maxTokens),
    flag('task-queue', flags.taskQueue),
    flag('host', flags.host),
  ].join('')

/** Research that is complete with no report has only been planned. */
export const continueCommand = ({ status, research }: RunResult, flags: RunFlags): string | undefined =>
  status === 'complete' && research && !research.report
    ? `waggle research${flag('continue', research.dir)}${inheritedFlags(flags)}`
    : undefined

export const inWorkspace = (command: string, workspace = '.'): string =>
  command + flag('workspace', resolve(workspace) !== process.cwd() && workspace)

const withFlags = (
  command: string,
  { workspace, executor, otherExecutors = [] }: RunResult,
  flags: RunFlags,
): string =>
  [
    inWorkspace(command, workspace),
    inheritedFlags(flags),
    executorFlags({
      ...flags,
      executor: executor === undefined ? flags.executor : [executor, ...otherExecutors],
    }),
    flag('sandbox', flags.sandbox),
    flags.allowNetwork ? ' --allow-network' : '',
    ...(flags.allowHosts ?? []).map((host) => flag('allow-host', host)),
  ].join('')

export const executeCommand = (result: RunResult, flags: RunFlags): string =>
  withFlags('waggle execute', result, flags)

/** The next command for the plan, once a project run has ended. */
export async function projectCommand(result: RunResult, flags: RunFlags): Promise<string | undefined> {
  if (result.kind !== 'project' || result.workspace === undefined) return undefined
  // The workspace may be on another machine.
  const plan = await readProject({ root: result.workspace }).catch(() => undefined)
  const failing = result.project?.sessions.filter(({ remarks }) => objectionIn(remarks) === 'failing') ?? []
  const command =
    plan &&
    commandFor(
      plan,
      failing.map(({ key }) => key),
    )
  return command && withFlags(command, result, flags)
}
