import { checkpointNotices } from '../../adapters/checkpoints/run-records.js'
import { runData } from '../../adapters/store/run-data.js'
import type { Store } from '../../adapters/store/store.js'
import type { Task } from '../../domain/agent/tasks.js'
import type { CheckResult } from '../../domain/checks/result.js'
import { messageOf, StepError } from '../../domain/errors.js'
import type { ProjectProgress } from '../../domain/project/progress.js'
import type { ResearchProgress } from '../../domain/research/progress.js'
import { executorFields } from '../../domain/run/executors.js'
import type { RunKind } from '../../domain/run/input.js'
import type { Cause, Memo, Outcome, Plan } from '../../domain/run/memo.js'
import type { PendingQuestion } from '../../domain/run/questions.js'
import { totalUsage, usageByAgent, type Usage } from '../../domain/run/usage.js'
import type { ClientContext } from '../context.js'
import { RunAttachment } from '../workers/attachment.js'
import { storeMismatch } from './cluster.js'
import { isolationOf } from './isolated.js'
import type { Server } from '../../temporal/index.js'
import { readSteps, type ToolCallRecord } from './steps.js'
import { asPaused, hasWorker, type RunView } from './view.js'

export interface RunResult<Output = Record<string, unknown>> {
  runId: string
  kind: RunKind
  status: Memo['status']
  /** Whether the run can still go on. A parked or paused run is `interrupted` and open. */
  open: boolean
  /** What the run is for, cut at 300 characters. */
  task: string
  /** For a follow-up, the id of the run whose conversation it continues. */
  follows?: string
  phase?: string
  /** The model of Waggle's own agent. An outside agent chooses its own. */
  model?: string
  /** Who does the work, if an outside agent may. A project's briefs can name one of `otherExecutors`. */
  executor?: string
  otherExecutors?: string[]
  /** ISO 8601 times. */
  startedAt: string
  closedAt?: string
  /** The object that the agent ended with, once a run with an output schema is complete. */
  output?: Output
  /** The agent's last words or the findings of research, once the run is complete. */
  response: string
  toolCalls: ToolCallRecord[]
  tasks: Task[]
  usage: Usage
  /** By the path of each agent, session or research task. They add up to `usage`. */
  usageByAgent: Record<string, Usage>
  /** The run's caps, where it has any. */
  maxCost?: number
  maxTokens?: number
  /** The first open question. `questions` has them all. */
  pendingQuestion?: PendingQuestion
  questions: PendingQuestion[]
  /** The latest plan: the one made, under review, or executed. */
  plan?: Plan
  /** Set while that plan waits for review. */
  planHash?: string
  /** For research: its folder, round, coverage and report. */
  research?: ResearchProgress
  /** For a project: its counts, its plan table, and the sessions that this run touched. */
  project?: ProjectProgress
  /** For a complete plain run that had checks: whether all pass, and each one's last result. */
  verified?: boolean
  checks?: CheckResult[]
  /** What qualifies that verdict, or that nothing was checked. */
  remarks?: string[]
  /** For a run that works in a copy: whether its change has landed, and the copy's path while it has one. */
  isolated?: boolean
  landed?: boolean
  copy?: string
  interrupted?: Cause
  /** When a parked run next tries again by itself, as an ISO 8601 time. */
  wakeAt?: string
  error?: string
  notices: string[]
  lastRefusal?: string
  /** The command that goes on. */
  next?: string
  workspace?: string
  /** On a cluster, the host that holds the workspace. */
  host?: string
  /** The run's history in the Temporal UI. */
  url?: string
  /** The run's page, if `serve` was up when it started. */
  page?: string
}

export async function wholePlan(store: Store, { uid, plan }: RunView): Promise<Plan | undefined> {
  if (!plan || uid === undefined) return plan
  return { hash: plan.hash, text: (await runData(store, uid).plan(plan.hash).read()) ?? plan.text }
}

