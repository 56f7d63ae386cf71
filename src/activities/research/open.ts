import { isAbsolute } from 'node:path'
import { inspectFolder, readCitedSource, readFolder } from '../../adapters/research/folder.js'
import { checkSources } from '../../adapters/research/sources/config.js'
import { researchData } from '../../adapters/research/data.js'
import { commands } from '../../domain/commands.js'
import { WaggleError } from '../../domain/errors.js'
import { parseBrief, type Brief } from '../../domain/research/brief/index.js'
import type { ResearchRequest } from '../../domain/research/input.js'
import { continuationRequest, applyUserEdits } from '../../domain/research/ledger/edits.js'
import { beforeFirstRound } from '../../domain/research/ledger/rounds.js'
import {
  hasUnjudged,
  isFinished,
  LEDGER_FORMAT,
  ledgerSchema,
  quotesIn,
  statusOf,
  type Ledger,
} from '../../domain/research/ledger/index.js'
import { briefFromQuestion } from '../../domain/research/brief/from-rules.js'
import { withDepth } from '../../domain/research/brief/scope.js'
import { newSession } from '../../domain/research/ledger/session-json.js'
import { sourceConfigSchema, type Gap, type SourceConfig } from '../../domain/research/sources.js'
import { oneLine } from '../../domain/text.js'
import type { Step } from '../step/context.js'
import { advanceLedger, ledgerEntry, type LedgerRef } from './ledger.js'

type OpenResearchInput = Pick<ResearchRequest, 'question' | 'brief' | 'depth' | 'sources'> & {
  dir: string
  runId: string
}

function mergeSources(recorded: SourceConfig, added: SourceConfig | undefined): SourceConfig {
  if (!added) return recorded
  const { search = recorded.search, ...lists } = added
  const names = Object.keys(lists) as (keyof typeof lists)[]
  const all = names.map((name) => [name, [...new Set([...recorded[name], ...lists[name]])]] as const)
  return { ...recorded, ...Object.fromEntries(all), search }
}

function newLedger(input: OpenResearchInput, givenBrief: Brief | undefined, step: Step, now: string): Ledger {
  const { dir, runId: id, question = givenBrief?.goal, sources = {} } = input
  if (question === undefined)
    throw new WaggleError(`${dir} holds no research to continue. Give a question or a brief.`)
  const query = step.redact(question)
  const depth = input.depth ?? givenBrief?.preferences.depth ?? 'standard'
  const brief = givenBrief ?? (step.settings.model === undefined ? briefFromQuestion(query) : undefined)
  const ledger = ledgerSchema.parse({
    format: LEDGER_FORMAT,
    sources: sourceConfigSchema.parse(sources),
    session: newSession({ id, query, depth, now }),
    brief: brief && withDepth(brief, depth),
  })
  return givenBrief ? beforeFirstRound(ledger, now) : ledger
}

/**
 * Copies earlier evidence into this run's store. The folder may have been edited, so each quote is verified
 * again.
 */
async function importEvidence(dir: string, ledger: Ledger, step: Step): Promise<void> {
  const { locateQuote } = await import('../../domain/research/evidence/citations.js')
  const { work } = ledger
  const data = researchData(step.store, step.uid)
  const findings = quotesIn(ledger)
  for (const id of new Set(findings.map((finding) => finding.source_id))) {
    const document = await readCitedSource(dir, id)
    const unverified = findings.find(
      (finding) => finding.source_id === id && !locateQuote(document, finding.quote),
    )
    if (unverified)
      throw new WaggleError(
        `The quote of finding ${unverified.id} is not in its stored source. Undo the edit in ${dir}/state, or start again in another folder.`,
      )
    await data.document(id).create(document)
  }
  const needed = new Set(work.flatMap(({ status, task }) => (status === 'pending' && task.depends_on) || []))
  for (const { task, status, findings, gaps } of work)
    if (needed.has(task.id) && status !== 'pending') await data.outcome(task.id).create({ findings, gaps })
}

const isContinuationOf = (givenBrief: Brief, { brief }: Ledger): boolean =>
  givenBrief.goal === brief?.goal ||
  givenBrief.scope_items.some(({ topic }) => brief?.scope_items.some((item) => item.topic === topic))

async function loadLedger(input: OpenResearchInput, step: Step): Promise<Ledger> {
  const { dir, runId, question, depth } = input
  const now = new Date().toISOString()
  const givenBrief = input.brief && parseBrief(input.brief)
  const content = await inspectFolder(dir, givenBrief)
  if (content.kind === 'empty') return newLedger(input, givenBrief, step, now)
  if (content.kind === 'other')
    throw new WaggleError(
      `${dir} has files in state/ or output/ that research would overwrite. Choose another folder.`,
      { code: 'conflict' },
    )

  const folderInUse = new WaggleError(
    `${dir} already holds research ("${oneLine(content.query, 80)}"). Continue it, or choose another folder.`,
    { code: 'conflict', next: commands.continueResearch(dir) },
  )
  if (question !== undefined || (givenBrief && !givenBrief.is_continuation)) throw folderInUse
  const { ledger, edit, session, plan } = await readFolder(dir)
  if (givenBrief && !isContinuationOf(givenBrief, ledger)) throw folderInUse
  await importEvidence(dir, ledger, step)
  const preferences = { ...ledger.session.preferences, ...session?.preferences, ...(depth && { depth }) }
  const resumed = {
    ...ledger,
    sources: mergeSources(ledger.sources, input.sources),
    session: { ...ledger.session, id: runId, preferences },
    given: givenBrief ?? ledger.given,
    edit,
  }
  return applyUserEdits(resumed, { plan, depth }, now)
}

/**
 * Loads or creates the run's first ledger, and writes nothing to the folder. In the result, `waiting` is
 * context queued by an earlier run, and `briefAsks` is true if the brief requests another pass.
 */
export async function openResearch(input: OpenResearchInput, step: Step) {
  const ledger = await ledgerEntry(step, 0).once(async () => {
    const loaded = await loadLedger(input, step)
    // The folder's own record of its sources counts too, and an agent may have written that.
    await step.ceiling?.require({ sources: loaded.sources })
    const relative = loaded.sources.paths.find((path) => !isAbsolute(path))
    if (relative !== undefined)
      throw new WaggleError(`The source ${relative} is a relative path. Give an absolute one.`)
    await checkSources(loaded.sources, step.env)
    return loaded
  })
  const { sources, session, waiting } = ledger
  await researchData(step.store, step.uid).sources.write(sources)
  const standing = { ...statusOf(ledger), revision: 0 }
  return {
    standing,
    sources,
    waiting,
    query: oneLine(session.query, 300),
    briefAsks: continuationRequest(ledger) !== undefined,
    hasUnjudged: isFinished(session.phase) && hasUnjudged(ledger),
  }
}

/**
 * The first write to the folder, once a source is known to be usable. Clears the queued context, which the
 * workflow now has.
 */
export const recordSources = ({ gaps, ...ref }: LedgerRef & { gaps: Gap[] }, step: Step) =>
  advanceLedger(ref, step, (ledger) => ({ ...ledger, sourceGaps: gaps, waiting: [] }))

/** Queues context in the folder, for the run that continues this research. */
export const leaveContext = ({ contexts, ...ref }: LedgerRef & { contexts: string[] }, step: Step) =>
  advanceLedger(ref, step, (ledger) => ({
    ...ledger,
    waiting: [...ledger.waiting, ...contexts.map(step.redact)],
  }))
