import * as disk from 'node:fs'
import { basename, dirname, join, posix, relative } from 'node:path'
import { nearestRealPath, realPath } from '../../fs/follow-links.js'
import { isWithin } from '../../fs/paths.js'
import { InMemoryFs, type BufferEncoding, type FsStat } from './just-bash.js'
import { PLAN_FS_PATH } from '../../../domain/agent/plan-file.js'
import type { Job } from './threads.js'

export const PROGRAMS = '/usr/bin'

const MAX_FILE_BYTES = 64 * 1024 * 1024

export type Encoding = BufferEncoding | { encoding?: BufferEncoding | null }

export const encodingOf = (options?: Encoding): BufferEncoding =>
  (typeof options === 'string' ? options : options?.encoding) ?? 'utf8'

/** A path in the shell, and the folder on disk that it shows, if it is not held in memory. */
interface Mount {
  at: string
  folder?: string
}

const fsError = (code: string, text: string) => Object.assign(new Error(`${code}: ${text}`), { code })

/**
 * The reading half of the shell's file system: the workspace and the readable folders, and no more
 * of the disk. Calls are synchronous, which is several times faster and blocks only this thread.
 */
export class View {
  /** Devices, stubs of programs, and the folders that lead to the mounts. */
  protected readonly memory = new InMemoryFs()
  private readonly mounts: Mount[]
  private readonly visible: string[]

  constructor({ workspace: { root, scratch }, readable }: Job) {
    const planFolder = dirname(PLAN_FS_PATH)
    this.visible = [root, ...readable.flatMap((folder) => realPath(folder) ?? [])]
    this.mounts = [
      { at: scratch ? '/' : root, folder: root },
      { at: planFolder, folder: join(root, planFolder) },
      ...readable.map((folder) => ({ at: folder, folder })),
      { at: '/dev' },
      { at: PROGRAMS },
    ].sort((a, b) => b.at.length - a.at.length)
    for (const { at } of this.mounts) this.memory.mkdirSync(at, { recursive: true })
  }

  /** Whether this absolute path, with its links followed, is inside a visible folder. */
  shows(diskPath: string): boolean {
    const real = nearestRealPath(diskPath)
    return this.visible.some((folder) => isWithin(real, folder))
  }

  /** Where a path lies on disk, before links are followed. */
  protected onDisk(path: string): string | undefined {
    const absolute = posix.resolve('/', path)
    const mount = this.mounts.find(({ at }) => isWithin(absolute, at))
    return mount?.folder && join(mount.folder, absolute.slice(mount.at.length))
  }

  /** Every read of the disk goes through here. */
  protected read<T>(
    path: string,
    fromMemory: () => Promise<T>,
    fromDisk: (real: string) => T,
    followLast = true,
  ): Promise<T> {
    const found = this.onDisk(path)
    if (found === undefined) return fromMemory()
    return new Promise((resolve) => {
      const real =
        followLast || this.mounts.some(({ folder }) => folder === found)
          ? disk.realpathSync.native(found)
          : join(disk.realpathSync.native(dirname(found)), basename(found))
      if (!this.visible.some((folder) => isWithin(real, folder)))
        throw fsError('EACCES', `'${path}' leads outside the workspace`)
      resolve(fromDisk(real))
    })
  }

  readFileBuffer(path: string): Promise<Uint8Array> {
    return this.read(path, () => this.memory.readFileBuffer(path), readRegularFile)
  }

  async readFile(path: string, options?: Encoding): Promise<string> {
    return Buffer.from(await this.readFileBuffer(path)).toString(encodingOf(options))
  }

  exists(path: string): Promise<boolean> {
    return this.stat(path).then(
      () => true,
      () => false,
    )
  }

  stat(path: string): Promise<FsStat> {
    return this.read(path, () => this.memory.stat(path), statOf)
  }

  lstat(path: string): Promise<FsStat> {
    return this.read(path, () => this.memory.lstat(path), statOf, false)
  }

  readlink(path: string): Promise<string> {
    const fromDisk = (real: string) => disk.readlinkSync(real)
    return this.read(path, () => this.memory.readlink(path), fromDisk, false)
  }

  realpath(path: string): Promise<string> {
    const inShell = (real: string) => {
      const mount = this.mounts.find(({ at, folder }) => folder && at === '/' && isWithin(real, folder))
      return mount?.folder ? join('/', relative(mount.folder, real)) : real
    }
    return this.read(path, () => this.memory.realpath(path), inShell)
  }

  readdirWithFileTypes(path: string): ReturnType<InMemoryFs['readdirWithFileTypes']> {
    return this.read(path, () => this.memory.readdirWithFileTypes(path), entriesOf)
  }

  async readdir(path: string): Promise<string[]> {
    return (await this.readdirWithFileTypes(path)).map(({ name }) => name)
  }

  resolvePath(base: string, path: string): string {
    return posix.resolve(base, path)
  }

  /** The interface asks for it, but the interpreter finds files by `readdir`. */
  getAllPaths(): string[] {
    return this.memory.getAllPaths()
  }
}

function readRegularFile(real: string): Uint8Array {
  const stat = disk.statSync(real)
  if (stat.isDirectory()) throw fsError('EISDIR', 'illegal operation on a directory')
  // Opening a named pipe would block the thread beyond the reach of the time limit.
  if (!stat.isFile()) throw fsError('EINVAL', 'not a regular file')
  if (stat.size > MAX_FILE_BYTES) throw fsError('EFBIG', 'file is over 64 MB; search it with rg')
  return disk.readFileSync(real)
}

const kindOf = (entry: disk.Stats | disk.Dirent) => ({
  isFile: entry.isFile(),
  isDirectory: entry.isDirectory(),
  isSymbolicLink: entry.isSymbolicLink(),
})

function statOf(real: string): FsStat {
  const stat = disk.lstatSync(real)
  const { mode, size, mtime, dev, ino } = stat
  return { ...kindOf(stat), mode, size, mtime, dev, ino }
}

const entriesOf = (real: string) =>
  disk
    .readdirSync(real, { withFileTypes: true })
    .map((entry) => ({ name: entry.name, ...kindOf(entry) }))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
