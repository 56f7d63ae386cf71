/** The working copy of a session or an isolated run, which lasts until its work has landed. */
import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { rename, rm, utimes, writeFile } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { z } from 'zod'
import { WaggleError } from '../../../domain/errors.js'
import type { WorkspaceRef } from '../../../domain/run/input.js'
import { unlessMissing } from '../../fs/atomic.js'
import { hashOf } from '../../hash.js'
import { tempFolder } from '../../workspace/folders.js'
import { snapshotPaths } from '../ignore-rules.js'
import { apply, wasApplied } from '../journal.js'
import { type BytePath, fromBytePath, statIn } from '../names.js'
import { recordFile, type RecordFile } from '../records.js'
import { recordsOf, type Repository, sessionsOf } from '../repository.js'
import { snapshot } from '../snapshot.js'
import { mergeTrees, namesIn } from '../trees.js'
import { snapshotWorkspace } from '../whole-snapshot.js'
import { writeMarker } from './changed-files.js'
import { conflictSchema, markConflict, SIDES, stillOpen } from './conflicts.js'
import { workspaceAt, writeCopyGit, type CopyPlace } from './copy-git.js'
import { createCopy, markerOf, placeAt, readWorkspace } from './create.js'
import { applyOverlay, overlaysInEffect, pathsOf, unlandedIn, type Overlay } from './overlays.js'

const submissionSchema = z.object({
  tree: z.string(),
  brief: z.string(),
  reply: z.string(),
  mends: z.array(z.string()).optional(),
})
/** Work that its agent has finished: the folder's tree, a hash of the brief, its last reply, and the checks that it mends. */
type Submission = z.infer<typeof submissionSchema>

const stateSchema = z.object({
  /** The folder's work is what differs from this tree. */
  base: z.string(),
  madeAt: z.number(),
  mounted: z.boolean().default(false),
  conflicts: z.array(conflictSchema),
  /** The folders of the overlays that it has been given. */
  overlays: z.array(z.string()).default([]),
  submitted: submissionSchema.optional(),
  /** Written before a folder changes. It takes effect if, and only if, that change is applied. */
  pending: z
    .object({ id: z.string(), landing: z.boolean(), base: z.string(), conflicts: z.array(z.string()) })
    .optional(),
  /** Only release 0.1.0 recorded a landing here, and in `pending`. */
  landed: z.object({ from: z.string(), to: z.string() }).optional(),
})
type State = z.infer<typeof stateSchema>

export class SessionFolder {
  readonly path: string
  readonly #place: CopyPlace
  readonly #repository: Repository
  readonly #state: RecordFile<State>

  constructor(repository: Repository, key: string) {
    const label = basename(key)
      .replace(/[^\w-]+/g, '-')
      .slice(0, 24)
    const top = join(sessionsOf(repository), `${label}-${hashOf(key, 8)}`)
    const stateOf = (path: string) => join(recordsOf(repository, path), 'session.json')
    // Release 0.1.0 did not nest the copy of a monorepo's package.
    this.#place = existsSync(stateOf(top)) ? { top, path: top } : placeAt(repository, top)
    this.path = this.#place.path
    this.#repository = repository
    this.#state = recordFile(stateOf(this.path), stateSchema)
  }

