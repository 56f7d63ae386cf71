/** A session's own copy of the workspace, and the merging of its changes back. */
import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { mkdir, rename, rm } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { z } from 'zod'
import { WaggleError } from '../../domain/errors.js'
import { unlessMissing } from '../fs/atomic.js'
import { hashOf } from '../hash.js'
import { conflictSchema, markConflict, SIDES, stillOpen } from './conflicts.js'
import { snapshotPaths } from './ignore-rules.js'
import { apply, wasApplied } from './journal.js'
import { type BytePath, fromBytePath } from './names.js'
import { recordFile, type RecordFile } from './records.js'
import { recordsOf, type Repository, sessionsOf } from './repository.js'
import { snapshot } from './snapshot.js'
import { addPackages, isUnchangedCopy, keepPackages, copyIgnoredFiles } from './ignored-files.js'
import { editsBetween, mergeTrees, namesIn } from './trees.js'

const stateSchema = z.object({
  /** The folder's work is what differs from this tree. */
  base: z.string(),
  /** The snapshots returned since `base` was set. Landing an older one would undo what has been merged in since. */
  trees: z.array(z.string()),
  madeAt: z.number(),
  conflicts: z.array(conflictSchema),
  landed: z.object({ from: z.string(), to: z.string() }).optional(),
  /** Written before a folder changes. It takes effect if, and only if, that change is applied. */
  pending: z
    .object({ id: z.string(), landing: z.boolean(), base: z.string(), conflicts: z.array(z.string()) })
    .optional(),
})
type State = z.infer<typeof stateSchema>

export interface Landing {
  /** If there are any, nothing has changed: call `catchUp`, and land again. */
  clashes: string[]
  files: string[]
  /** The tree that the session's change starts from, for `commitToUser`. */
  from: string
}

export class SessionFolder {
  readonly path: string
  readonly #repository: Repository
  readonly #state: RecordFile<State>

  constructor(repository: Repository, key: string) {
    const label = basename(key)
      .replace(/[^\w-]+/g, '-')
      .slice(0, 24)
    this.path = join(sessionsOf(repository), `${label}-${hashOf(key, 8)}`)
    this.#repository = repository
    this.#state = recordFile(join(recordsOf(repository, this.path), 'session.json'), stateSchema)
  }

