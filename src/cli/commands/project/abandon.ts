import { abandonProject } from '../../../client/project/index.js'
import type { WorkspaceFlags } from '../../flags/common.js'
import { openEngine } from '../../open-engine.js'
import type { CommandResult } from '../../exit.js'
import { green } from '../../views/style.js'

export default async function abandon({ workspace = '.' }: WorkspaceFlags): Promise<CommandResult> {
  await abandonProject(await openEngine(), { root: workspace })
  return {
    json: { abandoned: true },
    text: `${green('✓')} The plan is abandoned. Its files and all work are kept.`,
  }
}
