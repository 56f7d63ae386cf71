import { requirePlan } from '../../../client/index.js'
import { graphMermaid, graphText } from '../../../domain/project/plan/index.js'
import type { WorkspaceFlags } from '../../flags/common.js'
import type { CommandResult } from '../../exit.js'
import { clean } from '../../views/clean.js'

export default async function graph(flags: WorkspaceFlags & { mermaid?: boolean }): Promise<CommandResult> {
  const plan = await requirePlan(flags.workspace ?? '.')
  const json = { text: graphText(plan), mermaid: graphMermaid(plan) }
  return { json, text: clean(flags.mermaid ? json.mermaid : json.text) }
}
