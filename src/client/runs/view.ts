/** Reads runs from the server and the store: no worker is needed. */
import { join, sep } from 'node:path'
import type { WorkflowExecutionInfo } from '@temporalio/client'
import { recordedHostName } from '../../adapters/host-name.js'
import { isServedHere } from '../../adapters/ipc/presence.js'
import type { Env } from '../../adapters/secrets.js'
import { withWholeFields } from '../../adapters/store/memo-fields.js'
import { REMARKS } from '../../domain/checks/remarks.js'
import { WaggleError } from '../../domain/errors.js'
import type { ProjectProgress } from '../../domain/project/progress.js'
import { commands } from '../../domain/commands.js'
import { isShared } from '../../domain/run/hosts.js'
import { RUN_KINDS, type RunKind } from '../../domain/run/input.js'
import { MEMO_FORMAT, memoSchema, type Memo } from '../../domain/run/memo.js'
import { pollersOf } from '../../temporal/pollers.js'
import { runUrl, type Server } from '../../temporal/index.js'
import { describe, isPartOfRun, listRoots } from '../../temporal/workflows.js'

export interface RunView extends Memo {
  runId: string
  kind: RunKind
  queue: string
  /** Whether the workflow can still go on. */
  open: boolean
  historyLength: number
  startedAt: Date
  closedAt?: Date
  url?: string
}

type Execution = Omit<WorkflowExecutionInfo, 'raw'>

const isKind = (type: string): type is RunKind => RUN_KINDS.some((kind) => kind === type)

/** A workflow that was terminated, or given bad input, had no chance to say how it ended. */
export function endOf(memo: Memo, closedAs: string): Partial<Memo> {
  if (memo.status === 'complete' || memo.status === 'failed') return {}
  const nothingOpen = {
    questions: undefined,
    planHash: undefined,
    wakeAt: undefined,
    next: undefined,
    nextSignal: undefined,
  }
  if (closedAs === 'FAILED')
    return { ...nothingOpen, status: 'failed', error: 'The workflow failed. Its history says why.' }
  if (closedAs === 'COMPLETED' || closedAs === 'CANCELLED') return {}
  const reason = closedAs === 'TIMED_OUT' ? 'timed_out' : 'terminated'
  return {
    ...nothingOpen,
    status: 'interrupted',
    interrupted: { reason, message: `The workflow was ${reason.replace('_', ' ')}.` },
  }
}

const STATUS_IN_PROGRESS = /^(\|(?:(?:\\.|[^|\\\n])*\|){2}) in_progress \|/gm

/** A pause or a cancel runs no step, so the memo still says `in_progress` where plan.md says `partial`. */
const asStopped = (project: ProjectProgress): ProjectProgress => ({
  ...project,
  table: project.table.replace(STATUS_IN_PROGRESS, '$1 partial |'),
  sessions: project.sessions.map((session) =>
    session.status === 'in_progress' ? { ...session, status: 'partial', activity: undefined } : session,
  ),
})

/** A later landing may have broken a check, and only the final checks would have shown it. */
export const asCutShort = (project: ProjectProgress): ProjectProgress => ({
  ...project,
  sessions: project.sessions.map((session) =>
    session.verified
      ? { ...session, verified: false, remarks: [REMARKS.unfinished, ...session.remarks] }
      : session,
  ),
})

/** Release 0.1.0 recorded no remarks, and did not check again what a later session may have broken. */
function withRemarksOfRelease(project: ProjectProgress, recorded: unknown): ProjectProgress {
  if ((recorded as ProjectProgress).sessions.some((session) => 'remarks' in session)) return project
  const sessions = project.sessions.map((session) =>
    session.verified ? { ...session, remarks: [REMARKS.onlyAtMerge] } : session,
  )
  return { ...project, sessions }
}

