/** One session of a project run: its brief, check, report and changes. */
import { existsSync } from 'node:fs'
import { openShadow, type Landing, type Shadow } from '../../adapters/checkpoints/index.js'
import { runData } from '../../adapters/store/run-data.js'
import { enabledExecutors, OWN_EXECUTOR } from '../../domain/agent/executor.js'
import { StepError, WaggleError } from '../../domain/errors.js'
import { executorOf } from '../../domain/project/files/brief-executor.js'
import { checkCommandOf } from '../../domain/project/files/brief.js'
import { plainText } from '../../domain/text.js'
import type { ClientContext } from '../context.js'
import type { LastCheck } from './overview.js'
import { readProjectRun, type ProjectRun } from './own-plan.js'
import { readRows, type SessionRow } from './rows.js'

export interface SessionDetail {
  brief?: string
  report?: string
  check: LastCheck
  /** Who executes it, in a run that may use an outside agent. */
  executor?: string
  /** Why a file is not shown. */
  notices: string[]
}

export interface SessionDiff {
  /** Oldest first: what landed, its repairs, and then what is only in the session's working copy. */
  changes: { kind: 'landed' | 'repair' | 'unlanded'; patch: string }[]
  notices: string[]
}

/** Only a key of the run's own sessions gets as far as a path. */
async function findSession(context: ClientContext, runId: string, key: string) {
  const run = await context.connected((server) => readProjectRun(context, server, runId))
  const [row] = await readRows(run, key)
  if (!row)
    throw new WaggleError(`Run ${runId} has no session ${JSON.stringify(key)}. Write it as phase-1/name.`, {
      code: 'not_found',
    })
  const notices = new Set<string>()
  /** Gives undefined, with a notice, for what cannot be read. */
  const attempt = <Value>(reading: Promise<Value> | undefined) =>
    reading?.catch((error: unknown) => {
      if (!(error instanceof WaggleError || error instanceof StepError)) throw error
      notices.add(error.message)
      return undefined
    })
  const { root } = run
  const hasBegun = root !== undefined && row.status !== 'pending'
  const shadow = hasBegun ? await attempt(openShadow(root, context.env)) : undefined
  return { run, row, shadow, notices, attempt }
}

/** The session's last landing with its repairs. Another run's count only if that run came earlier. */
async function landingsOf(
  { view, ctx, laterRun }: ProjectRun,
  { key }: SessionRow,
  shadow?: Shadow,
): Promise<Landing[]> {
  const landings = ((await shadow?.landings.closed([key])) ?? []).filter(
    ({ uid, isUndone }) => !isUndone && (uid === view.uid || (ctx && !laterRun)),
  )
  const last = landings.findLastIndex(({ isRepair }) => !isRepair)
  return landings.slice(Math.max(last, 0))
}

/** A session under repair is at work, and its row stays completed. */
const hasLanded = ({ key, status }: SessionRow, { plan }: ProjectRun): boolean =>
  status === 'completed' || plan?.sessions.find((session) => session.key === key)?.status === 'completed'

async function lastResult(run: ProjectRun, row: SessionRow, shadow?: Shadow): Promise<LastCheck['last']> {
  const { key, status } = row
  const { records } = run
  if (status !== 'completed') {
    const result = status === 'pending' ? undefined : await records.lastCheck(key).read()
    return result && { result, on: 'attempt' }
  }
  const final = (await records.finalVerdicts.read())?.find(({ keys }) => keys.includes(key))
  if (final) return { result: final.result, on: 'final' }
  const result = (await landingsOf(run, row, shadow)).at(-1)?.check
  return result && { result, on: 'landing' }
}

/** Who took the session's last step in this run, or else who would take its next. */
async function executorOfSession(
  { store }: ClientContext,
  { view, records, pinned }: ProjectRun,
  { key, status }: SessionRow,
  brief = '',
) {
  if (enabledExecutors(view).every((name) => name === OWN_EXECUTOR) || view.uid === undefined)
    return undefined
  const data = runData(store, view.uid)
  const head = (await data.agent(key).read())?.head
  const last = head === undefined ? undefined : await data.node(head).read()
  if (last?.kind === 'turn' && last.model !== '') return last.usage.reported ? last.model : OWN_EXECUTOR
  if (status === 'completed' || status === 'skipped') return undefined
  return (
    (pinned ? (await records.pinnedExecutors.read())?.[key] : executorOf(brief)) ?? enabledExecutors(view)[0]
  )
}

export async function readSession(
  context: ClientContext,
  runId: string,
  key: string,
): Promise<SessionDetail> {
  const { run, row, shadow, notices, attempt } = await findSession(context, runId, key)
  const { ctx, pinned, laterRun } = run
  const [brief, report, last] = await Promise.all([
    attempt(ctx?.readBrief(key)),
    attempt(ctx?.readReport(key)),
    attempt(lastResult(run, row, shadow)),
  ])
  // A session cannot change its own check by editing its brief, so the pinned one is what ran.
  const isPinned = pinned && Object.hasOwn(pinned, key)
  if (ctx && laterRun)
    notices.add(
      `The brief and the report are as they stand now. Run ${laterRun.runId} has had the folder since.`,
    )
  if (run.why !== undefined) notices.add(`The brief and the report are not shown. ${run.why}`)
  const executor = await attempt(executorOfSession(context, run, row, brief))
  return {
    ...(executor !== undefined && { executor }),
    brief: brief && plainText(brief),
    report: report && plainText(report),
    check: { command: isPinned ? (pinned[key] ?? undefined) : checkCommandOf(brief ?? ''), last },
    notices: [...notices],
  }
}

async function unlandedPatch(shadow: Shadow, key: string): Promise<string> {
  const folder = shadow.sessionFolder(key)
  if (!existsSync(folder.path)) return ''
  const { from, to } = await folder.change()
  return shadow.diff(from, to)
}

export async function diffSession(context: ClientContext, runId: string, key: string): Promise<SessionDiff> {
  const { run, row, shadow, notices, attempt } = await findSession(context, runId, key)
  const changes: SessionDiff['changes'] = []
  if (shadow && hasLanded(row, run)) {
    for (const { from, to, isRepair } of await landingsOf(run, row, shadow)) {
      const patch = await attempt(shadow.diff(from, to))
      if (patch) changes.push({ kind: isRepair ? 'repair' : 'landed', patch })
    }
  }
  if (shadow && row.status !== 'completed') {
    // A later run goes on in the same working copy.
    if (!run.laterRun) {
      const patch = await attempt(unlandedPatch(shadow, key))
      if (patch) changes.push({ kind: 'unlanded', patch })
    } else notices.add('Work that did not land is not shown, since a later run may have changed it.')
  }
  if (run.root === undefined && run.why !== undefined) notices.add(run.why)
  return { changes, notices: [...notices] }
}
