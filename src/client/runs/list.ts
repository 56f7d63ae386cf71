import { z } from 'zod'
import { findWorkspace } from '../../adapters/workspace/folders.js'
import { parseInput } from '../../domain/errors.js'
import { memoSchema } from '../../domain/run/memo.js'
import type { Server } from '../../temporal/index.js'
import type { ClientContext } from '../context.js'
import { rootOf, workspaceSchema, type WorkspaceArgument } from '../options.js'
import { withWorkerState, type RunResult } from './result.js'
import { findRun, isIn, listRuns, type RunView } from './view.js'

export interface ListOptions {
  status?: RunResult['status']
  /** Only the runs in this folder, and the research below it. */
  workspace?: WorkspaceArgument
  /** True gives only the runs that can still go on. */
  open?: boolean
  /** 50 unless set. */
  limit?: number
}

const SUMMARY_FIELDS = [
  ...(['runId', 'kind', 'task', 'workspace', 'model', 'status', 'open', 'phase', 'questions'] as const),
  ...(['planHash', 'interrupted', 'wakeAt', 'error', 'next', 'research', 'verified', 'url'] as const),
  'isolated' as const,
]

export type RunSummary = Pick<RunView, (typeof SUMMARY_FIELDS)[number]> &
  Pick<RunResult, 'startedAt' | 'closedAt'>

export interface RunList {
  /** The open ones first, then the latest to close. */
  runs: RunSummary[]
  more: boolean
}

const listSchema = z.strictObject({
  status: memoSchema.shape.status.unwrap().optional(),
  workspace: workspaceSchema.optional(),
  open: z.boolean().optional(),
  limit: z.int().positive().default(50),
})

function summaryOf(view: RunView): RunSummary {
  const fields = SUMMARY_FIELDS.filter((name) => view[name] !== undefined).map((name) => [name, view[name]])
  const { startedAt, closedAt } = view
  return {
    ...(Object.fromEntries(fields) as Pick<RunView, (typeof SUMMARY_FIELDS)[number]>),
    startedAt: startedAt.toISOString(),
    ...(closedAt && { closedAt: closedAt.toISOString() }),
  }
}

const latestFirst = (a: RunView, b: RunView): number =>
  Number(b.open) - Number(a.open) || Number(b.closedAt ?? b.startedAt) - Number(a.closedAt ?? a.startedAt)

/** Temporal's list lags behind a change, so the runs that this process has just touched are read one by one. */
async function withRecent(
  { recentRuns }: ClientContext,
  server: Server,
  listed: RunView[],
): Promise<RunView[]> {
  const recent = await Promise.all(
    [...recentRuns.keys()].map((id) => findRun(server, id).catch(() => undefined)),
  )
  const views = [...listed, ...recent].filter((view) => view !== undefined)
  return [...new Map(views.map((view) => [view.runId, view])).values()].sort(latestFirst)
}

export async function findRuns(context: ClientContext, options: ListOptions): Promise<RunList> {
  const { status, workspace, open, limit } = parseInput(listSchema, options, 'list options')
  const root = workspace && findWorkspace(rootOf(workspace), context.env).root
  const openOnly = open === true || status === 'running' || status === 'needs_input'
  const isFiltered = (status ?? root) !== undefined || open === false
  return context.connected(async (server) => {
    const listed = await listRuns(server, { openOnly, limit: isFiltered ? Infinity : limit + 1 })
    const candidates = (await withRecent(context, server, listed)).filter(
      (view) => (open ?? view.open) === view.open && (!root || isIn(root, view)),
    )
    const served = new Map<string, Promise<boolean>>()
    const views = await Promise.all(candidates.map((view) => withWorkerState(context, server, view, served)))
    const found = views.filter((view) => (status ?? view.status) === view.status)
    return { runs: found.slice(0, limit).map(summaryOf), more: found.length > limit }
  })
}
