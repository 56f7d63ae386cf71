import { isAbsolute } from 'node:path'
import { inspectFolder, readCitedSource, readFolder } from '../../adapters/research/folder.js'
import { checkSources } from '../../adapters/research/sources/config.js'
import { researchData } from '../../adapters/research/data.js'
import { WaggleError } from '../../domain/errors.js'
import { parseBrief, type Brief } from '../../domain/research/brief/index.js'
import { findQuote } from '../../domain/research/evidence/quotes.js'
import type { ResearchRequest } from '../../domain/research/input.js'
import { requestIn, takenUp } from '../../domain/research/ledger/edits.js'
import { beforeFirstRound } from '../../domain/research/ledger/rounds.js'
import { LEDGER_FORMAT, ledgerSchema, standingOf, type Ledger } from '../../domain/research/ledger/index.js'
import { briefFromQuestion } from '../../domain/research/brief/from-rules.js'
import { withDepth } from '../../domain/research/brief/scope.js'
import { newSession } from '../../domain/research/ledger/session-json.js'
import { sourceConfigSchema, type Gap, type SourceConfig } from '../../domain/research/sources.js'
import { oneLine, shellWord } from '../../domain/text.js'
import type { Step } from '../step/context.js'
import { advance, ledgerAt, type At } from './ledger.js'

type Opening = Pick<ResearchRequest, 'question' | 'brief' | 'depth' | 'sources'> & {
  dir: string
  runId: string
}

function joined(recorded: SourceConfig, added: SourceConfig | undefined): SourceConfig {
  if (!added) return recorded
  const { search = recorded.search, ...lists } = added
  const names = Object.keys(lists) as (keyof typeof lists)[]
  const all = names.map((name) => [name, [...new Set([...recorded[name], ...lists[name]])]] as const)
  return { ...recorded, ...Object.fromEntries(all), search }
}

function begun(opening: Opening, given: Brief | undefined, step: Step, now: string): Ledger {
  const { dir, runId: id, question = given?.goal, sources = {} } = opening
  if (question === undefined)
    throw new WaggleError(`${dir} holds no research to take up. Give a question or a brief.`)
  const query = step.redact(question)
  const depth = opening.depth ?? given?.preferences.depth ?? 'standard'
  const brief = given ?? (step.settings.model === undefined ? briefFromQuestion(query) : undefined)
  const ledger = ledgerSchema.parse({
    format: LEDGER_FORMAT,
    sources: sourceConfigSchema.parse(sources),
    session: newSession({ id, query, depth, now }),
    brief: brief && withDepth(brief, depth),
  })
  return given ? beforeFirstRound(ledger, now) : ledger
}

/** Puts earlier evidence in this run's store. Anyone can edit the folder, so each quote is found again. */
async function importEvidence(dir: string, { work }: Ledger, step: Step): Promise<void> {
  const data = researchData(step.store, step.uid)
  const findings = work.flatMap((each) => each.findings)
  for (const id of new Set(findings.map((found) => found.source_id))) {
    const document = await readCitedSource(dir, id)
    const lost = findings.find((found) => found.source_id === id && !findQuote(document.text, found.quote))
    if (lost)
      throw new WaggleError(
        `The quote of finding ${lost.id} is not in its stored source. Undo the edit in ${dir}/state, or start anew in another folder.`,
      )
    await data.document(id).create(document)
  }
  const needed = new Set(work.flatMap(({ status, task }) => (status === 'pending' && task.depends_on) || []))
  for (const { task, status, findings, gaps } of work)
    if (needed.has(task.id) && status !== 'pending') await data.outcome(task.id).create({ findings, gaps })
}

const continues = (given: Brief, { brief }: Ledger): boolean =>
  given.goal === brief?.goal ||
  given.scope_items.some(({ topic }) => brief?.scope_items.some((item) => item.topic === topic))

async function load(opening: Opening, step: Step): Promise<Ledger> {
  const { dir, runId, question, depth } = opening
  const now = new Date().toISOString()
  const given = opening.brief && parseBrief(opening.brief)
  const content = await inspectFolder(dir, given)
  if (content.kind === 'empty') return begun(opening, given, step, now)
  if (content.kind === 'other')
    throw new WaggleError(
      `${dir} has files in state/ or output/ that research would overwrite. Choose another folder.`,
    )

  const occupied = new WaggleError(
    `${dir} already holds research ("${oneLine(content.query, 80)}"). Go on with \`waggle research --continue ${shellWord(dir)}\`, or choose another folder.`,
  )
  if (question !== undefined || (given && !given.is_continuation)) throw occupied
  const { ledger, edit, session, plan } = await readFolder(dir)
  if (given && !continues(given, ledger)) throw occupied
  await importEvidence(dir, ledger, step)
  const preferences = { ...ledger.session.preferences, ...session?.preferences, ...(depth && { depth }) }
  const adopted = {
    ...ledger,
    sources: joined(ledger.sources, opening.sources),
    session: { ...ledger.session, id: runId, preferences },
    given: given ?? ledger.given,
    edit,
  }
  return takenUp(adopted, { plan, depth }, now)
}

/** Decides what the run starts from, and writes nothing to the folder. */
export async function openResearch(opening: Opening, step: Step) {
  const ledger = await ledgerAt(step, 0).once(async () => {
    const loaded = await load(opening, step)
    const relative = loaded.sources.paths.find((path) => !isAbsolute(path))
    if (relative !== undefined)
      throw new WaggleError(`The source ${relative} is a relative path. Give an absolute one.`)
    await checkSources(loaded.sources, step.env)
    return loaded
  })
  const { sources, session, waiting } = ledger
  await researchData(step.store, step.uid).sources.write(sources)
  const standing = { ...standingOf(ledger), revision: 0 }
  return {
    standing,
    sources,
    waiting,
    query: oneLine(session.query, 300),
    briefAsks: requestIn(ledger) !== undefined,
  }
}

/** The first write, once the sources are known to be of use. The run now holds the context that was waiting. */
export const recordSources = ({ gaps, ...at }: At & { gaps: Gap[] }, step: Step) =>
  advance(at, step, (ledger) => ({ ...ledger, sourceGaps: gaps, waiting: [] }))

/** Leaves context for the run that takes the folder up. */
export const leaveContext = ({ contexts, ...at }: At & { contexts: string[] }, step: Step) =>
  advance(at, step, (ledger) => ({ ...ledger, waiting: [...ledger.waiting, ...contexts.map(step.redact)] }))
