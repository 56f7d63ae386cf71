import { requireRoom } from '../../adapters/fs/disk-space.js'
import { runShell, sandboxProblem, type ShellResult } from '../../adapters/shell/index.js'
import { outputsFolder, requireWorkspace } from '../../adapters/workspace/folders.js'
import type { AgentSpec } from '../../domain/agent/spec.js'
import { StepError } from '../../domain/errors.js'
import { DEFAULT_COMMAND_TIMEOUT } from '../../domain/run/settings.js'
import type { Step } from '../step/context.js'

type CommandTarget = Pick<AgentSpec, 'workspace' | 'access'>

/**
 * Throws, which parks the run, if no command could start: the folder is gone, the disk is full or the
 * sandbox is missing.
 */
export async function requireShell(
  { workspace, access }: CommandTarget,
  { env, settings }: Step,
): Promise<void> {
  requireWorkspace(workspace.root)
  if (access !== 'read') await requireRoom(workspace.root)
  if (access !== 'write' || workspace.scratch || settings.sandbox === 'off') return
  const problem = await sandboxProblem(env)
  if (problem !== undefined) throw new StepError('sandbox', problem)
}

/**
 * Runs a command with the run's settings. If it fails, `text` ends with the exit code or the reason it was
 * stopped.
 */
export async function runCommand(
  command: string,
  { workspace, access, agent }: CommandTarget & { agent: string },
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
  const endNote = {
    exited: `exit code ${result.exitCode}`,
    timeout: `stopped at the time limit of ${commandTimeout} s`,
    aborted: 'stopped midway because the run was paused or cancelled; check what it did before you repeat it',
    'output-limit': 'stopped because it printed too much',
  }[result.ended]
  const isError = result.ended !== 'exited' || result.exitCode !== 0
  return {
    ...result,
    isError,
    text: isError ? `${result.output.trimEnd()}\n[${endNote}]`.trimStart() : result.output,
  }
}
