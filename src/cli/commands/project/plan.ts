import type { ProjectFlags } from '../../flags/project.js'
import type { CommandResult } from '../../exit.js'
import { attendProject } from '../../start-project.js'

export default function plan(goal: string, flags: ProjectFlags): Promise<CommandResult> {
  return attendProject(flags, (hive, options) => hive.planProject(goal, options))
}
