/** Prepares more work on the research in a folder: a signal to its open run, a resume of that, or a new run. */
import { resolve } from 'node:path'
import { inspectFolder, readFolder } from '../../adapters/research/folder.js'
import { commands } from '../../domain/commands.js'
import { parseInput, WaggleError } from '../../domain/errors.js'
import { continueResearchSchema } from '../../domain/research/input.js'
import { continuationRequest } from '../../domain/research/ledger/edits.js'
import { settingsOf } from '../../domain/run/settings.js'
import { oneLine } from '../../domain/text.js'
import type { ClientContext } from '../context.js'
import { findRun, listRuns } from '../runs/view.js'
import { requireResumable } from '../serve/resume.js'
import type { ResearchJob } from '../start/jobs.js'
import type { Launch } from '../start/launch.js'
import { launchOf, loadBrief } from './launch.js'
import { realFolder } from './output-folder.js'
import { addedSources, sourcesToSend } from './sources.js'

type Continuation = Launch | { resumes: string }

const signalFor = (additionalContext: string | undefined): Launch['signal'] =>
  additionalContext === undefined
    ? undefined
    : {
        name: 'continueResearch',
        payload: parseInput(continueResearchSchema, { additionalContext }, 'continuation'),
      }

const takesOnlyContext = (runId: string) =>
  new WaggleError(`Run ${runId} is still open, and takes only new context. Finish it first.`, {
    code: 'conflict',
    next: commands.resume(runId),
  })

/** The folder is not here, so only the server can say which run has it open. */
async function prepareOnCluster(
  context: ClientContext,
  out: string,
  addition: string | undefined,
  job: ResearchJob,
): Promise<Continuation> {
  const signal = signalFor(addition)
  const resolved = { brief: (await loadBrief(job.brief))?.written, out, sources: sourcesToSend(job) }
  const launch = await launchOf(context, out, resolved, job)
  const holder = (await context.connected((server) => listRuns(server, { openOnly: true }))).find(
    ({ kind, queue, workspace, host }) =>
      kind === 'research' &&
      queue === context.queue &&
      workspace === out &&
      (job.host ?? context.cluster?.host ?? host) === host,
  )
  if (holder && (resolved.sources ?? resolved.brief ?? job.depth ?? job.planOnly))
    throw takesOnlyContext(holder.runId)
  if (signal) return { ...launch, signal, id: holder?.runId ?? job.id }
  return holder ? { resumes: holder.runId } : launch
}

export async function prepareContinuation(
  context: ClientContext,
  dir: string,
  addition: string | undefined,
  job: ResearchJob,
): Promise<Continuation> {
  if (context.cluster) return prepareOnCluster(context, resolve(dir), addition, job)
  const out = realFolder(dir)
  const folder = await inspectFolder(out)
  if (folder.kind !== 'research')
    throw new WaggleError(
      `${out} holds no research to continue: state/session.json is missing or damaged. Name the folder of earlier research.`,
    )
  const signal = signalFor(addition)
  const { ledger, edit } = await readFolder(out)
  const brief = (await loadBrief(job.brief))?.written
  const sources = await addedSources(job, out, context.env)
  const launch = await launchOf(context, oneLine(folder.query, 300), { brief, out, sources }, job)

  const holder = await context.connected((server) => findRun(server, job.id ?? folder.sessionId))
  // A folder that was copied or moved still names the run of the original.
  const isOwn = !holder || (holder.kind === 'research' && holder.workspace === out)
  const id = job.id ?? (isOwn ? folder.sessionId : undefined)
  if (holder?.open && isOwn) {
    if (sources || brief || job.depth !== undefined || job.planOnly) throw takesOnlyContext(holder.runId)
    await requireResumable(context, holder.runId, settingsOf(job))
    if (!signal) return { resumes: holder.runId }
  }
  if (folder.phase === 'complete' && !(signal ?? brief ?? edit ?? ledger.waiting[0] ?? continuationRequest(ledger)))
    throw new WaggleError(`The research in ${out} is finished. Say what to add.`, {
      next: `${commands.continueResearch(out)} "more context"`,
    })
  // An id that was asked for and belongs to another open run must be refused, not signalled.
  const isTaken = holder?.open && !isOwn && id !== undefined
  return { ...launch, id, signal: isTaken ? undefined : signal }
}
