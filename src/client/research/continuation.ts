/** Continues the research in a folder: signals or resumes its open run, or else prepares a new run. */
import { resolve } from 'node:path'
import { inspectFolder, readFolder } from '../../adapters/research/folder.js'
import { commands } from '../../domain/commands.js'
import { parseInput, WaggleError } from '../../domain/errors.js'
import { continueResearchSchema } from '../../domain/research/input.js'
import { continuationRequest } from '../../domain/research/ledger/edits.js'
import { hasUnjudged } from '../../domain/research/ledger/index.js'
import { settingsOf } from '../../domain/run/settings.js'
import { oneLine } from '../../domain/text.js'
import type { ClientContext } from '../context.js'
import { findRun, listRuns } from '../runs/view.js'
import { requireResumable } from '../workers/resume.js'
import type { ResearchJob } from '../start/jobs.js'
import type { Launch } from '../start/launch.js'
import { prepareLaunch, loadBrief, admittedJob } from './launch.js'
import { realFolder } from './output-folder.js'
import { addedSources, sourcesForCluster } from './sources.js'

type Continuation = Launch | { resumes: string }

const signalFor = (additionalContext: string | undefined): Launch['signal'] =>
  additionalContext === undefined
    ? undefined
    : {
        name: 'continueResearch',
        payload: parseInput(continueResearchSchema, { additionalContext }, 'continuation'),
      }

const stillOpenError = (runId: string) =>
  new WaggleError(`Run ${runId} is still open, so only context can be added to it. Finish it first.`, {
    code: 'conflict',
    next: commands.resume(runId),
  })

/** A start with a signal reaches any open run that has the id. */
async function requireMaySignal(context: ClientContext, runId: string | undefined, job: ResearchJob) {
  if (!context.ceiling || runId === undefined) return
  const view = await context.connected((server) => findRun(server, runId))
  if (view?.open) await requireResumable(context, runId, settingsOf(job))
}

/** The folder is on another host, so its open run is looked up on the server. */
async function prepareOnCluster(
  context: ClientContext,
  out: string,
  extraContext: string | undefined,
  job: ResearchJob,
): Promise<Continuation> {
  const signal = signalFor(extraContext)
  const resolved = { brief: (await loadBrief(job.brief))?.raw, out, sources: sourcesForCluster(job) }
  const launch = await prepareLaunch(context, out, resolved, job)
  const existing = (await context.connected((server) => listRuns(server, { openOnly: true }))).find(
    ({ kind, queue, workspace, host }) =>
      kind === 'research' &&
      queue === context.queue &&
      workspace === out &&
      (job.host ?? context.cluster?.host ?? host) === host,
  )
  await requireMaySignal(context, existing?.runId ?? job.id, job)
  if (existing && (resolved.sources ?? resolved.brief ?? job.depth ?? job.planOnly))
    throw stillOpenError(existing.runId)
  if (signal) return { ...launch, signal, id: existing?.runId ?? job.id }
  return existing ? { resumes: existing.runId } : launch
}

export async function prepareContinuation(
  context: ClientContext,
  dir: string,
  extraContext: string | undefined,
  given: ResearchJob,
): Promise<Continuation> {
  const job = await admittedJob(context, given, dir)
  if (context.cluster) return prepareOnCluster(context, resolve(dir), extraContext, job)
  const out = realFolder(dir)
  const folder = await inspectFolder(out)
  if (folder.kind !== 'research')
    throw new WaggleError(
      `${out} holds no research to continue: state/session.json is missing or damaged. Name the folder of earlier research.`,
    )
  const signal = signalFor(extraContext)
  const { ledger, edit } = await readFolder(out)
  await context.ceiling?.require({ sources: ledger.sources })
  const brief = (await loadBrief(job.brief))?.raw
  const sources = await addedSources(job, out, context)
  const launch = await prepareLaunch(context, oneLine(folder.query, 300), { brief, out, sources }, job)

  const existing = await context.connected((server) => findRun(server, job.id ?? folder.sessionId))
  // A folder that was copied or moved still names the run of the original.
  const belongsToFolder = !existing || (existing.kind === 'research' && existing.workspace === out)
  const id = job.id ?? (belongsToFolder ? folder.sessionId : undefined)
  if (existing?.open && belongsToFolder) {
    if (sources || brief || job.depth !== undefined || job.planOnly) throw stillOpenError(existing.runId)
    await requireResumable(context, existing.runId, settingsOf(job))
    if (!signal) return { resumes: existing.runId }
  }
  if (
    folder.phase === 'complete' &&
    !(hasUnjudged(ledger) && 'model' in launch.input && launch.input.model !== undefined) &&
    !(signal ?? brief ?? edit ?? ledger.waiting[0] ?? continuationRequest(ledger))
  )
    throw new WaggleError(`The research in ${out} is finished. Say what to add.`, {
      next: `${commands.continueResearch(out)} "more context"`,
    })
  // If the caller's id belongs to an unrelated open run, send no signal, so that the start fails as a conflict.
  const isTaken = existing?.open && !belongsToFolder && id !== undefined
  return { ...launch, id, signal: isTaken ? undefined : signal }
}
