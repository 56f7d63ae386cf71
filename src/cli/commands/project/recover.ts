import type { ProjectFlags } from '../../flags/project.js'
import type { CommandResult } from '../../exit.js'
import { attendProject } from '../../start-project.js'

export default function recover(session: string | undefined, flags: ProjectFlags): Promise<CommandResult> {
  return attendProject(flags, (hive, options) => hive.recoverProject({ ...options, session }))
}
