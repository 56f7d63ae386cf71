import type { WorkspaceFlags } from '../../flags/common.js'
import { hiveFor } from '../../open-hive.js'
import type { CommandResult } from '../../exit.js'
import { clean } from '../../views/clean.js'
import { green } from '../../views/style.js'

export default async function archive(
  phase: string,
  { workspace = '.' }: WorkspaceFlags,
): Promise<CommandResult> {
  await (await hiveFor()).archivePhase(phase, { workspace: { root: workspace } })
  return {
    json: { archived: phase },
    text: `${green('✓')} Phase ${clean(phase.replace(/^phase[ -]?/i, ''))} is archived.`,
  }
}
