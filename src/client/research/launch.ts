/** Preparation that new research and a continuation have in common. */
import { join, resolve } from 'node:path'
import { readTextFile } from '../../adapters/fs/encoding.js'
import { inField, messageOf, parseInput, WaggleError } from '../../domain/errors.js'
import { parseBrief, readJson } from '../../domain/research/brief/index.js'
import { depthSchema } from '../../domain/research/depth-schemas.js'
import { researchInputSchema } from '../../domain/research/input.js'
import type { SourceConfig } from '../../domain/research/sources.js'
import { traitsOf } from '../../domain/run/executors.js'
import { settingsOf } from '../../domain/run/settings.js'
import type { ClientContext } from '../context.js'
import { rootOf } from '../options.js'
import type { ResearchJob } from '../start/jobs.js'
import { requireSetup, type Launch } from '../start/launch.js'
import { researchSettings } from '../start/settings.js'
import { parseSourceConfig } from './sources.js'

/** Call it first: every other check looks at the disk. Gives the job with its workspace filled in. */
export async function admittedJob(
  { ceiling }: ClientContext,
  job: ResearchJob,
  out = job.out,
): Promise<ResearchJob> {
  if (!ceiling) return job
  const workspace = rootOf(job.workspace ?? ceiling.defaultFolder)
  await ceiling.require({
    ...settingsOf(job),
    paths: {
      workspace,
      out: out ?? join(workspace, 'research'),
      brief: typeof job.brief === 'string' ? job.brief : undefined,
    },
    sources: await inField('sources', () => parseSourceConfig(job)),
  })
  return { ...job, workspace }
}

/** Leaves a brief of the largest size room for indentation and UTF-16. */
const MAX_BRIEF_FILE_MB = 4

export async function loadBrief(given: ResearchJob['brief']) {
  if (given === undefined) return undefined
  if (typeof given !== 'string') return { raw: given, parsed: parseBrief(given) }
  const text = await readTextFile(given, MAX_BRIEF_FILE_MB).catch((error: unknown) => {
    if (error instanceof WaggleError) throw error
    throw new WaggleError(`The brief ${given} cannot be read (${messageOf(error)}). Name a JSON file.`)
  })
  if (text === undefined) throw new WaggleError(`There is no brief ${resolve(given)}. Name a JSON file.`)
  const raw = readJson(text, `brief ${given}`)
  return { raw, parsed: parseBrief(raw, `brief ${given}`) }
}

export async function prepareLaunch(
  context: ClientContext,
  task: string,
  resolved: { question?: string; brief?: unknown; out: string; sources?: SourceConfig },
  job: ResearchJob,
): Promise<Launch> {
  const { id, planOnly, host } = job
  const depth = job.depth === undefined ? undefined : parseInput(depthSchema, job.depth, 'depth')
  const settings = await researchSettings(context, job, rootOf(job.workspace ?? '.'))
  const given = { ...settings, ...resolved, depth, planOnly, host }
  const input = parseInput(researchInputSchema, given, 'research')
  // With no model named or configured, research is extractive.
  const setup = await requireSetup(context, traitsOf('research', {}), input, { modelOptional: true })
  const launch = { id, prefix: 'research', task, folder: resolved.out, mayBeRefused: true }
  return { ...launch, kind: 'research', input: { ...input, ...setup } }
}
