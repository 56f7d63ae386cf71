import type { ProjectFlags } from '../../flags/project.js'
import type { CommandResult } from '../../exit.js'
import { startProject } from '../../start-project.js'

export default function plan(goal: string | undefined, flags: ProjectFlags): Promise<CommandResult> {
  return startProject(flags, (hive, options) => hive.planProject(goal, { ...options, from: flags.from }))
}
