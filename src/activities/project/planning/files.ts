/** The files that a draft consists of. Each changes only from the text that the draft was made against. */
import { rm, rmdir } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { z } from 'zod'
import { WorkspaceFiles } from '../../../adapters/project/files.js'
import { openCtx, type Ctx } from '../../../adapters/project/ctx.js'
import { hashOf } from '../../../adapters/hash.js'
import type { Store } from '../../../adapters/store/store.js'
import { renderBrief, verifyOf } from '../../../domain/project/files/brief.js'
import { asProse, setSection } from '../../../domain/project/markdown.js'
import { renderOverview } from '../../../domain/project/files/overview.js'
import { sessionKey, type Session } from '../../../domain/project/plan/index.js'
import { stateAtReview } from '../../../domain/project/planner/approval.js'
import type { Change } from '../../../domain/project/planner/changes.js'
import type { Draft } from '../../../domain/project/planner/draft.js'
import { draftPhases, plainName, type Row } from '../../../domain/project/planner/layout.js'
import { ownSections } from '../../../domain/project/planner/proposal.js'
import { updateState } from '../../../domain/project/files/state.js'
import { plainText } from '../../../domain/text.js'

export const PLAN = '.ctx/plan.md'
export const STATE = '.ctx/state.md'
export const ARCHIVE = '.ctx/archive'
const PROJECT = '.ctx/memory/project.md'

async function removeWithEmptyFolders(root: string, path: string): Promise<void> {
  await rm(join(root, path), { force: true })
  for (let folder = dirname(path); folder !== '.'; folder = dirname(folder)) {
    // Fails, as it should, where the folder holds anything else.
    await rmdir(join(root, folder)).catch(() => undefined)
  }
}

/** Safe to repeat. A file that a person has saved meanwhile is left alone. */
export async function applyChanges(root: string, changes: Change[]): Promise<void> {
  const files = new WorkspaceFiles(root)
  for (const { path, from, to } of changes) {
    if (from === to) continue
    if (to !== undefined) await files.change(path, (text) => (text === from ? to : undefined))
    else if ((await files.read(path)) === from) await removeWithEmptyFolders(root, path)
  }
}

/** Works out the changes that put a draft in place. It makes none, so a second attempt works out the same. */
export class DraftChanges {
  readonly changes: Change[] = []
  readonly remarks: string[] = []
  private readonly ctx: Ctx
  private readonly files: WorkspaceFiles

  constructor(
    root: string,
    private readonly store: Store,
  ) {
    this.ctx = openCtx(root)
    this.files = new WorkspaceFiles(root)
  }

  async awaitReview(goal: string): Promise<void> {
    const from = await this.files.read(STATE)
    this.changes.push({ path: STATE, from, to: updateState(from ?? '', stateAtReview(goal)) })
  }

  async archivePlan(text: string): Promise<void> {
    const path = await this.ctx.archivePath('plan', text)
    if ((await this.files.read(path)) === undefined) this.changes.push({ path, to: text })
    this.remarks.push(`The plan that this replaces is kept as ${path}`)
  }

  async describeProject(description: string): Promise<void> {
    if ((await this.files.read(PROJECT)) !== undefined) return
    const facts = await this.ctx.firstMemory()
    const to = description ? setSection(facts, 'Overview', asProse(description)) : facts
    this.changes.push({ path: PROJECT, to })
  }

  /** `onDisk` are the sessions whose briefs are there now. */
  async writeSessions({ phases, created }: Draft, onDisk: Session[]): Promise<void> {
    const drafted = draftPhases(phases)
    const keys = new Set(phases.flatMap((phase) => phase.rows.map((row) => sessionKey(phase.id, row.name))))
    const leaving = onDisk.filter(({ key }) => !keys.has(key))
    const formerKeys = new Map(leaving.map(({ name, key }) => [plainName(name), key]))

    for (const [index, phase] of phases.entries()) {
      const sessions = phase.rows.map((row, at) => ({
        ...row,
        key: sessionKey(phase.id, row.name),
        objective: row.proposed?.objective,
        dependsOn: drafted[index]?.sessions[at]?.dependsOn ?? [],
      }))
      for (const session of sessions) {
        const formerKey = formerKeys.get(plainName(session.name))
        await this.writeBrief({ ...session, formerKey, phase: phase.name, created })
      }
      const open = sessions.find(({ proposed }) => proposed)
      if (!open) continue
      const path = `${dirname(await this.ctx.sessionPath(open.key))}/_overview.md`
      await this.put(path, await this.files.read(path), renderOverview({ ...phase, sessions }))
    }

    for (const { key } of leaving.filter(({ status }) => status === 'pending')) {
      const folder = await this.ctx.sessionPath(key)
      await this.discard(`${folder}/brief.md`)
      if (!phases.some(({ id }) => key.startsWith(`phase-${id}/`)))
        await this.discard(`${dirname(folder)}/_overview.md`)
    }
  }

  private async writeBrief(
    session: Row & { key: string; formerKey?: string; dependsOn: string[]; phase: string; created: string },
  ): Promise<void> {
    const { key, formerKey, proposed } = session
    if (!proposed) return
    const path = `${await this.ctx.sessionPath(key)}/brief.md`
    const from = await this.files.read(path)
    // A session that moves to another phase takes its brief along.
    const brief = from ?? (formerKey && (await this.ctx.readBrief(formerKey)))
    if (brief !== from) this.changes.push({ path, to: brief })
    if (brief !== undefined && !proposed.objective) return

    const template = (await this.ctx.templates())[proposed.type]
    const text = renderBrief(template, {
      ...session,
      objective: proposed.objective,
      contextFiles: proposed.context_files,
      successCriteria: proposed.criteria,
      dependencies: session.dependsOn,
      verify: proposed.verify ?? verifyOf(brief ?? ''),
      sections: ownSections(proposed, template),
    })
    await this.put(path, brief, text)
  }

  /** What a person wrote stays, and the planner's text goes beside it. */
  private async put(path: string, from: string | undefined, to: string): Promise<void> {
    await this.markOf(to).create(true)
    if (from === undefined || (await this.markOf(from).read())) {
      this.changes.push({ path, from, to })
      return
    }
    const beside = path.replace(/\.md$/, '.proposed.md')
    const proposal = await this.files.read(beside)
    if (proposal === undefined || (await this.markOf(proposal).read()))
      this.changes.push({ path: beside, from: proposal, to })
    this.remarks.push(`${path} was edited, and stays as it is. The planner proposes ${beside}`)
  }

  private async discard(path: string): Promise<void> {
    const from = await this.files.read(path)
    const isChanged = this.changes.some((change) => change.path === path)
    if (from !== undefined && !isChanged && (await this.markOf(from).read()))
      this.changes.push({ path, from })
  }

  /** Says that a planner wrote this very text. It outlives the run, and a text without one is a person's. */
  private markOf(text: string) {
    return this.store.entry(`planned/${hashOf(plainText(text))}`, z.literal(true))
  }
}
