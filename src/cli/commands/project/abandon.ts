import type { WorkspaceFlags } from '../../flags/common.js'
import { hiveFor } from '../../open-hive.js'
import type { CommandResult } from '../../exit.js'
import { green } from '../../views/style.js'

export default async function abandon({ workspace = '.' }: WorkspaceFlags): Promise<CommandResult> {
  await (await hiveFor()).abandonProject({ workspace: { root: workspace } })
  return {
    json: { abandoned: true },
    text: `${green('✓')} The plan is abandoned. Its files and all work are kept.`,
  }
}
