/**
 * The files that `snapshotPaths` gives for the workspace, kept up to date without listing them all again. A folder is
 * read only if its stamp has changed, and git is asked only about new names.
 */
import { type Dirent, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { codeOf } from '../../domain/errors.js'
import { readPlainFile } from './disk.js'
import { isFileOrLink, VENV_MARKER } from './ignore-rules.js'
import { type BytePath, fromBytePath, parentsOf, pathIn } from './names.js'
import { timeSlicer } from './time-slicer.js'
import type { Repository } from './repository.js'
import { isRepository, Scope } from './scope.js'
import { isSame, stampOf } from './stamp.js'

/** Here a folder's name is its prefix: it ends in a slash, or is empty for the root. */
interface Folder {
  stamp?: string
  /** Its files, links and folders, ignored or not. */
  entries: Set<BytePath>
  scope: Scope
  /** All in this folder that decides what is ignored below it. */
  rules: string
  hasGitignoreAbove: boolean
  isVenv?: boolean
}

const bare = (name: BytePath): BytePath => (name.endsWith('/') ? name.slice(0, -1) : name)
const parentOf = (name: BytePath): BytePath => name.slice(0, bare(name).lastIndexOf('/') + 1)

/** Git refuses these names in a tree. */
const isRefused = (name: BytePath): boolean => /(^|\/)\.git\/?$/i.test(name)
const isListed = (entry: Dirent): boolean =>
  entry.isDirectory() || entry.isFile() || (entry.isSymbolicLink() && entry.name !== '.gitmodules')

/** Such a failure says nothing of a folder. If it were taken for empty, its files would later look new. */
const mayPass = (error: unknown): boolean =>
  /^E(MFILE|NFILE|NOMEM|IO|STALE|TIMEDOUT)$/.test(String(codeOf(error)))

/** Like git, this takes a folder that it cannot read for empty, unless that is the root. */
export function readFolder(root: string, folder: BytePath): Set<BytePath> {
  try {
    const entries = readdirSync(pathIn(root, folder), { withFileTypes: true, encoding: 'latin1' })
    return new Set(
      entries.filter(isListed).map((entry) => folder + entry.name + (entry.isDirectory() ? '/' : '')),
    )
  } catch (error) {
    if (folder === '' || mayPass(error)) throw error
    return new Set()
  }
}

/** Git does not follow a .gitignore that is a link. */
function readGitignore(root: string, folder: BytePath): string {
  try {
    return readPlainFile(pathIn(root, `${folder}.gitignore`)).toString('latin1')
  } catch (error) {
    if (mayPass(error)) throw error
    return ''
  }
}

export class Listing {
  /** The names that were added or removed. Whoever has acted on them clears it. */
  readonly changed = new Set<BytePath>()
  readonly #files = new Set<BytePath>()
  /** Those that are not ignored, each before those in it. */
  readonly #folders = new Map<BytePath, Folder>()
  /** The files that the user's git tracks though a rule ignores them, and whether each exists. */
  #trackedButIgnored = new Map<BytePath, boolean>()
  #isTrackedStale = true

  has(name: BytePath): boolean {
    return this.#files.has(name) || this.#trackedButIgnored.get(name) === true
  }

  names(): BytePath[] {
    return [
      ...this.#files,
      ...[...this.#trackedButIgnored.keys()].filter((name) => !this.#files.has(name) && this.has(name)),
    ]
  }

  async update(repository: Repository): Promise<void> {
    await this.#read(repository, [...this.#folders.keys()])
    for (const [name, existed] of this.#trackedButIgnored) {
      const exists = await isFileOrLink(repository.root, name).catch(() => false)
      if (exists !== existed) this.changed.add(name)
      this.#trackedButIgnored.set(name, exists)
    }
  }

  /** Lists a file that is about to be written, unless it is ignored. It reads only the folders above that file. */
  async reserve(repository: Repository, name: BytePath): Promise<boolean> {
    const parents = ['', ...parentsOf(name).map((parent) => `${parent}/`)]
    await this.#read(repository, parents)
    if (this.#files.has(name) || this.#trackedButIgnored.has(name)) return true
    const depth = parents.findLastIndex((parent) => this.#folders.has(parent))
    const [folder, next = name] = [this.#folders.get(parents[depth] ?? ''), parents[depth + 1]]
    if (!folder || folder.isVenv === true || folder.entries.has(next)) return false
    if ((await folder.scope.notIgnored(repository, [name], folder.hasGitignoreAbove)).length === 0)
      return false
    // This saves asking git again. If the write fails, the next reading of the folder drops the name.
    if (next === name && !name.endsWith(VENV_MARKER)) {
      folder.entries.add(name)
      folder.stamp = undefined
      this.#add(name)
    }
    return true
  }

  /** Reads those of the folders that are known, and then any new ones in them, a level at a time. */
  async #read(repository: Repository, known: BytePath[]): Promise<void> {
    const yieldIfDue = timeSlicer()
    let names = this.#folders.size > 0 ? known : ['']
    for (let areNew = this.#folders.size === 0; names.length > 0; areNew = true) {
      const found: BytePath[][] = []
      for (const name of names) {
        const folder = this.#folders.get(name)
        if (!folder && !areNew) continue
        const stamp = stampOf(pathIn(repository.root, name))
        const isPlain = name !== '' && folder?.rules === ''
        if (isPlain && isSame(stamp, folder.stamp)) continue
        found.push(await this.#newNamesIn(repository, name, stamp))
        await yieldIfDue()
      }
      names = await this.#admit(repository, found.flat())
    }
    if (this.#isTrackedStale) this.#findTracked()
  }

  async #newNamesIn(repository: Repository, name: BytePath, stamp: string | undefined): Promise<BytePath[]> {
    const { root } = repository
    const [old, parent] = [this.#folders.get(name), name ? this.#folders.get(parentOf(name)) : undefined]
    const entries = old && isSame(stamp, old.stamp) ? old.entries : readFolder(root, name)

    const hasGit = entries.has(`${name}.git`) || entries.has(`${name}.git/`)
    const isTop = !parent || (hasGit && isRepository(join(root, fromBytePath(name))))
    const scope = !isTop ? parent.scope : old?.scope.prefix === name ? old.scope : new Scope(repository, name)
    if (isTop && (await scope.refresh(repository))) this.#isTrackedStale = true
    const hasGitignore = entries.has(`${name}.gitignore`)
    const rules = [
      hasGit || isTop ? `git ${isTop ? scope.rules : 'without HEAD'}\0` : '',
      entries.has(name + VENV_MARKER) ? 'venv\0' : '',
      hasGitignore ? `rules ${readGitignore(root, name)}` : '',
    ].join('')

    const kept = old?.rules === rules ? old : undefined
    if (rules !== (old?.rules ?? '')) this.#isTrackedStale = true
    for (const entry of old?.entries ?? []) if (!kept || !entries.has(entry)) this.#remove(entry)
    const hasGitignoreAbove = hasGitignore || (!isTop && parent.hasGitignoreAbove)
    this.#folders.set(name, { stamp, entries, scope, rules, hasGitignoreAbove, isVenv: kept?.isVenv })
    return [...entries].filter((entry) => !kept?.entries.has(entry) && !isRefused(entry))
  }

  /** Adds the files that are not ignored, and returns the folders. */
  async #admit(repository: Repository, names: BytePath[]): Promise<BytePath[]> {
    const admitted: BytePath[][] = []
    const parents = names.map((name) => this.#folders.get(parentOf(name)))
    for (const scope of new Set(parents.flatMap((parent) => parent?.scope ?? []))) {
      const asked = names.filter((_, index) => parents[index]?.scope === scope)
      const hasRules = parents.some((parent) => parent?.scope === scope && parent.hasGitignoreAbove)
      const kept = new Set(await scope.notIgnored(repository, asked.map(bare), hasRules))
      admitted.push(asked.filter((name) => kept.has(bare(name))))
    }
    for (const marker of admitted.flat().filter((name) => name.endsWith(`/${VENV_MARKER}`))) {
      const folder = this.#folders.get(parentOf(marker))
      if (folder && folder.scope.prefix !== parentOf(marker)) folder.isVenv = true
    }
    const listed = admitted.flat().filter((name) => !this.#folders.get(parentOf(name))?.isVenv)
    for (const name of listed) if (!name.endsWith('/')) this.#add(name)
    return listed.filter((name) => name.endsWith('/'))
  }

  #findTracked(): void {
    const earlier = this.#trackedButIgnored
    this.#trackedButIgnored = new Map()
    for (const [prefix, { scope }] of this.#folders)
      if (scope.prefix === prefix)
        for (const name of scope.tracked)
          if (!this.#files.has(name) && !scope.isOwn(name))
            this.#trackedButIgnored.set(name, earlier.get(name) ?? false)
    for (const name of earlier.keys()) if (!this.#trackedButIgnored.has(name)) this.changed.add(name)
    this.#isTrackedStale = false
  }

  #add(name: BytePath): void {
    this.#files.add(name)
    this.changed.add(name)
  }

  #remove(name: BytePath): void {
    if (this.#files.delete(name)) this.changed.add(name)
    const folder = this.#folders.get(name)
    if (!folder) return
    if (folder.rules !== '') this.#isTrackedStale = true
    for (const entry of folder.entries) this.#remove(entry)
    this.#folders.delete(name)
  }
}
