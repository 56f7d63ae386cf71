import type { Follower, Hive, RunResult } from '../client/index.js'
import { settingsOf, type Settings } from '../domain/run/settings.js'
import type { CommandResult } from './exit.js'
import type { ProjectFlags } from './flags/project.js'
import { attend } from './foreground/attend.js'
import { offeringNoSandbox } from './foreground/no-sandbox.js'
import { hiveFor } from './open-hive.js'

type Options = Follower &
  Settings &
  Pick<ProjectFlags, 'id' | 'parallel' | 'commit'> & { workspace: { root: string } }

export async function attendProject(
  flags: ProjectFlags,
  start: (hive: Hive, options: Options) => Promise<RunResult>,
): Promise<CommandResult> {
  const { id, parallel, commit, workspace = '.' } = flags
  const hive = await hiveFor(flags)
  const options = { ...settingsOf(flags), id, parallel, commit, workspace: { root: workspace } }
  return attend(hive, flags, (follower) =>
    offeringNoSandbox((settings) => start(hive, { ...options, ...settings, ...follower })),
  )
}