  /** Creates the folder from the current workspace. An existing folder with unmerged work is kept. */
  open(): Promise<{ fresh: boolean }> {
    return this.#locked(async (scratch) => {
      if (await this.#hasWork()) return { fresh: false }
      await this.#discard(scratch)
      const repository = this.#repository
      const madeAt = Date.now()
      const base = await snapshot(repository, repository.root)
      const tempFolder = join(scratch, 'new')
      await mkdir(tempFolder)
      const env = { GIT_WORK_TREE: tempFolder, GIT_INDEX_FILE: join(scratch, 'index') }
      await repository.git(['read-tree', '--reset', '-u', base], { cwd: tempFolder, env })
      await copyIgnoredFiles(repository, tempFolder, this.path)
      await addPackages(repository, tempFolder, this.path)
      await this.#state.write({ base, trees: [], madeAt, conflicts: [] })
      await mkdir(dirname(this.path), { recursive: true })
      await rename(tempFolder, this.path)
      return { fresh: true }
    })
  }

  snapshot(): Promise<string> {
    return this.#locked(async () => {
      const state = await this.#currentState()
      const tree = await this.#snapshot(state)
      await this.#recordSnapshot(state, tree)
      return tree
    })
  }

  /** Merges the workspace as it is now into this folder. `conflicts` is what `unresolved` would give. */
  catchUp(): Promise<{ tree: string; base: string; conflicts: string[] }> {
    return this.#locked(async () => {
      const repository = this.#repository
      let state = await this.#currentState()
      const [ours, theirs] = await Promise.all([this.#snapshot(state), snapshot(repository, repository.root)])
      const { tree, conflicts } = await mergeTrees(repository, { base: state.base, ours, theirs }, SIDES)
      if (theirs !== state.base) {
        const id = randomUUID()
        await this.#state.write({ ...state, pending: { id, landing: false, base: theirs, conflicts } })
        const clashes = await apply(repository, { id, from: ours, to: tree, folder: this.path })
        if (clashes.length > 0) {
          throw new WaggleError(
            `The workspace's changes would overwrite ignored or just edited files in ${this.path}: ${clashes.slice(0, 5).map(fromBytePath).join(', ')}. Move them away, and try again.`,
            { code: 'conflict' },
          )
        }
        state = await this.#currentState()
      }
      await Promise.all([addPackages(repository, this.path), this.#recordSnapshot(state, tree)])
      return { tree, base: theirs, conflicts: await this.#unresolved(state) }
    })
  }

  /** Conflicted files that still hold markers, or are unchanged beside their `.waggle-conflict` note. */
  unresolved(): Promise<string[]> {
    return this.#locked(async () => this.#unresolved(await this.#currentState()))
  }

  /** Applies the change from the base to `tree` to the workspace. An outdated tree or an open conflict clashes. */
  land({ tree }: { tree: string }): Promise<Landing> {
    return this.#locked(async () => {
      const repository = this.#repository
      const state = await this.#currentState()
      const repeated = state.landed?.to === tree ? state.landed : undefined
      const from = repeated?.from ?? state.base
      const files = (await editsBetween(repository, from, tree)).map(({ name }) => fromBytePath(name))
      if (!repeated) {
        if (tree !== from && !state.trees.includes(tree)) return { clashes: files, files: [], from }
        const unresolved = await this.#unresolved(state)
        if (unresolved.length > 0) return { clashes: unresolved, files: [], from }
        const id = randomUUID()
        await this.#state.write({ ...state, pending: { id, landing: true, base: tree, conflicts: [] } })
        const clashes = await apply(repository, { id, from, to: tree, folder: repository.root })
        if (clashes.length > 0) return { clashes: clashes.map(fromBytePath), files: [], from }
      }
      await keepPackages(repository, this.path, state.madeAt)
      return { clashes: [], files, from }
    })
  }

  hasWork(): Promise<boolean> {
    return this.#locked(() => this.#hasWork())
  }

  remove(): Promise<void> {
    return this.#locked(async (scratch) => {
      if (await this.#hasWork()) {
        throw new WaggleError(
          `${this.path} holds work that is not merged. Merge it, or delete that folder yourself.`,
          { code: 'conflict' },
        )
      }
      await this.#discard(scratch)
    })
  }

  #locked<T>(work: (scratch: string) => Promise<T>): Promise<T> {
    return this.#repository.locked(`session ${this.path}`, work)
  }

  /** Reads the state, after resolving any pending catch-up or landing. */
  async #currentState(): Promise<State> {
    const stored = existsSync(this.path) ? await this.#state.read() : undefined
    if (!stored) {
      throw new WaggleError(
        `The session folder ${this.path} is gone, or has lost its record. Move away what is left of it, and run the session again.`,
        { code: 'setup' },
      )
    }
    const { pending, ...state } = stored
    if (!pending) return state
    const { root } = this.#repository
    if (await wasApplied(this.#repository, pending.landing ? root : this.path, pending.id)) {
      const marked = await Promise.all(pending.conflicts.map((name) => markConflict(this.path, root, name)))
      const older = state.conflicts.filter(({ name }) => !pending.conflicts.includes(name))
      state.conflicts = pending.landing ? [] : [...older, ...marked]
      if (pending.landing) state.landed = { from: state.base, to: pending.base }
      state.base = pending.base
      state.trees = []
    }
    await this.#state.write(state)
    return state
  }

  /** A change to .gitignore must not make a base file look deleted, or a copied ignored file look like the session's work. */
  #snapshot({ base, madeAt }: State): Promise<string> {
    return snapshot(this.#repository, this.path, async (scratch) => {
      const inBase = await namesIn(this.#repository, base)
      const names = await snapshotPaths(this.#repository, this.path, scratch, inBase)
      const known = new Set(inBase)
      const covered: BytePath[] = []
      for (const name of names)
        if (known.has(name) || !(await isUnchangedCopy(this.#repository, this.path, name, madeAt)))
          covered.push(name)
      return covered
    })
  }

  async #recordSnapshot(state: State, tree: string): Promise<void> {
    if (!state.trees.includes(tree)) await this.#state.write({ ...state, trees: [...state.trees, tree] })
  }

  async #unresolved({ conflicts }: State): Promise<string[]> {
    return (await stillOpen(this.path, conflicts)).map(({ name }) => fromBytePath(name))
  }

  async #hasWork(): Promise<boolean> {
    if (!existsSync(this.path)) return false
    const state = await this.#currentState()
    return (await this.#snapshot(state)) !== state.base || (await this.#unresolved(state)).length > 0
  }

  /** Renames the folder atomically, since a half-deleted one would look like a session that deleted files. */
  async #discard(scratch: string): Promise<void> {
    await unlessMissing(rename(this.path, join(scratch, 'old')))
    await rm(recordsOf(this.#repository, this.path), { recursive: true, force: true })
  }
}
