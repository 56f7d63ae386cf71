import { requireRoom } from '../fs/disk-space.js'
import { runWithHosts } from '../hosts/for-command.js'
import { logFolders, reachOf } from './background/registry.js'
import { sandboxProblem, type ShellRequest, type ShellResult } from './index.js'
import { outputsFolder, requireWorkspace } from '../workspace/folders.js'
import type { AgentSpec } from '../../domain/agent/spec.js'
import type { TimeLimit } from '../../domain/agent/timeout.js'
import type { ToolResult } from '../../domain/agent/transcript.js'
import { StepError } from '../../domain/errors.js'
import { DEFAULT_COMMAND_TIMEOUT } from '../../domain/run/settings.js'
import type { StepEvent } from '../../domain/run/events.js'
import type { StepContext } from '../../domain/run/input.js'
import type { Env } from '../secrets.js'

export type CommandTarget = Pick<AgentSpec, 'workspace' | 'access'>

interface CommandOptions extends CommandTarget, Pick<ShellRequest, 'owner' | 'background'> {
  agent: string
  /** By default, the run's. */
  limit?: TimeLimit
}

/** What a command needs from the activity that runs it. */
export interface CommandContext extends StepContext {
  env: Env
  /** Hosts that the user allowed for one call. */
  onceHosts?: string[]
  /** Aborted when the run is cancelled or the worker stops. */
  signal: AbortSignal
  emit: (event: StepEvent) => void
}

/** Throws, which parks the run, if no command could start: the folder is gone, the disk is full or the sandbox is missing. */
export async function requireShell(
  { workspace, access }: CommandTarget,
  { env, settings }: CommandContext,
): Promise<void> {
  for (const root of [workspace.root, workspace.copy?.of ?? []].flat()) requireWorkspace(root)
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
  { workspace, access, agent, owner, background, limit }: CommandOptions,
  context: CommandContext,
): Promise<ShellResult & ToolResult> {
  const { sandbox, allowNetwork = false, commandTimeout = DEFAULT_COMMAND_TIMEOUT } = context.settings
  const { seconds, origin } = limit ?? { seconds: commandTimeout }
  const result = await runWithHosts(
    {
      command,
      workspace,
      access,
      sandbox: sandbox !== 'off',
      allowNetwork,
      owner,
      background,
      ...(await reachOf(workspace.root, owner)),
      readable: [outputsFolder(context.env, context.uid), ...logFolders(owner)],
      env: context.env,
      timeoutMs: seconds * 1000,
      signal: context.signal,
      onOutput: (delta) => context.emit({ type: 'tool_output', agent, delta }),
    },
    { ...context.settings, onceHosts: context.onceHosts },
  )
  const endNote = {
    exited: `exit code ${result.exitCode}`,
    timeout: `stopped at the time limit of ${seconds} s${origin ? `: ${origin}` : ''}`,
    aborted: 'stopped midway because the run was paused or cancelled; check what it did before you repeat it',
  }[result.ended]
  const isError = result.ended !== 'exited' || result.exitCode !== 0
  return {
    ...result,
    isError,
    text: isError ? `${result.output.trimEnd()}\n[${endNote}]`.trimStart() : result.output,
  }
}
