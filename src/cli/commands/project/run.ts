import type { ProjectFlags } from '../../flags/project.js'
import type { Report } from '../../exit.js'
import { attendProject } from '../../start-project.js'

export default function run(flags: ProjectFlags): Promise<Report> {
  return attendProject({ action: 'run' }, flags)
}
