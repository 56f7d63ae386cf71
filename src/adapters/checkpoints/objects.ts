/** Reads and writes git's loose objects. For a few of them, starting git would cost many times the work. */
import { createHash } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { deflateSync, inflateSync } from 'node:zlib'
import { LRUCache } from 'lru-cache'
import { writeAtomically } from '../fs/atomic.js'
import type { Repository } from './repository.js'

export const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904'
export const FOLDER = '040000'

/** A tree's entries, each a mode, a space and an id. A folder's name ends in a slash, which is how git sorts it. */
export type Entries = ReadonlyMap<string, string>

const trees = new LRUCache<string, Entries>({
  maxSize: 50_000,
  sizeCalculation: ({ size }) => size + 1,
  ttl: 60_000,
})

const pathOf = ({ gitDir }: Repository, id: string): string =>
  join(gitDir, 'objects', id.slice(0, 2), id.slice(2))

/** An object's id, and a way to get the bytes of its file. */
export function looseObject(type: 'blob' | 'tree' | 'commit', content: Buffer) {
  const object = Buffer.concat([Buffer.from(`${type} ${content.length}\0`), content])
  return {
    id: createHash('sha1').update(object).digest('hex'),
    bytes: () => deflateSync(object, { level: 1 }),
  }
}

/** Returns the object's id, once it is durable. */
export async function writeObject(
  repository: Repository,
  type: 'blob' | 'tree',
  content: Buffer,
): Promise<string> {
  const { id, bytes } = looseObject(type, content)
  const path = pathOf(repository, id)
  if (!existsSync(path)) await writeAtomically(path, bytes())
  return id
}

export async function writeTree(repository: Repository, entries: Entries): Promise<string> {
  const records = [...entries]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, entry]) => {
      const id = Buffer.from(entry.slice(7), 'hex').toString('latin1')
      return name.endsWith('/') ? `40000 ${name.slice(0, -1)}\0${id}` : `${entry.slice(0, 7)}${name}\0${id}`
    })
  const id = await writeObject(repository, 'tree', Buffer.from(records.join(''), 'latin1'))
  trees.set(pathOf(repository, id), entries)
  return id
}

async function contentOf(repository: Repository, tree: string): Promise<Buffer> {
  try {
    const object = inflateSync(readFileSync(pathOf(repository, tree)))
    if (object.toString('latin1', 0, 5) === 'tree ') return object.subarray(object.indexOf(0) + 1)
  } catch {
    // Git finds it in a pack, or says what is wrong with it.
  }
  return Buffer.from((await repository.git(['cat-file', 'tree', tree])).output, 'latin1')
}

export async function readTree(repository: Repository, tree: string): Promise<Entries> {
  if (tree === EMPTY_TREE) return new Map()
  const known = trees.get(pathOf(repository, tree))
  if (known) return known
  const content = await contentOf(repository, tree)
  const entries = new Map<string, string>()
  for (let start = 0, end; (end = content.indexOf(0, start)) >= 0; start = end + 21) {
    const head = content.toString('latin1', start, end)
    const id = content.toString('hex', end + 1, end + 21)
    if (head.startsWith('40000 ')) entries.set(`${head.slice(6)}/`, `${FOLDER} ${id}`)
    else entries.set(head.slice(7), head.slice(0, 7) + id)
  }
  trees.set(pathOf(repository, tree), entries)
  return entries
}
