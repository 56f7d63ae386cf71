import type { ProjectFlags } from '../../flags/project.js'
import type { CommandResult } from '../../exit.js'
import { attendProject } from '../../start-project.js'

export default function run(flags: ProjectFlags): Promise<CommandResult> {
  return attendProject(flags, (hive, options) => hive.runProject(options))
}
