/** Starts research and continues it. Everything is checked first, so that bad input changes nothing. */
import { resolve } from 'node:path'
import { readTextFile } from '../../adapters/fs/encoding.js'
import { inspectFolder, readFolder } from '../../adapters/research/folder.js'
import { redactor } from '../../adapters/secrets.js'
import { findWorkspace } from '../../adapters/workspace/folders.js'
import { messageOf, parseInput, WaggleError } from '../../domain/errors.js'
import { parseBrief, readJson } from '../../domain/research/brief/index.js'
import { depthSchema } from '../../domain/research/depth.js'
import { continueResearchSchema, researchInputSchema } from '../../domain/research/input.js'
import { continuationRequest } from '../../domain/research/ledger/edits.js'
import type { SourceConfig } from '../../domain/research/sources.js'
import { settingsOf, type Settings } from '../../domain/run/settings.js'
import { oneLine, shellWord } from '../../domain/text.js'
import type { Engine } from '../engine.js'
import type { Follower } from '../follow/follow.js'
import { requireSetup, type Launch } from '../start/launch.js'
import { settingsFor } from '../../worker/config.js'
import { unlessRefused } from '../start/refusal.js'
import { defaultFolder, inFolder, realFolder, requireNoResearch, uniqueFolder } from './output-folder.js'
import { addedSources, newSources, sourcesToSend, type SourceOptions } from './sources.js'
import type { RunResult } from '../runs/result.js'

/** A brief as an object, or the path of its JSON file. */
type GivenBrief = string | object

export interface Subject {
  question?: string
  brief?: GivenBrief
}

interface CommonOptions extends Follower, Settings, SourceOptions {
  /** executive, standard, comprehensive or deep_dive. */
  depth?: string
  /** Stops once the plan is written. */
  planOnly?: boolean
  /** The workflow id. */
  id?: string
}

export interface ResearchOptions extends CommonOptions {
  /** The folder for the state and the report. With none, a new one under `research/` in the workspace. */
  out?: string
  /** The current folder, unless given. */
  workspace?: { root: string }
}

export interface ContinueOptions extends CommonOptions {
  /** A brief whose flags say which items to research again. */
  brief?: GivenBrief
}

async function loadBrief(given: GivenBrief | undefined) {
  if (given === undefined) return undefined
  if (typeof given !== 'string') return { written: given, parsed: parseBrief(given) }
  const text = await readTextFile(given).catch((error: unknown) => {
    throw new WaggleError(`The brief ${given} cannot be read (${messageOf(error)}). Name a JSON file.`)
  })
  if (text === undefined) throw new WaggleError(`There is no brief ${resolve(given)}. Name a JSON file.`)
  const written = readJson(text, `brief ${given}`)
  return { written, parsed: parseBrief(written, `brief ${given}`) }
}

async function launchOf(
  engine: Engine,
  task: string,
  job: { question?: string; brief?: unknown; out: string; sources?: SourceConfig },
  options: CommonOptions,
): Promise<Launch> {
  const depth = options.depth === undefined ? undefined : parseInput(depthSchema, options.depth, 'depth')
  const whole = { ...settingsFor(engine.config, options), ...job, depth, planOnly: options.planOnly }
  const input = parseInput(researchInputSchema, whole, 'research')
  // With no model named or configured, research is extractive.
  const setup = await requireSetup(engine, input, { modelOptional: true })
  return { kind: 'research', prefix: 'research', task, input: { ...input, ...setup }, folder: job.out }
}

export async function startResearch(
  engine: Engine,
  { question, brief: givenBrief }: Subject,
  options: ResearchOptions,
): Promise<RunResult> {
  const brief = await loadBrief(givenBrief)
  const task = question ?? brief?.parsed.goal
  if (task === undefined) throw new WaggleError('There is nothing to research. Give a question or a brief.')
  if (engine.cluster) {
    const out = resolve(
      options.out ?? uniqueFolder(options.workspace?.root ?? '.', redactor(engine.env)(task)),
    )
    const launch = await launchOf(
      engine,
      task,
      { question, brief: brief?.written, out, sources: sourcesToSend(options) },
      options,
    )
    if (!options.sources?.length && !options.search)
      throw new WaggleError(
        'Research on a cluster needs a source. Give --sources, or --search with a service that its workers have.',
      )
    return unlessRefused(engine, () => engine.launch(launch, options))
  }
  const out =
    options.out === undefined
      ? defaultFolder(
          findWorkspace(options.workspace?.root ?? '.', engine.env).root,
          redactor(engine.env)(task),
        )
      : realFolder(options.out)
  const numbered = options.out === undefined
  const continues = !numbered && question === undefined && brief?.parsed.is_continuation
  if (continues && (await inspectFolder(out)).kind === 'research')
    return continueResearch(engine, out, undefined, { ...options, brief: givenBrief })

  const job = { question, brief: brief?.written, out }
  // Reading sources can take a while, so all that is quick to check comes before it.
  await launchOf(engine, task, job, options)
  if (!numbered) await requireNoResearch(out, brief?.parsed)
  const sources = await newSources(options, out, engine.env)
  return inFolder({ out, numbered }, async (folder, onStarted) => {
    const launch = await launchOf(engine, task, { ...job, out: folder, sources }, options)
    return unlessRefused(engine, () => engine.launch(launch, { ...options, onStarted }))
  })
}

