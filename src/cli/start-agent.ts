import type { AgentKind, AgentLaunch } from '../client/start/launch.js'
import { settingsOf } from '../domain/run/settings.js'
import { attend } from './foreground/attend.js'
import type { StartFlags } from './flags/agent.js'
import { offeringNoSandbox } from './foreground/no-sandbox.js'
import { openEngine } from './open-engine.js'
import type { CommandResult } from './exit.js'

export async function startAgent(
  kind: AgentKind,
  job: Pick<AgentLaunch, 'task' | 'mode'>,
  flags: StartFlags,
): Promise<CommandResult> {
  const engine = await openEngine(flags)
  const input = { ...job, ...settingsOf(flags), workspace: flags.workspace ?? '.' }
  return attend(engine, flags, (follower) =>
    offeringNoSandbox(engine.env, (settings) =>
      engine.start(kind, { ...input, ...settings }, { ...follower, id: flags.id }),
    ),
  )
}
