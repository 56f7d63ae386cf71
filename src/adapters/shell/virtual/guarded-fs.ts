import { lstatSync } from 'node:fs'
import { basename, dirname, join, relative } from 'node:path'
import { codeOf, messageOf } from '../../../domain/errors.js'
import { isWithin } from '../../fs/paths.js'
import { ReadWriteFs, type FileContent, type IFileSystem, type MkdirOptions } from './just-bash.js'
import { PLAN_PATH } from '../../../domain/agent/plan-file.js'
import { unlessMissing, writeAtomically } from '../../fs/atomic.js'
import type { Job } from './threads.js'
import { encodingOf, PROGRAMS, View, type Encoding } from './view.js'

const bytesOf = (content: FileContent, options?: Encoding) =>
  typeof content === 'string' ? Buffer.from(content, encodingOf(options)) : content

/** The shell's file system. Every change passes through here, whatever command asks for it. */
export class GuardedFs extends View implements IFileSystem {
  readonly refusals = new Set<string>()
  private readonly plan: string
  /** Writes to the plan are buffered, since `>` first truncates the file and must not empty the plan on disk. */
  private draft: Uint8Array[] | undefined

  constructor(private readonly job: Job) {
    super(job)
    this.plan = join(job.workspace.root, PLAN_PATH)
  }

  /** Records a refusal, and returns it for the command to report. */
  refuse(what: string): Error {
    const rule = {
      read: 'plan mode is read-only, and this agent may write nothing',
      plan: `plan mode is read-only, and only ${PLAN_PATH} may be written`,
      write: 'a scratch workspace has only its own files and the built-in commands',
    }[this.job.access]
    const refusal = `${what}: ${rule}`
    this.refusals.add(refusal)
    return new Error(refusal)
  }

  async savePlan(): Promise<void> {
    const { draft } = this
    if (!draft) return
    this.draft = undefined
    this.refuseLinkedPlan()
    await writeAtomically(this.plan, Buffer.concat(draft))
  }

  protected override async read<T>(
    path: string,
    fromMemory: () => Promise<T>,
    fromDisk: (real: string) => T,
    followLast?: boolean,
  ): Promise<T> {
    const found = this.draft && this.onDisk(path)
    if (found && isWithin(this.plan, found)) await this.savePlan()
    return super.read(path, fromMemory, fromDisk, followLast)
  }

  /** just-bash's commands take any failure to read for a missing file. */
  override readFileBuffer(path: string): Promise<Uint8Array> {
    return super.readFileBuffer(path).catch((error: unknown) => {
      if (codeOf(error) === 'EFBIG') this.refusals.add(`${this.shortName(path)}: ${messageOf(error)}`)
      throw error
    })
  }

  /** A failed lookup on the PATH is the interpreter's only sign that a program is missing. */
  override async exists(path: string): Promise<boolean> {
    const exists = await super.exists(path)
    if (!exists && dirname(path) === PROGRAMS) this.refuse(`${basename(path)} is not offered`)
    return exists
  }

  // The interpreter lays out /dev and the stubs of its programs with these two; no command calls them.
  mkdirSync(path: string, options?: MkdirOptions): void {
    this.memory.mkdirSync(path, options)
  }

  writeFileSync(path: string, content: FileContent): void {
    this.memory.writeFileSync(path, content)
  }

  async writeFile(path: string, content: FileContent, options?: Encoding): Promise<void> {
    const bytes = bytesOf(content, options)
    if (path === '/dev/null') return
    if (isDescriptor(path)) return this.memory.writeFile(path, bytes)
    if (!this.isWritablePlan(path)) return this.writable('write', path).writeFile(path, bytes)
    this.refuseLinkedPlan()
    this.draft = [bytes]
  }

  async appendFile(path: string, content: FileContent, options?: Encoding): Promise<void> {
    const bytes = bytesOf(content, options)
    if (path === '/dev/null') return
    if (isDescriptor(path)) return this.memory.appendFile(path, bytes)
    if (!this.isWritablePlan(path)) return this.writable('write', path).appendFile(path, bytes)
    this.refuseLinkedPlan()
    this.draft ??= [(await unlessMissing(this.readFileBuffer(path))) ?? new Uint8Array()]
    this.draft.push(bytes)
  }

  async mkdir(path: string, options?: MkdirOptions): Promise<void> {
    // Models make the plan's folder first out of habit. Saving the plan makes it.
    if (options?.recursive && this.isWritablePlan(join(path, basename(PLAN_PATH)))) return
    return this.writable('create', path).mkdir(path, options)
  }

  createExclusive: ReadWriteFs['createExclusive'] = async (path, options) =>
    this.writable('create', path).createExclusive(path, options)

  rm: IFileSystem['rm'] = async (path, options) =>
    (isDescriptor(path) ? this.memory : this.writable('remove', path)).rm(path, options)

  cp: IFileSystem['cp'] = async (from, to, options) =>
    this.isWritablePlan(to) || !this.isInWorkspace(from)
      ? this.writeFile(to, await this.readFileBuffer(from))
      : this.writable('write', to).cp(from, to, options)

  mv: IFileSystem['mv'] = async (from, to) => this.writable('move', from, to).mv(from, to)

  chmod: IFileSystem['chmod'] = async (path, mode) => this.writable('change', path).chmod(path, mode)

  utimes: IFileSystem['utimes'] = async (path, accessed, modified) => {
    if (!this.isWritablePlan(path)) await this.writable('touch', path).utimes(path, accessed, modified)
  }

  symlink: IFileSystem['symlink'] = async (target, path) => this.writable('link', path).symlink(target, path)

  link: IFileSystem['link'] = async (from, to) => this.writable('link', from, to).link(from, to)

  private writable(verb: string, ...paths: string[]): ReadWriteFs {
    if (this.job.access !== 'write' || !paths.every((path) => this.isInWorkspace(path)))
      throw this.refuse(`cannot ${verb} ${paths.map((path) => this.shortName(path)).join(' to ')}`)
    return new ReadWriteFs({ root: this.job.workspace.root, allowSymlinks: true })
  }

  /** A workspace-relative path, since just-bash strips absolute paths from error messages. */
  private shortName(path: string): string {
    const { root } = this.job.workspace
    return isWithin(path, root) ? relative(root, path) || '.' : path
  }

  private isInWorkspace(path: string): boolean {
    const found = this.onDisk(path)
    return found !== undefined && isWithin(found, this.job.workspace.root)
  }

  private isWritablePlan(path: string): boolean {
    return this.job.access === 'plan' && this.onDisk(path) === this.plan
  }

  private refuseLinkedPlan(): void {
    for (const path of [dirname(this.plan), this.plan])
      if (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink())
        throw this.refuse(`cannot write through the link ${this.shortName(path)}`)
  }
}

/** Process substitution passes its text through such a file. */
const isDescriptor = (path: string) => /^\/dev\/fd\/\d+$/.test(path)