/** Shows an open run with no worker as paused. `served` caches the answer for each queue, so that a list asks once. */
export async function withWorkerState(
  context: ClientContext,
  server: Server,
  view: RunView,
  served = new Map<string, Promise<boolean>>(),
): Promise<RunView> {
  if (!view.open || (view.status !== 'running' && !view.project && !view.wakeAt)) return view
  if (!served.has(view.queue)) served.set(view.queue, hasWorker(server, context.env, view.queue))
  if (await served.get(view.queue)) return view
  return { ...asPaused(view), wakeAt: RunAttachment.isKept(context, view.runId) ? view.wakeAt : undefined }
}

function remarksOf({ kind, status, phase, verified, remarks = [] }: RunView): string[] | undefined {
  if (verified !== undefined) return remarks
  if (kind === 'planAndExecute' && status === 'complete' && phase === 'planning')
    return ['No plan was written, and nothing was changed.']
  const didWork =
    (kind === 'agentRun' || kind === 'planAndExecute') && status === 'complete' && phase === 'executing'
  return didWork ? ['Nothing was checked.', ...remarks] : undefined
}

export interface StatusOptions {
  /** False leaves `toolCalls` empty. Reading them takes most of the time of a long run. */
  toolCalls?: boolean
}

export async function readResult(
  context: ClientContext,
  server: Server,
  read: RunView,
  { toolCalls = true }: StatusOptions = {},
): Promise<RunResult> {
  const { store } = context
  const view = await withWorkerState(context, server, read)
  const {
    runId,
    kind,
    status,
    uid,
    questions = [],
    planHash,
    interrupted,
    lastRefusal,
    next,
    workspace,
    url,
  } = view
  // A run with damaged data must still be able to say how it stands, and to be cancelled.
  const problems = new Set<string>()
  const orElse =
    <Value>(fallback: Value) =>
    (error: unknown): Value => {
      if (!(error instanceof StepError)) throw error
      if (error.message !== interrupted?.message) problems.add(error.message)
      return fallback
    }
  if (view.excerpts)
    problems.add(
      `These are shown only in part, since the store lacks the rest: ${Object.keys(view.excerpts).join(', ')}.`,
    )
  const mismatch = await storeMismatch(view, store).catch(messageOf)
  const [outcome, agents, steps, plan, gaps, isolation] = await Promise.all([
    status === 'complete' || interrupted?.reason === 'not_landed'
      ? (server.client.workflow.getHandle(runId).result() as Promise<Outcome>).catch((error: unknown) => {
          // A long response is in the store too.
          if (mismatch === undefined) throw error
          return undefined
        })
      : undefined,
    uid === undefined ? [] : runData(store, uid).agents().catch(orElse([])),
    toolCalls ? readSteps(store, view).catch(orElse([])) : [],
    wholePlan(store, view).catch(orElse(view.plan)),
    uid === undefined ? [] : checkpointNotices(store, uid).catch(orElse([])),
    isolationOf(context, view).catch(orElse(undefined)),
  ])
  const usage = totalUsage(agents.map((agent) => agent.usage))
  return {
    runId,
    kind,
    status,
    open: view.open,
    task: view.task,
    follows: view.follows,
    phase: view.phase,
    ...executorFields(view, usage.modelCalls > 0),
    startedAt: view.startedAt.toISOString(),
    closedAt: view.closedAt?.toISOString(),
    response: outcome?.response ?? '',
    output: outcome?.output,
    toolCalls: steps.flatMap((step) => step.calls),
    tasks: view.tasks ?? [],
    usage,
    usageByAgent: usageByAgent(agents),
    maxCost: view.maxCost,
    maxTokens: view.maxTokens,
    pendingQuestion: questions[0],
    questions,
    plan,
    planHash,
    research: view.research,
    project: view.project,
    verified: view.verified,
    checks: view.checks,
    remarks: remarksOf(view),
    interrupted,
    wakeAt: view.wakeAt,
    error: view.error,
    notices: [
      ...(view.notices ?? []),
      ...gaps,
      ...(isolation?.notices ?? []),
      ...(mismatch === undefined ? problems : [mismatch]),
    ],
    host: view.host,
    lastRefusal,
    next: next ?? isolation?.next,
    workspace,
    url,
    page: view.page,
    ...isolation?.fields,
  }
}
