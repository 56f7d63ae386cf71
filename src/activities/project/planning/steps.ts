/** Activities that build a plan in small steps, for a planner whose reply held none. */
import { openCtx } from '../../../adapters/project/ctx.js'
import { WorkspaceFiles } from '../../../adapters/project/files.js'
import { readTranscript } from '../../../adapters/store/transcripts.js'
import { readInstructions } from '../../../adapters/workspace/agents-md.js'
import type { AgentOptions } from '../../../domain/agent/spec.js'
import { readPlan } from '../../../domain/project/plan/index.js'
import {
  filesToQuote,
  planContext,
  planContextSchema,
} from '../../../domain/project/planner/steps/context.js'
import {
  firstOutline,
  outlineSchema,
  proposalOf,
  withTaskSessions,
} from '../../../domain/project/planner/steps/outline.js'
import { nextQuestion, nextTitle } from '../../../domain/project/planner/steps/questions.js'
import { documentsPrompt } from '../../../domain/project/sources/prompt.js'
import type { ImportedSources } from '../../../domain/project/sources/review.js'
import type { Proposed, Repair } from '../../../domain/run/proposals.js'
import { withWorkerDefaults } from '../../agent/specs.js'
import { propose } from '../../shared/propose.js'
import type { Step } from '../../step/context.js'
import { maxQuotedChars, proposalEntry, readPlanReply } from './drafts.js'
import { readImported } from './sources.js'

const MAX_PATHS = 200
const UNLISTED = /^(\.|(node_modules|__pycache__|venv|dist|build|target|vendor)\/)/

/** How far a plan has been built. With no `next`, it is whole, and stored as the proposal at `head`. */
export interface PlanProgress {
  /** The planner's reply that held no plan. */
  origin: string
  /** The reply that brought the plan this far. */
  head: string
  /** What the next step gives. */
  next?: string
}

const contextEntry = (origin: string, { store, uid }: Step) =>
  store.step(uid, ['plan context', origin], planContextSchema)
const outlineEntry = (head: string, { store, uid }: Step) =>
  store.step(uid, ['plan outline', head], outlineSchema)

/** The workspace's first files, breadth first. */
async function listPaths(files: WorkspaceFiles): Promise<string[]> {
  const paths: string[] = []
  const folders = ['']
  for (const folder of folders) {
    if (paths.length >= MAX_PATHS || folders.indexOf(folder) >= MAX_PATHS) break
    // A folder that cannot be read is only left out.
    const names = await files.list(folder || '.').catch(() => [])
    for (const name of names.filter((each) => !UNLISTED.test(each)))
      (name.endsWith('/') ? folders : paths).push(folder + name)
  }
  return paths
}

type StartInput = AgentOptions & { head: string; goal: string; revision?: string }

async function readContext(input: StartInput, imported: ImportedSources | undefined, step: Step) {
  const { workspace, head, goal, revision } = input
  const workspaceFiles = new WorkspaceFiles(workspace.root)
  const paths = await listPaths(workspaceFiles)
  const files = new Map<string, string>()
  for (const path of filesToQuote(goal, paths)) {
    const text = await workspaceFiles.read(path).catch(() => undefined)
    if (text && !text.includes('\0')) files.set(path, step.redact(text))
  }
  const { project, scratchpad } = await openCtx(workspace.root).readMemory()
  const instructions = [
    withWorkerDefaults(input, step).systemPrompt,
    (await readInstructions({ workspace, env: step.env }))?.text,
    project,
    scratchpad,
  ].map((text) => text && step.redact(text))
  const { messages } = await readTranscript(step.data, head)
  const facts = {
    goal: step.redact(goal),
    revision: revision && step.redact(revision),
    documents: imported && documentsPrompt(imported.sources),
    instructions,
    paths,
    files,
    messages,
  }
  return planContext(facts, await maxQuotedChars(step))
}

async function readOutline(root: string, imported?: ImportedSources) {
  const ctx = openCtx(root)
  const planText = (await ctx.readPlanText()) ?? ''
  const briefs = new Map<string, string>()
  for (const { key } of readPlan(planText).sessions) briefs.set(key, (await ctx.readBrief(key)) ?? '')
  const outline = firstOutline(planText, briefs)
  return imported ? withTaskSessions(outline, imported) : outline
}

/** Stores all that the steps need of the workspace, so that any worker can take them. */
export async function startPlanSteps(input: StartInput, step: Step): Promise<PlanProgress> {
  const { head, workspace } = input
  const imported = await readImported(workspace.root, step)
  await contextEntry(head, step).once(() => readContext(input, imported, step))
  const outline = await outlineEntry(head, step).once(() => readOutline(workspace.root, imported))
  return { origin: head, head, next: nextTitle(outline) }
}

/** Asks the next question, and stores the outline that its answer gives. */
export async function takePlanStep(
  { path, progress, repair }: { path: string; progress: PlanProgress; repair?: Repair },
  step: Step,
): Promise<Proposed<PlanProgress>> {
  const { origin } = progress
  const context = await contextEntry(origin, step).require()
  const question = nextQuestion(await outlineEntry(progress.head, step).require(), context)
  const { head, value, faults } = await propose(
    {
      path: `${path}/step-${progress.head.slice(0, 8)}`,
      repair,
      system: context.system,
      prompt: step.redact(question.prompt),
      schema: question.schema,
    },
    step,
  )
  if (value === undefined) {
    // A model that is not held to the schema may give the whole plan after all.
    const isWhole = (await readPlanReply({ head }, step)).faults.length === 0
    return isWhole ? { head, value: { origin, head }, faults: [] } : { head, faults }
  }

  const { outline, faults: problems } = question.apply(value)
  if (!outline) return { head, faults: problems }
  const next = nextTitle(outline)
  if (next === undefined) await proposalEntry(head, step).create(proposalOf(outline))
  else await outlineEntry(head, step).create(outline)
  return { head, value: { origin, head, next }, faults: problems }
}
