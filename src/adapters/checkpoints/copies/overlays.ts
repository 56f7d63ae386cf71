/**
 * Changes to ignored files, installed packages among them, never land. An overlay holds those of one session, so
 * that they are not lost, and so that later sessions can build on them.
 */
import { existsSync } from 'node:fs'
import { lstat, mkdir, rename, rm } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { z } from 'zod'
import { PLAN_PATH } from '../../../domain/agent/plan-file.js'
import type { Unlanded } from '../../../domain/checks/unlanded.js'
import { listIfPresent, unlessMissing } from '../../fs/atomic.js'
import { isWithin } from '../../fs/paths.js'
import { ownFolders } from '../ignore-rules.js'
import { obstacleTo, toBytePath } from '../names.js'
import { recordFile } from '../records.js'
import type { Repository } from '../repository.js'
import { changedSince } from './changed-files.js'
import { copyTo, relocate } from './copy.js'
import { ignoredFiles, PACKAGE_CONTAINER } from './ignored-files.js'

export interface Overlay extends Unlanded {
  folder: string
  /** Whatever the user installs after this time wins over the overlay. */
  at: number
  /** The folder that paths in its scripts and links refer to, if that is not the workspace. */
  refersTo?: string
}

export const overlaySchema = z.object({
  folder: z.string(),
  at: z.number(),
  packages: z.array(z.string()),
  files: z.array(z.string()),
})

export const pathsOf = ({ packages, files }: Unlanded): string[] => [...packages, ...files]

const keptFolder = ({ folder }: Repository): string => join(folder, 'kept')
const statOf = (folder: string, path: string) => unlessMissing(lstat(join(folder, path)))

/** The package that a file in the dependency folder `installed` belongs to. */
function packageOf(installed: string, file: string): string {
  const parts = file.slice(installed.length + 1).split('/')
  const depth = parts.findIndex((part) => !PACKAGE_CONTAINER.test(part))
  return join(installed, ...(depth < 0 ? parts : parts.slice(0, depth + 1)))
}

/**
 * What was done since `marker` to the files that `tree`, a snapshot of the copy, left out. A file that was only copied from a source
 * does not count.
 */
export async function unlandedIn(
  repository: Repository,
  folder: string,
  { tree, marker, sources }: { tree: string; marker: string; sources: string[] },
): Promise<Unlanded> {
  const { installed, other } = await ignoredFiles(repository, folder, tree)
  // CACHEDIR.TAG is how a tool, such as cargo, marks a folder as a cache.
  const listed = other.filter((path) => !existsSync(join(folder, path, 'CACHEDIR.TAG')))
  // A copy starts with none of Waggle's own folders, so whatever is in one is the session's.
  const own = ownFolders(repository, folder).filter((path) => existsSync(join(folder, path)))
  const [packages, files] = [new Set<string>(), new Set<string>()]
  if (installed.length + listed.length + own.length === 0) return { packages: [], files: [] }

  for (const path of await changedSince(folder, [''], marker)) {
    const container = installed.find((each) => isWithin(path, each))
    const [found, owner] =
      container === undefined
        ? [
            files,
            own.some((each) => isWithin(path, each)) ? path : listed.find((each) => isWithin(path, each)),
          ]
        : [packages, packageOf(container, path)]
    if (owner === undefined || found.has(owner) || path.endsWith('.log') || path === PLAN_PATH) continue
    const [copy, ...originals] = await Promise.all([folder, ...sources].map((each) => statOf(each, path)))
    if (!copy || copy.isDirectory()) continue
    if (!originals.some((each) => each && Math.abs(each.mtimeMs - copy.mtimeMs) < 1)) found.add(owner)
  }
  // Tools keep their own state in dot folders, such as node_modules/.vite.
  const hasPackage = [...packages].some((path) => !/\/\.[^/]+$/.test(path))
  return { packages: hasPackage ? [...packages].sort() : [], files: [...files].sort() }
}

/** Copies an overlay into `target`, whose scripts and links are to refer to `refersTo`. */
export async function applyOverlay(
  { root }: Repository,
  overlay: Overlay,
  { target, refersTo, except = [] }: { target: string; refersTo: string; except?: string[] },
  scratch: string,
): Promise<void> {
  for (const path of pathsOf(overlay)) {
    const isReplaced = ((await statOf(root, path))?.ctimeMs ?? 0) > overlay.at || except.includes(path)
    const isBlocked = (await obstacleTo(target, toBytePath(path))) !== undefined
    if (isReplaced || isBlocked || !(await statOf(overlay.folder, path))) continue
    const staged = join(scratch, 'overlay', path)
    await copyTo(join(overlay.folder, path), staged)
    await relocate(staged, path, { from: overlay.refersTo ?? root, to: refersTo })
    await rm(join(target, path), { recursive: true, force: true })
    await mkdir(dirname(join(target, path)), { recursive: true })
    await rename(staged, join(target, path))
  }
}

/** Copies a session's overlay to where it outlasts the session's folder. */
export function keepOverlay(repository: Repository, name: string, overlay: Overlay): Promise<Overlay> {
  const { packages, files } = overlay
  const target = join(keptFolder(repository), name)
  return repository.locked(target, async (scratch) => {
    await applyOverlay(repository, overlay, { target, refersTo: repository.root }, scratch)
    return { folder: target, at: Date.now(), packages, files }
  })
}

/** A kept overlay is in effect while its landing is. Its files stay either way. */
export const setInEffect = (overlay: Overlay, isInEffect: boolean): Promise<void> =>
  isInEffect
    ? recordFile(`${overlay.folder}.json`, overlaySchema).write(overlay)
    : rm(`${overlay.folder}.json`, { force: true })

/** Release 0.1.0 kept all sessions' packages in one folder, with this list of them. */
export const releasedPackageList = ({ folder }: Repository): string => join(folder, 'packages.json')

async function releasedOverlay(repository: Repository): Promise<Overlay | undefined> {
  const list = releasedPackageList(repository)
  const packages = await recordFile(list, z.array(z.string())).read()
  return packages && { folder: list.slice(0, -5), at: (await lstat(list)).mtimeMs, packages, files: [] }
}

/** Oldest first. */
export async function overlaysInEffect(repository: Repository): Promise<Overlay[]> {
  const folder = keptFolder(repository)
  const names = (await listIfPresent(folder)).filter((name) => name.endsWith('.json'))
  const overlays = await Promise.all([
    releasedOverlay(repository),
    ...names.map((name) => recordFile(join(folder, name), overlaySchema).read()),
  ])
  return overlays.filter((each) => each !== undefined).sort((a, b) => a.at - b.at)
}
