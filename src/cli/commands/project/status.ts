import { requirePlan } from '../../../client/project/read.js'
import { standingOf } from '../../../client/project/status.js'
import type { WorkspaceFlags } from '../../flags/common.js'
import { inWorkspace } from '../../views/next-command.js'
import type { CommandResult } from '../../exit.js'
import { standingView } from '../../views/project-status.js'

export default async function status({ workspace = '.' }: WorkspaceFlags): Promise<CommandResult> {
  const standing = await standingOf(workspace, await requirePlan(workspace))
  const here = (command: string) => inWorkspace(command, workspace)
  return {
    json: { ...standing, next: standing.next && here(standing.next) },
    text: standingView(standing, here),
  }
}
