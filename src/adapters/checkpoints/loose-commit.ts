import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { looseObject } from './objects.js'

/**
 * Writes a commit into the folder `objects` as `git commit-tree` would, without starting a process. The file is
 * neither atomic nor flushed, so `objects` must be a scratch folder. Returns the commit's id.
 */
export function writeLooseCommit(
  objects: string,
  { tree, parent, message }: { tree: string; parent?: string; message: string },
): string {
  const identity = `Waggle <waggle@localhost> ${Math.floor(Date.now() / 1000)} +0000`
  const parents = parent === undefined ? '' : `parent ${parent}\n`
  const body = `tree ${tree}\n${parents}author ${identity}\ncommitter ${identity}\n\n${message}\n`
  const { id, bytes } = looseObject('commit', Buffer.from(body))
  mkdirSync(join(objects, id.slice(0, 2)), { recursive: true })
  writeFileSync(join(objects, id.slice(0, 2), id.slice(2)), bytes())
  return id
}
