import { createHash } from 'node:crypto'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { deflateSync } from 'node:zlib'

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
  const object = `commit ${Buffer.byteLength(body)}\0${body}`
  const id = createHash('sha1').update(object).digest('hex')
  mkdirSync(join(objects, id.slice(0, 2)), { recursive: true })
  writeFileSync(join(objects, id.slice(0, 2), id.slice(2)), deflateSync(object))
  return id
}
