/** A check runs in a new working copy, so that it sees only what would land, and what it writes goes nowhere. */
import { mkdir, rename, rm } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import type { WorkspaceRef } from '../../../domain/run/input.js'
import { listIfPresent, unlessMissing } from '../../fs/atomic.js'
import { isWithin } from '../../fs/paths.js'
import { tempFolder } from '../../workspace/folders.js'
import { entryAt } from '../disk.js'
import { toBytePath, type BytePath } from '../names.js'
import { recordFile } from '../records.js'
import { checkCopiesOf, recordsOf, type Repository } from '../repository.js'
import type { TreeEntry } from '../trees.js'
import { changedSince, writeMarker } from './changed-files.js'
import { workspaceAt } from './copy-git.js'
import { createCopy, markerOf, placeAt, readWorkspace } from './create.js'
import { JUNK } from './ignored-files.js'
import { pathsOf, type Overlay } from './overlays.js'

export interface CheckCopyRequest {
  tree: string
  /** The tree that `git diff` compares with. With none, that is the user's last commit. */
  base?: string
  overlays?: Overlay[]
  mounted: boolean
}

export interface CheckCopy {
  workspace: WorkspaceRef
  /** The files that have changed since the copy was made, as they are now. */
  writtenFiles: () => Promise<[BytePath, TreeEntry][]>
}

/** What a finished copy holds that the next one in its place may take over. `overlaid` lists packages that it may not. */
const reusableSchema = z.object({
  installed: z.array(z.string()),
  mounted: z.boolean(),
  overlaid: z.array(z.string()),
})

const inUse = new Set<string>()

/** Passes over a copy that another process is using, so that a slow check there holds up none here. */
async function takeFolder(repository: Repository, number = 0): Promise<string> {
  const folder = join(checkCopiesOf(repository), String(number))
  if ((await repository.isLocked(folder)) || inUse.has(folder)) return takeFolder(repository, number + 1)
  inUse.add(folder)
  return folder
}

/**
 * Whether the workspace and the last copy still have the same dependencies, but for `overlaid`. Copying them takes
 * far longer than finding that out.
 */
async function areUnchanged(
  { installed, overlaid }: z.infer<typeof reusableSchema>,
  sides: { folder: string; marker: string }[],
): Promise<boolean> {
  const found = await Promise.all(
    sides.map(async ({ folder, marker }) => {
      const changed = await changedSince(folder, installed, marker)
      // A new cache changes the dependency folder itself, so that one is compared by its entries.
      const entries = await Promise.all(
        installed.map(async (path) =>
          (await listIfPresent(join(folder, path))).map((name) => join(path, name)),
        ),
      )
      const counts = (path: string) =>
        !JUNK.includes(basename(path)) && !overlaid.some((each) => isWithin(each, path))
      return changed.every((path) => installed.includes(path)) && entries.flat().filter(counts).sort()
    }),
  )
  return found.every((entries) => entries && isDeepStrictEqual(entries, found[0]))
}

export async function withCheckCopy<Result>(
  repository: Repository,
  { overlays = [], ...request }: CheckCopyRequest,
  work: (copy: CheckCopy) => Promise<Result>,
): Promise<Result> {
  const place = placeAt(repository, await takeFolder(repository))
  const records = recordsOf(repository, place.path)
  const reusable = recordFile(join(records, 'reusable.json'), reusableSchema)
  const marker = markerOf(repository, place.path)

  async function prepare(scratch: string): Promise<void> {
    await writeMarker(join(scratch, 'read'))
    const { ignored } = await readWorkspace(repository)
    const { installed } = ignored
    const last = await reusable.read().catch(() => undefined)
    const canReuse =
      last?.mounted === request.mounted &&
      isDeepStrictEqual(last.installed, installed) &&
      (await areUnchanged(last, [
        { folder: repository.root, marker: join(records, 'read') },
        { folder: place.path, marker },
      ]))

    const old = placeAt(repository, join(scratch, 'old', 'copy'))
    await mkdir(dirname(old.top))
    await unlessMissing(rename(records, join(scratch, 'old', 'records')))
    await unlessMissing(rename(place.top, old.top))
    const stale = canReuse ? last.overlaid : []
    for (const path of stale) await rm(join(old.path, path), { recursive: true, force: true })
    const usersOwn = { folder: repository.root, packages: stale, files: [], at: Infinity }
    const content = {
      ...request,
      overlays: [usersOwn, ...overlays],
      ignored,
      installedIn: canReuse ? old.path : undefined,
    }
    await createCopy(repository, place, content, { scratch })
    await rename(join(scratch, 'read'), join(records, 'read'))
    const overlaid = overlays
      .flatMap(pathsOf)
      .filter((path) => installed.some((each) => isWithin(path, each)))
    await reusable.write({ installed, mounted: request.mounted, overlaid })
  }

  async function writtenFiles(): Promise<[BytePath, TreeEntry][]> {
    const found: [BytePath, TreeEntry][] = []
    for (const name of (await changedSince(place.path, [''], marker)).map(toBytePath)) {
      const entry = await entryAt(place.path, name).catch(() => undefined)
      if (entry) found.push([name, entry])
    }
    return found
  }

  return repository
    .locked(place.top, async (scratch) => {
      await prepare(scratch)
      const workspace = workspaceAt(repository, place.path, request.mounted)
      // The last copy is removed while the check runs. The lock's holder clears whatever that leaves.
      const removing = rm(join(scratch, 'old'), { recursive: true, force: true }).catch(() => undefined)
      return work({ workspace, writtenFiles }).finally(() => removing)
    })
    .finally(() => inUse.delete(place.top))
}

export async function removeCheckCopies(repository: Repository): Promise<void> {
  for (const name of await listIfPresent(checkCopiesOf(repository))) {
    const { top, path } = placeAt(repository, join(checkCopiesOf(repository), name))
    if (await repository.isLocked(top)) continue
    await repository.locked(top, async () => {
      for (const folder of [recordsOf(repository, path), top, tempFolder(repository.env, path)])
        await rm(folder, { recursive: true, force: true })
    })
  }
}
