import { z } from 'zod'
import { findWorkspace } from '../../adapters/workspace/folders.js'
import { parseInput } from '../../domain/errors.js'
import { executorFields } from '../../domain/run/executors.js'
import { memoSchema } from '../../domain/run/memo.js'
import { workspaceSchema } from '../../domain/run/start.js'
import type { Server } from '../../temporal/index.js'
import type { ClientContext } from '../context.js'
import { rootOf, type WorkspaceArgument } from '../options.js'
import { isListed } from './ceiling.js'
import { withWorkerState, type RunResult } from './result.js'
import { ALL_RUNS, eachRun, findRun, isIn, OPEN_RUNS, type RunView } from './view.js'

export interface ListOptions {
  status?: RunResult['status']
  /** Only the runs in this folder, and the research below it. */
  workspace?: WorkspaceArgument
  /** True gives only the runs that can still go on. */
  open?: boolean
  /** True gives only the open runs that wait for a reply, or are parked or paused. */
  waiting?: boolean
  /** 50 unless set. */
  limit?: number
}

const SUMMARY_FIELDS = [
  ...(['runId', 'kind', 'task', 'workspace', 'status', 'open', 'phase', 'questions'] as const),
  ...(['planHash', 'interrupted', 'wakeAt', 'error', 'next', 'research', 'verified', 'url'] as const),
  'isolated' as const,
]

export type RunSummary = Pick<RunView, (typeof SUMMARY_FIELDS)[number]> &
  Pick<RunResult, 'startedAt' | 'closedAt' | 'model' | 'executor' | 'otherExecutors'>

export interface RunList {
  /** The open ones first, then the latest to close. */
  runs: RunSummary[]
  more: boolean
}

const listSchema = z.strictObject({
  status: memoSchema.shape.status.unwrap().optional(),
  workspace: workspaceSchema.optional(),
  open: z.boolean().optional(),
  waiting: z.boolean().optional(),
  limit: z.int().positive().default(50),
})

function summaryOf(view: RunView): RunSummary {
  const fields = SUMMARY_FIELDS.filter((name) => view[name] !== undefined).map((name) => [name, view[name]])
  const { startedAt, closedAt } = view
  return {
    ...(Object.fromEntries(fields) as Pick<RunView, (typeof SUMMARY_FIELDS)[number]>),
    ...executorFields(view),
    startedAt: startedAt.toISOString(),
    ...(closedAt && { closedAt: closedAt.toISOString() }),
  }
}

const latestFirst = (a: RunView, b: RunView): number =>
  Number(b.open) - Number(a.open) || Number(b.closedAt ?? b.startedAt) - Number(a.closedAt ?? a.startedAt)

/** Temporal's list lags behind a change, so the runs that this process has just touched are read one by one. */
async function readRecent({ recentRuns }: ClientContext, server: Server): Promise<RunView[]> {
  const views = await Promise.all(
    [...recentRuns.keys()].map((id) => findRun(server, id).catch(() => undefined)),
  )
  return views.filter((view) => view !== undefined)
}

const isWaiting = ({ open, status }: RunView): boolean => open && status !== 'running'

export async function findRuns(context: ClientContext, options: ListOptions): Promise<RunList> {
  const { status, workspace, open, waiting, limit } = parseInput(listSchema, options, 'list options')
  await context.ceiling?.require({ paths: { workspace: rootOf(workspace) } })
  const root = workspace && findWorkspace(rootOf(workspace), context.env).root
  const openOnly = open === true || waiting === true || status === 'running' || status === 'needs_input'
  return context.connected(async (server) => {
    const served = new Map<string, Promise<boolean>>()
    const found: RunView[] = []
    async function addIfWanted(read: RunView): Promise<boolean> {
      if ((open ?? read.open) !== read.open || (root && !isIn(root, read))) return false
      if (!(await isListed(context, read))) return false
      const view = await withWorkerState(context, server, read, served)
      const isWanted =
        (status ?? view.status) === view.status && (waiting ?? isWaiting(view)) === isWaiting(view)
      if (isWanted) found.push(view)
      return isWanted
    }
    const recent = await readRecent(context, server)
    for (const view of recent) await addIfWanted(view)
    // A page may hold open sub-agents and sessions too.
    const pageSize = Math.min(limit + 100, 1000)
    let listed = 0
    for await (const view of eachRun(server, openOnly ? OPEN_RUNS : ALL_RUNS, pageSize)) {
      const isRecent = recent.some(({ runId }) => runId === view.runId)
      if (!isRecent && (await addIfWanted(view)) && ++listed > limit) break
    }
    return { runs: found.sort(latestFirst).slice(0, limit).map(summaryOf), more: found.length > limit }
  })
}
