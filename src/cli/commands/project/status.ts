import { projectStatus } from '../../../client/index.js'
import type { WorkspaceFlags } from '../../flags/common.js'
import { inWorkspace } from '../../views/next-command.js'
import type { CommandResult } from '../../exit.js'
import { projectStatusView } from '../../views/project-status.js'

export default async function status({ workspace = '.' }: WorkspaceFlags): Promise<CommandResult> {
  const project = await projectStatus(workspace)
  const forWorkspace = (command: string) => inWorkspace(command, workspace)
  return {
    json: { ...project, next: project.next && forWorkspace(project.next) },
    text: projectStatusView(project, forWorkspace),
  }
}
