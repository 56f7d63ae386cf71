import { startProject, type ProjectJob } from '../client/project/index.js'
import { attend } from './foreground/attend.js'
import type { ProjectFlags } from './flags/project.js'
import { offeringNoSandbox } from './foreground/no-sandbox.js'
import { openEngine } from './open-engine.js'
import type { CommandResult } from './exit.js'

export async function attendProject(job: ProjectJob, flags: ProjectFlags): Promise<CommandResult> {
  const engine = await openEngine(flags)
  const workspace = { root: flags.workspace ?? '.' }
  return attend(engine, flags, (follower) =>
    offeringNoSandbox(engine.env, (settings) =>
      startProject(engine, job, { ...flags, ...settings, ...follower, workspace }),
    ),
  )
}
