import type { ProjectFlags } from '../../flags/project.js'
import type { Report } from '../../exit.js'
import { attendProject } from '../../start-project.js'

export default function recover(session: string | undefined, flags: ProjectFlags): Promise<Report> {
  return attendProject({ action: 'recover', session }, flags)
}
