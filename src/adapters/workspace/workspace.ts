import { randomUUID } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'
import { decode } from '../fs/encoding.js'
import { findWorkspace, makeScratchWorkspace } from './folders.js'
import { messageOf, WaggleError } from '../../domain/errors.js'

const isJson = (path: string): boolean => path.toLowerCase().endsWith('.json')

/** The folder that an agent works in. Paths count from its root, with or without a leading slash. */
export class Workspace {
  /** The folder's real path. */
  readonly root: string

  /** With no `root`, this is a new scratch folder, where the agent has a simulated shell. */
  constructor({ root }: { root?: string } = {}) {
    this.root = (
      root === undefined ? makeScratchWorkspace(randomUUID(), process.env) : findWorkspace(root, process.env)
    ).root
  }

  /** The file's text, or its value for `.json`. Undefined where there is no such file. */
  read<Value = unknown>(path: string): NoInfer<Value> | undefined {
    const file = this.locate(path)
    if (!existsSync(file) || !statSync(file).isFile()) return undefined
    const text = decode(readFileSync(file)).text
    try {
      return (isJson(path) ? JSON.parse(text) : text) as Value
    } catch (error) {
      throw new WaggleError(`${path} is not valid JSON (${messageOf(error)}). Fix the file.`)
    }
  }

  /** Text and bytes are written as they are, and any other value as JSON. */
  write(path: string, content: unknown): void {
    const file = this.locate(path)
    const isRaw = typeof content === 'string' || ArrayBuffer.isView(content)
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, isRaw ? (content as string | Uint8Array) : `${JSON.stringify(content, null, 2)}\n`)
  }

  has(path: string): boolean {
    return existsSync(this.locate(path))
  }

  /** False where there was no such file. */
  delete(path: string): boolean {
    const existed = this.has(path)
    rmSync(this.locate(path), { force: true })
    return existed
  }

  /** The paths of all files under a folder, except those in `.git`. */
  list(folder = ''): string[] {
    const walk = (at: string): string[] =>
      readdirSync(at, { withFileTypes: true })
        .filter(({ name }) => name !== '.git')
        .flatMap((entry) =>
          entry.isDirectory() ? walk(join(at, entry.name)) : [relative(this.root, join(at, entry.name))],
        )
    return this.has(folder) ? walk(this.locate(folder)).sort() : []
  }

  private locate(path: string): string {
    const file = join(this.root, path)
    if (relative(this.root, file).split(sep)[0] === '..') {
      throw new WaggleError(`${path} is outside the workspace. Give a path inside ${this.root}.`)
    }
    return file
  }
}
