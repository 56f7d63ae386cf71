/** Reads and writes the state files in a research folder. Nothing else writes them. */
import { readdir, readFile, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { z } from 'zod'
import { parseInput, WaggleError } from '../../domain/errors.js'
import { briefSchema, readBrief, readJson, type Brief } from '../../domain/research/brief/index.js'
import {
  LEDGER_FORMAT,
  ledgerSchema,
  quotesIn,
  sameJson,
  type Ledger,
} from '../../domain/research/ledger/index.js'
import { roundPlanSchema, readPlan } from '../../domain/research/planning/plan-json.js'
import { readSession } from '../../domain/research/ledger/session-json.js'
import { sourceDocumentSchema, type SourceDocument } from '../../domain/research/sources.js'
import { faultPoint } from '../fault-points.js'
import { unlessMissing, writeAtomically } from '../fs/atomic.js'
import { decode, readTextFile } from '../fs/encoding.js'
import { hashOf } from '../hash.js'
import { requireWorkspace } from '../workspace/folders.js'

export type FolderContent =
  | { kind: 'empty' }
  | { kind: 'research'; sessionId: string; query: string; phase: string }
  | { kind: 'other' }

const RESEARCH_FILES = {
  state: /^((brief|session|plan|coverage|ledger)\.json|sources)$/i,
  output: /^(report(-\d+)?\.(md|html)|findings\.json|data)$/i,
}

const headSchema = z.object({ id: z.string(), query: z.string(), phase: z.string() })
const objectSchema = z.record(z.string(), z.unknown())

const stateFile = (dir: string, name: string): string => join(dir, 'state', `${name}.json`)
const sourceFile = (dir: string, id: string): string => stateFile(dir, `sources/${encodeURIComponent(id)}`)

async function writeJson(path: string, value: unknown): Promise<void> {
  await writeAtomically(path, `${JSON.stringify(value, null, 2)}\n`)
  faultPoint('state.written', path)
}

/** Undefined if the text is missing or does not match the schema. */
function tryParse<Value>(text: string | undefined, schema: z.ZodType<Value>): Value | undefined {
  try {
    return schema.safeParse(readJson(text ?? '', 'file')).data
  } catch {
    return undefined
  }
}

/** `empty` means that none of research's files exist, except perhaps a brief.json equal to `brief`. */
export async function inspectFolder(dir: string, brief?: Brief): Promise<FolderContent> {
  const taken: string[] = []
  for (const [folder, ours] of Object.entries(RESEARCH_FILES)) {
    const stats = await unlessMissing(stat(join(dir, folder)))
    if (stats && !stats.isDirectory()) return { kind: 'other' }
    if (stats) taken.push(...(await readdir(join(dir, folder))).filter((name) => ours.test(name)))
  }
  if (taken.length === 0) return { kind: 'empty' }
  const tryRead = async <Value>(name: string, schema: z.ZodType<Value>) =>
    tryParse(await readTextFile(stateFile(dir, name)).catch(() => undefined), schema)
  const head = await tryRead('session', headSchema)
  if (head) return { kind: 'research', sessionId: head.id, query: head.query, phase: head.phase }
  const isOnlyBrief = brief && taken.length === 1 && sameJson(await tryRead('brief', briefSchema), brief)
  return { kind: isOnlyBrief ? 'empty' : 'other' }
}

async function readOptional<Value>(path: string, read: (text: string, what: string) => Value) {
  const text = await readTextFile(path)
  return text === undefined ? undefined : read(text, path)
}

async function readRequired(path: string): Promise<unknown> {
  const value = await readOptional(path, readJson)
  if (value !== undefined) return value
  throw new WaggleError(
    `${path} is missing, and research cannot go on without it. Restore it, or start anew in another folder.`,
  )
}

/** The content of brief.json, if a person has edited it. */
export async function readBriefEdit(dir: string, { brief }: Ledger): Promise<Brief | undefined> {
  const onDisk = await readOptional(stateFile(dir, 'brief'), readBrief)
  return sameJson(onDisk, brief) ? undefined : onDisk
}

export async function readFolder(dir: string) {
  const path = stateFile(dir, 'ledger')
  const stored = await readRequired(path)
  if (Number(objectSchema.safeParse(stored).data?.format) > LEDGER_FORMAT)
    throw new WaggleError(`The research in ${dir} was made by a newer Waggle. Upgrade to go on with it.`, {
      code: 'setup',
    })
  const ledger = parseInput(ledgerSchema, stored, path)
  return {
    ledger,
    edit: await readBriefEdit(dir, ledger),
    session: await readOptional(stateFile(dir, 'session'), readSession),
    plan:
      ledger.session.phase === 'execution' ? await readOptional(stateFile(dir, 'plan'), readPlan) : undefined,
  }
}

export async function readCitedSource(dir: string, id: string): Promise<SourceDocument> {
  const path = sourceFile(dir, id)
  return parseInput(sourceDocumentSchema, await readRequired(path), path)
}

/** Writes a file that people edit, only if research changed it. A conflicting edit is saved beside it. */
async function writeEditable<Value>(path: string, schema: z.ZodType<Value>, before?: Value, after?: Value) {
  if (after === undefined) return
  const bytes = await unlessMissing(readFile(path))
  if (bytes !== undefined) {
    const { text } = decode(bytes)
    const onDisk = tryParse(text, schema)
    if (sameJson(before, after) || sameJson(onDisk, after)) return
    if (onDisk === undefined || !sameJson(onDisk, before))
      await writeAtomically(path.replace(/json$/, `edited-${hashOf(text, 8)}.json`), bytes)
  }
  await writeJson(path, after)
}

/** Updates our fields in a JSON file. Unknown fields are kept, at the top level and within `nested`. */
async function mergeFields(path: string, ours: Record<string, unknown> | undefined, nested: string[] = []) {
  if (!ours) return
  const theirs = tryParse(await readTextFile(path), objectSchema)
  const merged = { ...theirs, ...ours }
  for (const key of nested)
    merged[key] = { ...objectSchema.safeParse(theirs?.[key]).data, ...objectSchema.parse(ours[key]) }
  if (!sameJson(merged, theirs)) await writeJson(path, merged)
}

/** Writes the files that `ledger` describes. ledger.json goes last, so after a crash it refers to no missing file. */
export async function writeFolder(
  dir: string,
  ledger: Ledger,
  readDocument: (id: string) => Promise<SourceDocument>,
): Promise<void> {
  requireWorkspace(dir)
  const before = tryParse(await readTextFile(stateFile(dir, 'ledger')), ledgerSchema)
  for (const id of new Set(quotesIn(ledger).map(({ source_id }) => source_id))) {
    const path = sourceFile(dir, id)
    if (!(await unlessMissing(stat(path))))
      await writeAtomically(path, JSON.stringify(await readDocument(id)))
  }
  await Promise.all([
    writeEditable(stateFile(dir, 'brief'), briefSchema, before?.brief, ledger.brief),
    writeEditable(stateFile(dir, 'plan'), roundPlanSchema, before?.plan, ledger.plan),
    mergeFields(stateFile(dir, 'coverage'), ledger.coverage),
  ])
  await mergeFields(stateFile(dir, 'session'), ledger.session, ['preferences', 'execution', 'coverage'])
  await writeJson(stateFile(dir, 'ledger'), ledger)
}
