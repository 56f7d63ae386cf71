import { WorkspaceFiles } from '../../../adapters/project/files.js'
import { openCtx } from '../../../adapters/project/ctx.js'
import { projectRecords } from '../../../adapters/project/records.js'
import { briefHash, updateReportStatus } from '../../../adapters/project/rows.js'
import type { AgentOptions } from '../../../domain/agent/spec.js'
import { contextFilesOf } from '../../../domain/project/files/brief.js'
import { goalIn, notesIn } from '../../../domain/project/files/plan-sections.js'
import { PROJECT_CHECK } from '../../../domain/project/session/checks.js'
import { conflictFailure, type SessionFailure } from '../../../domain/project/session/outcome.js'
import {
  sessionPrompt,
  sessionRequest,
  type SessionContext,
  type NamedText,
} from '../../../domain/project/session/prompts.js'
import { findSession } from '../../../domain/project/session/rows.js'
import { totalUsage } from '../../../domain/run/usage.js'
import { paragraphs, plainText } from '../../../domain/text.js'
import { buildMainSpec, storeSpec } from '../../agent/specs.js'
import type { Step } from '../../step/context.js'
import { shadowFor } from '../../shared/checkpoints.js'
import { requireShell } from '../../../adapters/shell/run-command.js'
import { isMounted } from '../../checks/runner.js'
import { readValidPlan, type SessionRef, type SessionStep } from './records.js'

const MAX_DOCUMENTS = 120

/** Skips files that are missing, binary or unreadable, such as a path outside the workspace. */
async function readEach(
  names: string[],
  read: (name: string) => Promise<string | undefined>,
): Promise<NamedText[]> {
  const found: NamedText[] = []
  for (const name of names.slice(0, MAX_DOCUMENTS)) {
    const text = await read(name).catch(() => undefined)
    if (text !== undefined && !text.includes('\0')) found.push({ name, text: plainText(text) })
  }
  return found
}

async function readBriefing(
  { root, key }: SessionRef,
  folder: string,
  step: Step,
): Promise<Omit<SessionContext, 'resumed'>> {
  const ctx = openCtx(root)
  const [plan, planText = '', brief, memory, lastReport, checks] = await Promise.all([
    readValidPlan(root),
    ctx.readPlanText(),
    ctx.readBrief(key),
    ctx.readMemory(),
    ctx.readReport(key),
    projectRecords(root, step).pinnedChecks.require(),
  ])
  // The session's folder has no .ctx, and a brief may name notes that are kept there.
  const [sessionFiles, workspaceFiles] = [new WorkspaceFiles(folder), new WorkspaceFiles(root)]
  const readFile = (path: string) => (/^(\.\/)?\.ctx\//.test(path) ? workspaceFiles : sessionFiles).read(path)
  return {
    key,
    goal: goalIn(planText) ?? plan.goal,
    notes: notesIn(planText),
    projectCheck: checks[PROJECT_CHECK] ?? undefined,
    brief: plainText(brief ?? 'There is no brief. Go by the name of the session and the goal.'),
    check: checks[key] ?? undefined,
    project: memory.project,
    files: await readEach(contextFilesOf(brief ?? ''), readFile),
    reports: await readEach(findSession(plan, key)?.dependsOn ?? [], (other) => ctx.readReport(other)),
    lastReport,
  }
}

/**
 * Makes the last reply of work that an earlier run finished a step of this run, with no model call. The landing can
 * then be rewound, and the conversation can go on if the check fails.
 */
async function adoptReply(key: string, reply: string, { data }: Step): Promise<string> {
  const inbox = [{ say: sessionRequest(key, undefined, []) }]
  const head = data.turnAfter(key, { inbox })
  const [usage, at] = [totalUsage([]), new Date().toISOString()]
  const parts = [{ type: 'text' as const, text: reply || 'Finished.' }]
  await data
    .node(head)
    .create({ kind: 'turn', inbox, model: '', reply: { parts, finish: 'stop' }, usage, spent: usage, at })
  await data.agent(key).write({ path: key, head, usage, at })
  return head
}

interface OpenSession
  extends Omit<SessionStep, 'number'>, Pick<AgentOptions, 'systemPrompt' | 'disableAskUser'> {
  /** Whether the workflow can land work that an earlier run finished. */
  adopts?: boolean
}

interface OpenedSession {
  folder: string
  /** Set if an outside agent does the work. */
  executor?: string
  setback?: SessionFailure
  /** The session's check, with the tree from before its work. */
  before?: { tree: string; commands: string[] }
  /** Set if its work is finished already: the head of its conversation. */
  submitted?: string
}

/** Creates the session's folder, or updates an existing one, and stores its agent's prompt and tools. */
export async function openSession(
  { root, key, head, mends, adopts, ...options }: OpenSession,
  step: Step,
): Promise<OpenedSession> {
  const ctx = openCtx(root)
  await requireShell({ workspace: { root, scratch: false }, access: 'write' }, step)
  const folder = (await shadowFor(root, step)).sessionFolder(key)
  const { fresh, workspace } = await folder.open({ mounted: isMounted(step) })
  const submission = adopts && head === undefined ? await folder.submission() : undefined
  const reply = submission?.brief === (await briefHash(ctx, key)) ? submission.reply : undefined
  const setback =
    fresh || reply !== undefined ? undefined : conflictFailure((await folder.catchUp()).conflicts)

  // Read AGENTS.md from the workspace, since the session's folder has no copy of one that git ignores.
  const { executor } = await storeSpec({ path: key, home: { root, scratch: false } }, step, async () => {
    const briefsExecutor = (await projectRecords(root, step).pinnedExecutors.read())?.[key]
    const spec = await buildMainSpec({ ...options, workspace, briefsExecutor }, step)
    const briefing = await readBriefing({ root, key }, folder.path, step)
    const prompt = sessionPrompt({ ...briefing, resumed: !fresh })
    return { ...spec, system: paragraphs(spec.system, prompt) }
  })
  if (!mends) await updateReportStatus(ctx, { key, status: 'in_progress' })
  const command = mends ? undefined : (await projectRecords(root, step).pinnedChecks.require())[key]
  return {
    folder: folder.path,
    executor: executor?.name,
    setback,
    before: command ? { tree: await folder.base(), commands: [command] } : undefined,
    submitted: reply === undefined ? undefined : await adoptReply(key, reply, step),
  }
}
