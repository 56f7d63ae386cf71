import { findWorkspace } from '../../adapters/workspace/folders.js'
import { isIn, type RunView } from '../../client/runs/view.js'
import type { WorkspaceFlags } from '../flags/common.js'
import { openEngine } from '../open-engine.js'
import type { CommandResult } from '../exit.js'
import { listView } from '../views/list.js'

function summaryOf(run: RunView) {
  const { runId, kind, status, open, phase, task, workspace, model, startedAt, closedAt } = run
  const { questions, planHash, interrupted, error, next, url, research } = run
  const standing = { status, open, phase, questions, planHash, interrupted, error, next }
  return { runId, kind, task, workspace, model, startedAt, closedAt, ...standing, research, url }
}

export default async function list({
  workspace,
  limit,
}: WorkspaceFlags & { limit: number }): Promise<CommandResult> {
  const engine = await openEngine()
  const root = workspace && findWorkspace(workspace, engine.env).root
  const found = root
    ? (await engine.list()).filter((run) => isIn(root, run))
    : await engine.list({ limit: limit + 1 })
  const runs = found.slice(0, limit)
  const more = found.length > limit
  return { json: { runs: runs.map(summaryOf), more }, text: listView(runs, more) }
}
