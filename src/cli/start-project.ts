import type { Follower, Hive, RunResult } from '../client/index.js'
import { settingsOf, type Settings } from '../domain/run/settings.js'
import type { CommandResult } from './exit.js'
import type { ProjectFlags } from './flags/project.js'
import { followAndReport } from './foreground/follow-run.js'
import { withNoSandboxPrompt } from './foreground/no-sandbox.js'
import { hiveFor } from './open-hive.js'

type Options = Follower &
  Settings &
  Pick<ProjectFlags, 'id' | 'parallel' | 'commit'> & { workspace: { root: string } }

export async function startProject(
  flags: ProjectFlags,
  start: (hive: Hive, options: Options) => Promise<RunResult>,
): Promise<CommandResult> {
  const { id, parallel, commit, workspace = '.' } = flags
  const hive = await hiveFor(flags)
  const options = { ...settingsOf(flags), id, parallel, commit, workspace: { root: workspace } }
  return followAndReport(hive, flags, (follower) =>
    withNoSandboxPrompt((settings) => start(hive, { ...options, ...settings, ...follower })),
  )
}
