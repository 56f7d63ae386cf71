/** The only code that touches .ctx. */
import { basename, dirname, resolve } from 'node:path'
import { commands } from '../../domain/commands.js'
import { WaggleError } from '../../domain/errors.js'
import { folderName, isPhaseFolder, folderFinder, splitKey } from '../../domain/project/files/folders.js'
import { initialProjectNotes } from '../../domain/project/files/memory.js'
import { readPlan, type ProjectPlan } from '../../domain/project/plan/index.js'
import { renderReport, type SessionReport } from '../../domain/project/files/report.js'
import {
  readState,
  updateState,
  type ProjectState,
  type StateChange,
} from '../../domain/project/files/state.js'
import { BUILT_IN_TEMPLATES, SESSION_TYPES, type Templates } from '../../domain/project/files/templates.js'
import { plainText } from '../../domain/text.js'
import { WorkspaceFiles } from './files.js'
import { hashOf } from '../hash.js'

const PLAN = '.ctx/plan.md'
const STATE = '.ctx/state.md'
const PROJECT = '.ctx/memory/project.md'
const SCRATCHPAD = '.ctx/scratchpad.md'
const SESSIONS = '.ctx/sessions'
const ARCHIVE = '.ctx/archive'

export class Ctx {
  private readonly files: WorkspaceFiles
  private findFolders?: Promise<(key: string) => string[]>

  constructor(readonly root: string) {
    this.files = new WorkspaceFiles(root)
  }

  readPlanText(): Promise<string | undefined> {
    return this.files.read(PLAN)
  }

  async readPlan(): Promise<ProjectPlan> {
    return readPlan((await this.readPlanText()) ?? '')
  }

  /** Resolves to the new text. `change` runs again if a person saves the plan meanwhile. */
  changePlan(change: (text: string) => string): Promise<string> {
    return this.files.change(PLAN, (text) => {
      if (text !== undefined) return change(text)
      throw new WaggleError(`${PLAN} is missing. Restore it, or plan the project again.`, {
        code: 'invalid_plan',
        next: commands.projectPlan,
      })
    })
  }

  /** Replaces the whole plan. Call `archivePlan` first to keep the old one. */
  writePlan(text: string): Promise<void> {
    return this.write(PLAN, text)
  }

  /** Keeps a copy of the plan, and resolves to its path. The same text is kept only once. */
  async archivePlan(): Promise<string | undefined> {
    const text = await this.readPlanText()
    if (!text?.trim()) return undefined
    const path = await this.archivePath('plan', text)
    await this.files.change(path, (kept) => kept ?? text)
    return path
  }

  /** The text's path in the archive: its existing copy, or else the next free name. */
  async archivePath(name: string, text: string): Promise<string> {
    const suffix = `-${hashOf(text, 8)}.md`
    const earlier = (await this.files.list(ARCHIVE)).filter((file) => file.startsWith(`${folderName(name)}-`))
    const next = `${folderName(name)}-${String(earlier.length + 1).padStart(3, '0')}${suffix}`
    return `${ARCHIVE}/${earlier.find((file) => file.endsWith(suffix)) ?? next}`
  }

  async readState(): Promise<ProjectState> {
    return readState((await this.files.read(STATE)) ?? '')
  }

  async changeState(change: StateChange): Promise<void> {
    await this.files.change(STATE, (text = '') => updateState(text, change))
  }

  async readBrief(key: string): Promise<string | undefined> {
    return this.files.read(`${await this.sessionPath(key)}/brief.md`)
  }

  async writeBrief(key: string, text: string): Promise<void> {
    await this.write(`${await this.sessionPath(key)}/brief.md`, text)
  }

  async readReport(key: string): Promise<string | undefined> {
    return this.files.read(`${await this.sessionPath(key)}/report.md`)
  }