  /** Creates the folder from the current workspace. An existing folder with unmerged work is kept, as is any with `keep`. */
  open({ mounted = false, keep = false } = {}): Promise<{ fresh: boolean; workspace: WorkspaceRef }> {
    return this.#locked(async (scratch) => {
      const repository = this.#repository
      const fresh = !keep && !(await this.#hasWork())
      if (fresh) {
        await this.#discard(scratch)
        const madeAt = Date.now()
        const [{ tree, ignored }, overlays] = await Promise.all([
          readWorkspace(repository),
          overlaysInEffect(repository),
        ])
        const state = {
          base: tree,
          madeAt,
          mounted,
          conflicts: [],
          overlays: overlays.map(({ folder }) => folder),
        }
        const content = { tree, base: tree, ignored, overlays, mounted }
        const beforePublishing = () => this.#state.write(state)
        await createCopy(repository, placeAt(repository, this.#place.top), content, {
          scratch,
          beforePublishing,
        })
      }
      return { fresh, workspace: workspaceAt(repository, this.path, mounted) }
    })
  }

  /** The workspace as the folder last took it in. */
  base(): Promise<string> {
    return this.#locked(async () => (await this.#currentState()).base)
  }

  /** When the folder was copied from the workspace. */
  madeAt(): Promise<number> {
    return this.#locked(async () => (await this.#currentState()).madeAt)
  }

  /** The folder's work, as a change from one tree to another. `conflicts` lists the files that are not resolved. */
  change(): Promise<{ from: string; to: string; conflicts: string[] }> {
    return this.#locked(async () => {
      const state = await this.#currentState()
      const to = await this.#snapshot(state)
      const from = state.landed?.to === to ? state.landed.from : state.base
      return { from, to, conflicts: await this.#unresolved(state) }
    })
  }

  /** What the session did to ignored files, which are those outside its snapshot `tree`. Undefined if it did nothing. */
  overlay(tree?: string): Promise<Overlay | undefined> {
    return this.#locked(async () => {
      const state = await this.#currentState()
      return this.#overlay(state, tree ?? (await this.#snapshot(state)))
    })
  }

  /** Merges the workspace as it is now into this folder. */
  catchUp(): Promise<{ tree: string; base: string; conflicts: string[] }> {
    return this.#locked(async (scratch) => {
      const repository = this.#repository
      let state = await this.#currentState()
      const [ours, theirs] = await Promise.all([this.#snapshot(state), snapshotWorkspace(repository)])
      const { tree, conflicts } = await mergeTrees(repository, { base: state.base, ours, theirs }, SIDES)
      await this.#addOverlays(state, ours, scratch)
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
      await writeCopyGit(repository, this.#place, state, scratch)
      return { tree, base: theirs, conflicts: await this.#unresolved(state) }
    })
  }

  /** Records that the work is finished and awaits its landing, or with no argument that it is not. */
  submit(submitted?: Submission): Promise<void> {
    return this.#locked(async () => this.#state.write({ ...(await this.#currentState()), submitted }))
  }

  /** The submission, unless the folder has changed since. */
  submission(): Promise<Submission | undefined> {
    return this.#locked(async () => {
      const state = existsSync(this.path) ? await this.#currentState() : undefined
      return state?.submitted && state.submitted.tree === (await this.#snapshot(state))
        ? state.submitted
        : undefined
    })
  }

  /** Records that `tree`, a snapshot of this folder, has landed, and that its overlay is kept. */
  markLanded(tree: string): Promise<void> {
    return this.#locked(async () => {
      if (!existsSync(this.path)) return
      await writeMarker(markerOf(this.#repository, this.path))
      const state = await this.#currentState()
      await this.#state.write({ ...state, base: tree, conflicts: [], submitted: undefined })
    })
  }

  /** The change that release 0.1.0 landed from this folder. One that it left half applied is finished first. */
  releasedLanding(): Promise<State['landed']> {
    return this.#locked(async () =>
      existsSync(this.path) && (await this.#state.read()) ? (await this.#currentState()).landed : undefined,
    )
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

  /** Reads the state, after resolving any pending change. */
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
    }
    await this.#state.write(state)
    return state
  }

  /** A change to .gitignore must not make a base file look deleted, or a copied ignored file look like the session's work. */
  #snapshot({ base, madeAt }: State): Promise<string> {
    const isUnchangedCopy = async (name: BytePath) => {
      const [copy, original] = await Promise.all([
        statIn(this.path, name),
        statIn(this.#repository.root, name),
      ])
      return (
        copy && copy.mtimeMs < madeAt && copy.mtimeMs === original?.mtimeMs && copy.size === original.size
      )
    }
    const listFiles = async (scratch: string) => {
      const inBase = await namesIn(this.#repository, base)
      const names = await snapshotPaths(this.#repository, this.path, scratch, inBase)
      const known = new Set(inBase)
      const covered: BytePath[] = []
      for (const name of names) if (known.has(name) || !(await isUnchangedCopy(name))) covered.push(name)
      return covered
    }
    // Left out, the file would land as a deletion.
    const onSkipped = ({ path }: { path: string }) => {
      throw new WaggleError(`${join(this.path, path)} cannot be read. Make it readable, or delete it.`, {
        code: 'setup',
      })
    }
    return snapshot(this.#repository, this.path, { listFiles, onSkipped })
  }

  async #overlay({ madeAt, mounted, overlays }: State, tree: string): Promise<Overlay | undefined> {
    const repository = this.#repository
    const marker = markerOf(repository, this.path)
    if (!existsSync(marker))
      await writeFile(marker, '').then(() => utimes(marker, madeAt / 1000, madeAt / 1000))
    const found = await unlandedIn(repository, this.path, {
      tree,
      marker,
      sources: [repository.root, ...overlays],
    })
    if (pathsOf(found).length === 0) return undefined
    return { ...found, folder: this.path, at: Infinity, refersTo: mounted ? undefined : this.path }
  }

  /** Adds the overlays of sessions that have landed since, and notes them in `state`. The folder's own changes win. */
  async #addOverlays(state: State, tree: string, scratch: string): Promise<void> {
    const repository = this.#repository
    const added = (await overlaysInEffect(repository)).filter(
      ({ folder }) => !state.overlays.includes(folder),
    )
    if (added.length === 0) return
    const own = await this.#overlay(state, tree)
    const into = {
      target: this.path,
      refersTo: state.mounted ? repository.root : this.path,
      except: own && pathsOf(own),
    }
    for (const overlay of added) await applyOverlay(repository, overlay, into, scratch)
    state.overlays.push(...added.map(({ folder }) => folder))
    await this.#state.write(state)
  }

  /** Conflicted files that still hold markers, or are unchanged beside their `.waggle-conflict` note. */
  async #unresolved({ conflicts }: State): Promise<string[]> {
    return (await stillOpen(this.path, conflicts)).map(({ name }) => fromBytePath(name))
  }

  async #hasWork(): Promise<boolean> {
    if (!existsSync(this.path)) return false
    const state = await this.#currentState()
    return (
      state.submitted !== undefined ||
      (await this.#snapshot(state)) !== state.base ||
      (await this.#unresolved(state)).length > 0 ||
      (await this.#overlay(state, state.base)) !== undefined
    )
  }

  /** Renames the folder atomically, since a half-deleted one would look like a session that deleted files. */
  async #discard(scratch: string): Promise<void> {
    await unlessMissing(rename(this.#place.top, join(scratch, 'old')))
    for (const folder of [
      recordsOf(this.#repository, this.path),
      tempFolder(this.#repository.env, this.path),
    ])
      await rm(folder, { recursive: true, force: true })
  }
}