async function viewOf(server: Server, info: Execution, kind: RunKind): Promise<RunView> {
  const fields = await withWholeFields(server.store, info.workflowId, info.memo)
  const memo = memoSchema.safeParse(fields).data ?? {
    ...memoSchema.parse({}),
    format: Number(info.memo?.format),
  }
  const open = info.status.name === 'RUNNING' || info.status.name === 'CONTINUED_AS_NEW'
  const ranToEnd = memo.status === 'complete' || memo.status === 'failed'
  return {
    ...memo,
    ...(!open && endOf(memo, info.status.name)),
    ...(!open &&
      memo.project && {
        project: asStopped(
          ranToEnd ? withRemarksOfRelease(memo.project, fields.project) : asCutShort(memo.project),
        ),
      }),
    runId: info.workflowId,
    kind,
    queue: info.taskQueue,
    open,
    historyLength: info.historyLength,
    startedAt: info.startTime,
    closedAt: info.closeTime,
    url: runUrl(server, info.workflowId),
  }
}

/** Not Temporal's `rootExecution`, which may be a user's workflow. */
async function rootIdOf(server: Server, { parentExecution }: Execution): Promise<string> {
  const parentId = parentExecution?.workflowId ?? ''
  const parent = await describe(server, parentId)
  return parent && (await isPartOfRun(parent, (id) => describe(server, id)))
    ? rootIdOf(server, parent)
    : parentId
}

export async function findRun(server: Server, runId: string): Promise<RunView | undefined> {
  const info = await describe(server, runId)
  if (!info || !isKind(info.type)) return undefined
  if (await isPartOfRun(info, (parentId) => describe(server, parentId)))
    throw new WaggleError(`${runId} is a part of the run ${await rootIdOf(server, info)}. Name that run.`)
  const view = await viewOf(server, info, info.type)
  if ((view.format ?? 0) > MEMO_FORMAT)
    throw new WaggleError(`Run ${runId} was made by a newer Waggle. Upgrade to open it.`, { code: 'setup' })
  return view
}

export const noSuchRun = (runId: string) =>
  new WaggleError(`There is no run ${JSON.stringify(runId)}. Check the id.`, {
    code: 'not_found',
    next: commands.list,
  })

export async function readRun(server: Server, runId: string): Promise<RunView> {
  const view = await findRun(server, runId)
  if (!view) throw noSuchRun(runId)
  await server.admit?.(view)
  return view
}

/** Research claims a folder of its own, which by default lies inside the workspace. */
export const isIn = (root: string, { kind, workspace }: RunView): boolean =>
  workspace === root || (kind === 'research' && workspace?.startsWith(join(root, sep)) === true)

/** Top-level runs: the open ones first, then the latest to close. `where` is a filter of Temporal's list. */
export async function* eachRun(server: Server, where: string, pageSize = 1000): AsyncGenerator<RunView> {
  // An id that was used again shows only its latest run, as it does everywhere else.
  const seen = new Set<string>()
  for await (const info of listRoots(server, { where, pageSize })) {
    if (!isKind(info.type) || seen.has(info.workflowId)) continue
    seen.add(info.workflowId)
    yield await viewOf(server, info, info.type)
  }
}

export const OPEN_RUNS = "ExecutionStatus = 'Running'"
export const ALL_RUNS = "ExecutionStatus != 'ContinuedAsNew'"

export async function listRuns(server: Server, { openOnly = false }): Promise<RunView[]> {
  const runs: RunView[] = []
  for await (const view of eachRun(server, openOnly ? OPEN_RUNS : ALL_RUNS)) runs.push(view)
  return runs
}

/** Whether the run has work that a worker would do with no word from a person, now or at a wake. */
export const goesOnByItself = ({ status, wakeAt }: RunView): boolean =>
  status === 'running' || wakeAt !== undefined

export async function hasWorker(server: Server, env: Env, queue: string): Promise<boolean> {
  if (await isServedHere(env, queue)) return true
  if (!isShared(queue)) return false
  // The server still lists a worker that has gone. For this host, trust the socket check above.
  const here = await recordedHostName(env)
  return (await pollersOf(server, queue)).some(({ host }) => host !== here)
}

/** An open run that has no worker. One that could go on is paused. */
export const asPaused = (view: RunView): RunView => ({
  ...view,
  ...(view.project && { project: asStopped(view.project) }),
  ...(view.status === 'running' && {
    status: 'interrupted',
    interrupted: {
      reason: 'paused',
      message: isShared(view.queue)
        ? `No worker polls the queue ${view.queue}. Nothing is lost: the run goes on once \`${commands.worker(view.queue)}\` runs.`
        : 'The run is paused, since no worker serves it. Nothing is lost.',
    },
    next: commands.resume(view.runId),
  }),
})