  async writeReport(key: string, report: SessionReport | string): Promise<void> {
    const text = typeof report === 'string' ? report : renderReport(report)
    await this.write(`${await this.sessionPath(key)}/report.md`, text)
  }

  /** A template in .ctx/templates wins over the built-in one. */
  async templates(): Promise<Templates> {
    const templates = { ...BUILT_IN_TEMPLATES }
    for (const type of SESSION_TYPES) {
      const own = await this.files.read(`.ctx/templates/${type}.md`)
      if (own?.trim()) templates[type] = plainText(own)
    }
    return templates
  }

  async readMemory(): Promise<{ project?: string; scratchpad?: string }> {
    const [project, scratchpad] = await Promise.all([this.files.read(PROJECT), this.files.read(SCRATCHPAD)])
    return { project: project && plainText(project), scratchpad: scratchpad && plainText(scratchpad) }
  }

  /** The initial text of project.md. */
  async firstMemory(): Promise<string> {
    const entries = (await this.files.list('.')).filter((name) => !/^(\.|node_modules\/)/.test(name))
    // Both files are optional, so a read error is ignored.
    const tryRead = (path?: string) => (path ? this.files.read(path).catch(() => undefined) : undefined)
    return initialProjectNotes({
      name: basename(this.root),
      entries,
      readme: await tryRead(entries.find((name) => /^readme(\.\w+)?$/i.test(name))),
      packageJson: await tryRead('package.json'),
    })
  }

  /** A session's folder, relative to the workspace: the one that has its brief, else one made for it, else its key. */
  async sessionPath(key: string): Promise<string> {
    const { phase, name } = splitKey(key)
    const usual = `${(await this.phasePaths(phase))[0] ?? ''}/${folderName(name)}`
    if (this.files.has(`${usual}/brief.md`)) return usual
    const found = (await this.finder())(key)
    const [brief] = await this.briefsIn(found)
    return brief ? dirname(brief) : found[0] ? `${SESSIONS}/${found[0]}` : usual
  }

  /** The paths of all briefs that could be a session's. The first is used. */
  async briefsOf(key: string): Promise<string[]> {
    return this.briefsIn((await this.finder())(key))
  }

  readFile(path: string): Promise<string | undefined> {
    return this.files.read(path)
  }

  /** Made once, since a plan may have thousands of sessions. Waggle itself only creates folders at the usual path. */
  private finder(): Promise<(key: string) => string[]> {
    return (this.findFolders ??= this.sessionFolders().then(async (folders) =>
      folders.length === 0 ? () => [] : folderFinder(await this.readPlan(), folders),
    ))
  }

  private async briefsIn(folders: string[]): Promise<string[]> {
    const paths = folders.map((folder) => `${SESSIONS}/${folder}/brief.md`)
    const texts = await Promise.all(paths.map((path) => this.files.read(path)))
    return paths.filter((_, index) => texts[index] !== undefined)
  }

  private async sessionFolders(): Promise<[string, string][]> {
    const inPhases = (await this.foldersIn(SESSIONS)).map(async (phase) =>
      (await this.foldersIn(`${SESSIONS}/${phase}`)).map((name): [string, string] => [phase, name]),
    )
    return (await Promise.all(inPhases)).flat()
  }

  /** A phase's existing folders, or else the one to create. */
  private async phasePaths(id: string): Promise<string[]> {
    const found = (await this.foldersIn(SESSIONS)).filter((folder) => isPhaseFolder(folder, id))
    return (found.length > 0 ? found : [folderName(`phase-${id}`)]).map((folder) => `${SESSIONS}/${folder}`)
  }

  private async foldersIn(path: string): Promise<string[]> {
    return (await this.files.list(path)).filter((name) => name.endsWith('/')).map((name) => name.slice(0, -1))
  }

  private async write(path: string, text: string): Promise<void> {
    await this.files.change(path, () => text)
  }
}

export const openCtx = (root: string): Ctx => new Ctx(resolve(root))
