import type { ProjectFlags } from '../../flags/project.js'
import type { CommandResult } from '../../exit.js'
import { startProject } from '../../start-project.js'

export default function next(flags: ProjectFlags): Promise<CommandResult> {
  return startProject(flags, (hive, options) => hive.runProject({ ...options, next: true }))
}
