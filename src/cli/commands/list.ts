import type { CommandResult } from '../exit.js'
import type { WorkspaceFlags } from '../flags/common.js'
import { hiveFor } from '../open-hive.js'
import { listView } from '../views/list.js'

export default async function list({
  workspace,
  limit,
}: WorkspaceFlags & { limit: number }): Promise<CommandResult> {
  const json = await (await hiveFor()).list({ workspace, limit })
  return { json, text: listView(json.runs, json.more) }
}
