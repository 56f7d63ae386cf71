/** Prepares new research. Everything is checked first, so that bad input changes nothing. */
import { resolve } from 'node:path'
import { inspectFolder } from '../../adapters/research/folder.js'
import { redactor } from '../../adapters/secrets.js'
import { findWorkspace } from '../../adapters/workspace/folders.js'
import { inField, WaggleError } from '../../domain/errors.js'
import type { ClientContext } from '../context.js'
import { rootOf } from '../options.js'
import type { ResearchJob } from '../start/jobs.js'
import type { Launch } from '../start/launch.js'
import { prepareContinuation } from './continuation.js'
import { prepareLaunch, loadBrief, admittedJob } from './launch.js'
import { defaultFolder, makeFolder, realFolder, requireNoResearch, uniqueFolder } from './output-folder.js'
import { hasLocations, newSources, sourcesForCluster } from './sources.js'

export const nothingToResearch = () =>
  new WaggleError('There is nothing to research. Give a question or a brief.', { field: 'question' })

export async function prepareResearch(
  context: ClientContext,
  given: ResearchJob,
): Promise<Launch | { resumes: string }> {
  const job = await admittedJob(context, given)
  const { env, cluster } = context
  const { question, workspace = '.' } = job
  const brief = await inField('brief', () => loadBrief(job.brief))
  const task = question ?? brief?.parsed.goal
  if (task === undefined) {
    if (job.out === undefined) throw nothingToResearch()
    return prepareContinuation(context, job.out, undefined, job)
  }
  const subject = { question, brief: brief?.raw }
  const title = redactor(env)(task)

  if (cluster) {
    const out = resolve(job.out ?? uniqueFolder(rootOf(workspace), title))
    const sources = sourcesForCluster(job)
    const launch = await prepareLaunch(context, task, { ...subject, out, sources }, job)
    if (sources && (sources.search || hasLocations(sources))) return launch
    throw new WaggleError(
      'Research on a cluster needs a source. Give --sources, or --search with a service that its workers have.',
    )
  }

  const numbered = job.out === undefined
  const out =
    job.out === undefined
      ? defaultFolder(findWorkspace(rootOf(workspace), env).root, title)
      : realFolder(job.out)
  const continues = !numbered && question === undefined && brief?.parsed.is_continuation
  if (continues && (await inspectFolder(out)).kind === 'research')
    return prepareContinuation(context, out, undefined, job)

  // Reading sources can be slow, so the quick checks come first.
  const launch = await prepareLaunch(context, task, { ...subject, out }, job)
  if (!numbered) await inField('out', () => requireNoResearch(out, brief?.parsed))
  const sources = await inField('sources', () => newSources(job, out, context))
  const { folder, remove } = await makeFolder(out, numbered)
  const input = { ...launch.input, out: folder, sources }
  return { ...launch, input, folder, removeFolder: remove }
}
