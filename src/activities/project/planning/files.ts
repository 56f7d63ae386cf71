/** The file changes that make up a draft plan. Each applies only if the file still has the text it was based on. */
import { rm, rmdir } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { z } from 'zod'
import { WorkspaceFiles } from '../../../adapters/project/files.js'
import { openCtx, type Ctx } from '../../../adapters/project/ctx.js'
import { hashOf } from '../../../adapters/hash.js'
import type { Store } from '../../../adapters/store/store.js'
import { executorOf, withExecutor } from '../../../domain/project/files/brief-executor.js'
import { renderBrief, checkCommandOf } from '../../../domain/project/files/brief.js'
import { asProse, setSection } from '../../../domain/project/markdown.js'
import { renderOverview } from '../../../domain/project/files/overview.js'
import { sessionKey, type Session } from '../../../domain/project/plan/index.js'
import { stateAtReview } from '../../../domain/project/planner/approval.js'
import type { FileChange } from '../../../domain/project/planner/changes.js'
import type { DraftPlan } from '../../../domain/project/planner/draft.js'
import { toPlanPhases, normalizeName, type DraftSession } from '../../../domain/project/planner/layout.js'
import { extraSections, type ProposedSession } from '../../../domain/project/planner/proposal.js'
import { withSourcesOf } from '../../../domain/project/sources/brief.js'
import type { AddSources } from '../../../domain/project/sources/draft.js'
import { updateState } from '../../../domain/project/files/state.js'
import { isEnabled } from '../../../domain/project/session/executors.js'
import type { Settings } from '../../../domain/run/settings.js'
import { plainText } from '../../../domain/text.js'

export const PROJECT_PLAN_PATH = '.ctx/plan.md'
export const STATE_PATH = '.ctx/state.md'
export const ARCHIVE_PATH = '.ctx/archive'
const PROJECT_NOTES_PATH = '.ctx/memory/project.md'

async function removeWithEmptyFolders(root: string, path: string): Promise<void> {
  await rm(join(root, path), { force: true })
  for (let folder = dirname(path); folder !== '.'; folder = dirname(folder)) {
    // rmdir fails on a folder that is not empty, which leaves it in place.
    await rmdir(join(root, folder)).catch(() => undefined)
  }
}

/** Idempotent. Skips any file that the user has changed in the meantime. */
export async function applyChanges(root: string, changes: FileChange[]): Promise<void> {
  const files = new WorkspaceFiles(root)
  for (const { path, from, to } of changes) {
    if (from === to) continue
    if (to !== undefined) await files.change(path, (text) => (text === from ? to : undefined))
    else if ((await files.read(path)) === from) await removeWithEmptyFolders(root, path)
  }
}

/** Computes a draft's file changes without applying them, so that a retry computes the same ones. */
export class DraftChanges {
  readonly changes: FileChange[] = []
  readonly remarks: string[] = []
  private readonly ctx: Ctx
  private readonly files: WorkspaceFiles

  constructor(
    root: string,
    private readonly store: Store,
    private readonly settings: Settings,
    private readonly addSources: AddSources = (_, brief) => brief,
  ) {
    this.ctx = openCtx(root)
    this.files = new WorkspaceFiles(root)
  }

  async markAwaitingReview(goal: string): Promise<void> {
    const from = await this.files.read(STATE_PATH)
    this.changes.push({ path: STATE_PATH, from, to: updateState(from ?? '', stateAtReview(goal)) })
  }

  async archivePlan(text: string): Promise<void> {
    const path = await this.ctx.archivePath('plan', text)
    if ((await this.files.read(path)) === undefined) this.changes.push({ path, to: text })
    this.remarks.push(`The plan that this replaces is kept as ${path}`)
  }

  async describeProject(description: string): Promise<void> {
    if ((await this.files.read(PROJECT_NOTES_PATH)) !== undefined) return
    const notes = await this.ctx.firstMemory()
    const to = description ? setSection(notes, 'Overview', asProse(description)) : notes
    this.changes.push({ path: PROJECT_NOTES_PATH, to })
  }

