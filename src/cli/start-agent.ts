import { readOutputSchema } from '../client/index.js'
import { settingsOf } from '../domain/run/settings.js'
import type { CommandResult } from './exit.js'
import type { AgentFlags } from './flags/agent.js'
import { followAndReport } from './foreground/follow-run.js'
import { withNoSandboxPrompt } from './foreground/no-sandbox.js'
import { hiveFor } from './open-hive.js'

export async function startAgent(
  method: 'run' | 'planAndExecute',
  { task, mode }: { task: string; mode?: 'plan' | 'execute' },
  flags: AgentFlags,
): Promise<CommandResult> {
  const { id, workspace = '.', outputSchema, check, isolated, image: images } = flags
  const output = outputSchema === undefined ? undefined : await readOutputSchema(outputSchema)
  const hive = await hiveFor(flags)
  const options = {
    ...settingsOf(flags),
    id,
    mode,
    output,
    check,
    isolated,
    images,
    workspace: { root: workspace },
  }
  return followAndReport(hive, flags, (follower) =>
    withNoSandboxPrompt((settings) => hive[method](task, { ...options, ...settings, ...follower })),
  )
}
