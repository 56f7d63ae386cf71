import { requireRoom } from '../../adapters/fs/disk-space.js'
import { runShell, sandboxProblem, type ShellResult } from '../../adapters/shell/index.js'
import { outputsFolder, requireWorkspace } from '../../adapters/workspace/folders.js'
import type { AgentSpec } from '../../domain/agent/spec.js'
import { StepError } from '../../domain/errors.js'
import { DEFAULT_COMMAND_TIMEOUT } from '../../domain/run/settings.js'
import type { Step } from '../step/context.js'

type Place = Pick<AgentSpec, 'workspace' | 'access'>

/** Throws, so that the run parks, where a command could not even start. */
export async function requireShell({ workspace, access }: Place, { env, settings }: Step): Promise<void> {
  requireWorkspace(workspace.root)
  if (access !== 'read') await requireRoom(workspace.root)
  if (access !== 'write' || workspace.scratch || settings.sandbox === 'off') return
  const problem = await sandboxProblem(env)
  if (problem !== undefined) throw new StepError('sandbox', problem)
}

/** Runs a command under the run's settings. Its text ends with how it ended, unless that was well. */
export async function runCommand(
  command: string,
  { workspace, access, agent }: Place & { agent: string },
  step: Step,
): Promise<ShellResult & { text: string; isError: boolean }> {
  const { sandbox, allowNetwork = false, commandTimeout = DEFAULT_COMMAND_TIMEOUT } = step.settings
  const result = await runShell({
    command,
    workspace,
    access,
    sandbox: sandbox !== 'off',
    allowNetwork,
    readable: [outputsFolder(step.env, step.uid)],
    env: step.env,
    timeoutMs: commandTimeout * 1000,
    signal: step.signal,
    onOutput: (delta) => step.emit({ type: 'tool_output', agent, delta }),
  })
  const ending = {
    exited: `exit code ${result.exitCode}`,
    timeout: `stopped at the time limit of ${commandTimeout} s`,
    aborted: 'stopped midway because the run was paused or cancelled; check what it did before you repeat it',
    'output-limit': 'stopped because it printed too much',
  }[result.ended]
  const isError = result.ended !== 'exited' || result.exitCode !== 0
  return {
    ...result,
    isError,
    text: isError ? `${result.output.trimEnd()}\n[${ending}]`.trimStart() : result.output,
  }
}
