import { WorkspaceFiles } from '../../../adapters/project/files.js'
import { openCtx } from '../../../adapters/project/ctx.js'
import { updateReportStatus } from '../../../adapters/project/rows.js'
import type { AgentOptions } from '../../../domain/agent/spec.js'
import { contextFilesOf } from '../../../domain/project/files/brief.js'
import { conflictFailure, type SessionFailure } from '../../../domain/project/session/outcome.js'
import {
  sessionPrompt,
  type SessionContext,
  type NamedText,
} from '../../../domain/project/session/prompts.js'
import { findSession } from '../../../domain/project/session/rows.js'
import { paragraphs, plainText } from '../../../domain/text.js'
import { buildMainSpec, storeSpec } from '../../agent/specs.js'
import type { Step } from '../../step/context.js'
import { shadowFor } from '../../shared/checkpoints.js'
import { requireShell } from '../../../adapters/shell/run-command.js'
import { projectRecords, readValidPlan, type SessionRef } from './records.js'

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
  const [plan, brief, memory, lastReport, checks] = await Promise.all([
    readValidPlan(root),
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
    goal: plan.goal,
    brief: plainText(brief ?? 'There is no brief. Go by the name of the session and the goal.'),
    check: checks[key] ?? undefined,
    project: memory.project,
    files: await readEach(contextFilesOf(brief ?? ''), readFile),
    reports: await readEach(findSession(plan, key)?.dependsOn ?? [], (other) => ctx.readReport(other)),
    lastReport,
  }
}

/** Creates the session's folder, or updates an existing one, and stores its agent's prompt and tools. */
export async function openSession(
  { root, key, ...options }: SessionRef & Pick<AgentOptions, 'systemPrompt' | 'disableAskUser'>,
  step: Step,
): Promise<{ folder: string; setback?: SessionFailure }> {
  const folder = (await shadowFor(root, step)).sessionFolder(key)
  const { fresh } = await folder.open()
  const workspace = { root: folder.path, scratch: false }
  await requireShell({ workspace, access: 'write' }, step)
  const failure = fresh ? undefined : conflictFailure((await folder.catchUp()).conflicts)

  // Read AGENTS.md from the workspace, since the session's folder has no copy of one that git ignores.
  await storeSpec({ path: key, home: { root, scratch: false } }, step, async () => {
    const spec = await buildMainSpec({ ...options, workspace }, step)
    const briefing = await readBriefing({ root, key }, folder.path, step)
    const prompt = sessionPrompt({ ...briefing, resumed: !fresh })
    return { ...spec, system: paragraphs(spec.system, prompt) }
  })
  await updateReportStatus(openCtx(root), { key, status: 'in_progress' })
  return { folder: folder.path, setback: failure }
}
