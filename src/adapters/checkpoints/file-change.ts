/** A file tool holds both versions of the one file that it changes, so its checkpoint needs no scan. */
import { relative } from 'node:path'
import type { FileChange } from '../../domain/rewind/timeline.js'
import { isWithin } from '../fs/paths.js'
import type { FileWrite } from '../workspace/allowed-paths.js'
import { toBytePath } from './names.js'
import { writeObject } from './objects.js'
import { keepObject, type Repository } from './repository.js'
import { isCovered } from './scanner.js'
import { noteUnindexed } from './snapshot.js'
import { fileEntry } from './trees.js'

export async function storeFileChange(
  repository: Repository,
  { file, old, bytes }: FileWrite,
): Promise<Omit<FileChange, 'at'> | undefined> {
  const path = relative(repository.root, file)
  if (old?.bytes.equals(bytes) || !isWithin(file, repository.root) || !(await isCovered(repository, path)))
    return undefined
  const store = async (content: Buffer) =>
    fileEntry(
      old?.stats.mode ?? 0,
      await keepObject(repository, await writeObject(repository, 'blob', content)),
    )
  const [before, after] = await Promise.all([old && store(old.bytes), store(bytes)])
  const name = toBytePath(path)
  noteUnindexed(repository, [[name, after]])
  return { name, before, after }
}
