/** Compares and changes single files. Nothing here follows a link. */
import { createHash } from 'node:crypto'
import {
  closeSync,
  constants,
  createReadStream,
  lstatSync,
  openSync,
  type PathLike,
  readFileSync,
  renameSync,
} from 'node:fs'
import { chmod, copyFile, mkdir, open, readdir, readlink, rm, rmdir, symlink, unlink } from 'node:fs/promises'
import { posix } from 'node:path'
import { type BytePath, obstacleTo, parentsOf, pathIn, spellingOf, statIn } from './names.js'
import { type FileEdit, type TreeEntry, EXECUTABLE, fileEntry, LINK, modeOf } from './trees.js'

const TEMP_NAME = '.apply.waggle-draft'

/** Throws for a link, and does not wait for a named pipe. */
export function readPlainFile(path: PathLike): Buffer {
  const file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK)
  try {
    return readFileSync(file)
  } finally {
    closeSync(file)
  }
}

/** What a snapshot would hold under this name. */
export async function entryAt(folder: string, name: BytePath): Promise<TreeEntry | undefined> {
  const stats = (await obstacleTo(folder, name)) === undefined ? await statIn(folder, name) : undefined
  if (!stats || stats.isDirectory() || (await spellingOf(folder, name)) !== name) return undefined
  const path = pathIn(folder, name)
  const hash = createHash('sha1')
  if (stats.isSymbolicLink()) {
    const target = await readlink(path, 'buffer')
    return `${LINK} ${hash.update(`blob ${target.length}\0`).update(target).digest('hex')}`
  }
  if (!stats.isFile()) return 'special'
  hash.update(`blob ${stats.size}\0`)
  for await (const chunk of createReadStream(path)) hash.update(chunk as Buffer)
  return fileEntry(stats.mode, hash.digest('hex'))
}

/** Whether an edit is already made, can be made, or clashes. `deleted` lists the files that will be gone by then. */
export async function editStatus(
  folder: string,
  { name, before, after }: FileEdit,
  deleted: ReadonlySet<BytePath> = new Set(),
): Promise<'made' | 'possible' | 'clash'> {
  const current = await entryAt(folder, name)
  if (current === after) return 'made'
  if (current !== before) return 'clash'
  if (current !== undefined) return 'possible'
  const obstacle = await obstacleTo(folder, name)
  const inTheWay = obstacle === undefined ? await filesUnder(folder, name) : [obstacle]
  return inTheWay.every((other) => deleted.has(other)) ? 'possible' : 'clash'
}

async function childrenOf(folder: string, name: BytePath): Promise<BytePath[]> {
  return (await readdir(pathIn(folder, name), 'latin1')).map((child) => `${name}/${child}`)
}

async function filesUnder(folder: string, name: BytePath): Promise<BytePath[]> {
  const stats = await statIn(folder, name)
  if (!stats?.isDirectory()) return stats ? [await spellingOf(folder, name)] : []
  return (
    await Promise.all((await childrenOf(folder, name)).map((child) => filesUnder(folder, child)))
  ).flat()
}

/** Throws if it finds a file, which a recursive removal would delete. */
async function removeEmptyFolders(folder: string, name: BytePath): Promise<void> {
  for (const child of await childrenOf(folder, name)) await removeEmptyFolders(folder, child)
  await rmdir(pathIn(folder, name))
}

const tempFileFor = (folder: string, name: BytePath): PathLike =>
  pathIn(folder, posix.join(posix.dirname(name), TEMP_NAME))

export async function removeTempFile(folder: string, name: BytePath): Promise<void> {
  if ((await obstacleTo(folder, name)) === undefined) await rm(tempFileFor(folder, name), { force: true })
}

/** Removes the folders that a deletion left empty, as git does. */
export async function pruneParents(folder: string, name: BytePath): Promise<void> {
  if ((await obstacleTo(folder, name)) !== undefined) return
  for (const parent of parentsOf(name).reverse()) await rmdir(pathIn(folder, parent)).catch(() => undefined)
}

/** Returns false on a clash, leaving the file alone. `source` returns the path of an entry's content. */
export async function makeEdit(
  folder: string,
  edit: FileEdit,
  source: (entry: TreeEntry) => string,
): Promise<boolean> {
  const { name, after } = edit
  const path = pathIn(folder, name)
  const found = await statIn(folder, name)
  const old = found?.isDirectory() ? undefined : found
  const status = await editStatus(folder, edit)
  if (status !== 'possible') return status === 'made'
  if (after === undefined) {
    await unlink(path)
    return true
  }

  if (found?.isDirectory()) await removeEmptyFolders(folder, name)
  await mkdir(pathIn(folder, posix.dirname(name)), { recursive: true })
  const tempFile = tempFileFor(folder, name)
  if (modeOf(after) === LINK) {
    await symlink(await readlink(source(after), 'buffer'), tempFile)
  } else {
    await copyFile(source(after), tempFile, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE)
    if (old?.isFile()) await chmod(tempFile, permissions(old.mode, modeOf(after) === EXECUTABLE))
    await flush(tempFile)
  }
  // An editor may have saved the file meanwhile. Synchronous, so that only microseconds pass before the rename.
  if (lstatSync(path, { throwIfNoEntry: false })?.ctimeMs !== old?.ctimeMs) {
    await unlink(tempFile)
    return false
  }
  renameSync(tempFile, path)
  return true
}

/** Git records only the executable bit. Keep the other bits, so that a private file stays private. */
function permissions(old: number, executable: boolean): number {
  if (executable === Boolean(old & 0o100)) return old & 0o777
  return executable ? (old & 0o777) | 0o100 | ((old & 0o044) >> 2) : old & 0o666
}

async function flush(path: PathLike): Promise<void> {
  const file = await open(path, 'r')
  await file.sync().finally(() => file.close())
}

/** A rename is durable only once its folder is flushed. */
export async function flushParents(folder: string, names: BytePath[]): Promise<void> {
  for (const parent of new Set(names.map((name) => posix.dirname(name)))) {
    const isReal =
      (await obstacleTo(folder, parent)) === undefined && (await statIn(folder, parent))?.isDirectory()
    if (isReal) await flush(pathIn(folder, parent))
  }
}