  /** `onDisk` lists the sessions of the current plan.md, whose briefs already exist. */
  async writeSessions({ phases, created }: DraftPlan, onDisk: Session[]): Promise<void> {
    const drafted = toPlanPhases(phases)
    const keys = new Set(phases.flatMap((phase) => phase.rows.map((row) => sessionKey(phase.id, row.name))))
    const removed = onDisk.filter(({ key }) => !keys.has(key))
    const formerKeys = new Map(removed.map(({ name, key }) => [normalizeName(name), key]))

    for (const [index, phase] of phases.entries()) {
      const sessions = phase.rows.map((row, at) => ({
        ...row,
        key: sessionKey(phase.id, row.name),
        objective: row.proposed?.objective,
        dependsOn: drafted[index]?.sessions[at]?.dependsOn ?? [],
      }))
      for (const session of sessions) {
        const formerKey = formerKeys.get(normalizeName(session.name))
        await this.writeBrief({ ...session, formerKey, phase: phase.name, created })
      }
      const unfinished = sessions.find(({ proposed }) => proposed)
      if (!unfinished) continue
      const path = `${dirname(await this.ctx.sessionPath(unfinished.key))}/_overview.md`
      await this.writeUnlessEdited(path, await this.files.read(path), renderOverview({ ...phase, sessions }))
    }

    for (const { key } of removed.filter(({ status }) => status === 'pending')) {
      const folder = await this.ctx.sessionPath(key)
      await this.removeUnlessEdited(`${folder}/brief.md`)
      if (!phases.some(({ id }) => key.startsWith(`phase-${id}/`)))
        await this.removeUnlessEdited(`${dirname(folder)}/_overview.md`)
    }
  }

  private async writeBrief(
    session: DraftSession & {
      key: string
      formerKey?: string
      dependsOn: string[]
      phase: string
      created: string
    },
  ): Promise<void> {
    const { key, formerKey, proposed } = session
    if (!proposed) return
    const path = `${await this.ctx.sessionPath(key)}/brief.md`
    const from = await this.files.read(path)
    // A session that moves to another phase takes its brief along.
    const brief = from ?? (formerKey && (await this.ctx.readBrief(formerKey)))
    if (brief !== from) this.changes.push({ path, to: brief })
    const kept = brief === undefined ? undefined : await this.keepBrief(path, brief, proposed)
    const chosen =
      proposed.executor && isEnabled(proposed.executor, this.settings) ? proposed.executor : undefined
    const executor = chosen ?? executorOf(brief ?? '')
    if (kept !== undefined && !proposed.objective) {
      if (executor !== executorOf(kept))
        await this.writeUnlessEdited(path, kept, withExecutor(kept, executor))
      return
    }

    const template = (await this.ctx.templates())[proposed.type]
    const text = renderBrief(template, {
      ...session,
      objective: proposed.objective,
      contextFiles: proposed.context_files,
      successCriteria: proposed.criteria,
      dependencies: session.dependsOn,
      verify: proposed.verify ?? checkCommandOf(brief ?? ''),
      sections: extraSections(proposed, template),
    })
    await this.writeUnlessEdited(
      path,
      kept,
      this.addSources(proposed, withSourcesOf(kept ?? '', withExecutor(text, executor)), true),
    )
  }

  /** Even a brief that the user has edited must hold the session's tasks. It still counts as theirs. */
  private async keepBrief(path: string, from: string, proposed: ProposedSession): Promise<string> {
    const to = this.addSources(proposed, from, false)
    if (to === from) return from
    if (await this.plannerWrote(from).read()) await this.plannerWrote(to).create(true)
    this.changes.push({ path, from, to })
    return to
  }

  /** Never overwrites a user's edit: the planner's text then goes into a `.proposed.md` file next to it. */
  private async writeUnlessEdited(path: string, from: string | undefined, to: string): Promise<void> {
    await this.plannerWrote(to).create(true)
    if (from === undefined || (await this.plannerWrote(from).read())) {
      this.changes.push({ path, from, to })
      return
    }
    const proposedPath = path.replace(/\.md$/, '.proposed.md')
    const proposal = await this.files.read(proposedPath)
    if (proposal === undefined || (await this.plannerWrote(proposal).read()))
      this.changes.push({ path: proposedPath, from: proposal, to })
    this.remarks.push(`${path} was edited, and stays as it is. The planner proposes ${proposedPath}`)
  }

  private async removeUnlessEdited(path: string): Promise<void> {
    const from = await this.files.read(path)
    const isChanged = this.changes.some((change) => change.path === path)
    if (from !== undefined && !isChanged && (await this.plannerWrote(from).read()))
      this.changes.push({ path, from })
  }

  /** A store entry that marks this exact text as a planner's. It outlives the run. Unmarked text is the user's. */
  private plannerWrote(text: string) {
    return this.store.entry(`planned/${hashOf(plainText(text))}`, z.literal(true))
  }
}
