import type { ProjectFlags } from '../../flags/project.js'
import type { Report } from '../../exit.js'
import { attendProject } from '../../start-project.js'

export default function next(flags: ProjectFlags): Promise<Report> {
  return attendProject({ action: 'next' }, flags)
}