const payloadOf = (additionalContext: string | undefined) =>
  additionalContext === undefined
    ? undefined
    : parseInput(continueResearchSchema, { additionalContext }, 'continuation')

const takesOnlyContext = (runId: string) =>
  new WaggleError(
    `Run ${runId} is still open, and takes only new context. Finish it first with \`waggle resume ${shellWord(runId)}\`.`,
  )

/** The folder is not here, so only the server can say which run has it open. */
async function continueOnCluster(
  engine: Engine,
  out: string,
  context: string | undefined,
  options: ContinueOptions,
): Promise<RunResult> {
  const payload = payloadOf(context)
  const job = { brief: (await loadBrief(options.brief))?.written, out, sources: sourcesToSend(options) }
  const launch = await launchOf(engine, out, job, options)
  return unlessRefused(engine, async () => {
    const holder = (await engine.list({ openOnly: true })).find(
      ({ kind, queue, workspace, host }) =>
        kind === 'research' &&
        queue === engine.queue &&
        workspace === out &&
        (engine.cluster?.host ?? host) === host,
    )
    if (holder && (job.sources ?? job.brief ?? options.depth ?? options.planOnly))
      throw takesOnlyContext(holder.runId)
    if (payload)
      return engine.signalWithStart(
        launch,
        { name: 'continueResearch', payload },
        { ...options, id: holder?.runId ?? options.id },
      )
    return holder ? engine.resume(holder.runId, options, options) : engine.launch(launch, options)
  })
}

export async function continueResearch(
  engine: Engine,
  dir: string,
  context: string | undefined,
  options: ContinueOptions,
): Promise<RunResult> {
  if (engine.cluster) return continueOnCluster(engine, resolve(dir), context, options)
  const out = realFolder(dir)
  const folder = await inspectFolder(out)
  if (folder.kind !== 'research')
    throw new WaggleError(
      `${out} holds no research to continue: state/session.json is missing or damaged. Name the folder of earlier research.`,
    )
  const payload = payloadOf(context)
  const { ledger, edit } = await readFolder(out)
  const brief = (await loadBrief(options.brief))?.written
  const sources = await addedSources(options, out, engine.env)
  const launch = await launchOf(engine, oneLine(folder.query, 300), { brief, out, sources }, options)

  return unlessRefused(engine, async () => {
    const holder = await engine.find(options.id ?? folder.sessionId)
    // A folder that was copied or moved still names the run of the original.
    const isOwn = !holder || (holder.kind === 'research' && holder.workspace === out)
    const id = options.id ?? (isOwn ? folder.sessionId : undefined)
    if (holder?.open && isOwn) {
      if (sources || brief || options.depth !== undefined || options.planOnly)
        throw takesOnlyContext(holder.runId)
      await engine.requireResumable(holder.runId, settingsOf(options))
      if (!payload) return engine.resume(holder.runId, options, options)
    }
    if (
      folder.phase === 'complete' &&
      !(payload ?? brief ?? edit ?? ledger.waiting[0] ?? continuationRequest(ledger))
    )
      throw new WaggleError(
        `The research in ${out} is finished. Say what to add: \`waggle research --continue ${shellWord(out)} "more context"\`.`,
      )
    // An id that was asked for and belongs to another open run must be refused, not signalled.
    const isTaken = holder?.open && !isOwn && id !== undefined
    return payload && !isTaken
      ? engine.signalWithStart(launch, { name: 'continueResearch', payload }, { ...options, id })
      : engine.launch(launch, { ...options, id })
  })
}
