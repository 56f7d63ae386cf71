/** Keeps the code that V8 has compiled for the next start. Node has such a cache only from version 22. */
import * as fs from 'node:fs'
import { fileURLToPath } from 'node:url'
import { Script } from 'node:vm'
import { threadId } from 'node:worker_threads'

/** In the package, so that only one who could change the code can change the cache. */
const FOLDER = fileURLToPath(new URL('../../../.cache', import.meta.url))

/** By then a command has compiled what its start needs, and V8 has dropped none of that. */
const SAVE_AFTER_MS = 5000

const unsaved = new Map<string, Script>()

function read(path: string): Buffer | undefined {
  try {
    return fs.readFileSync(path)
  } catch {
    return undefined
  }
}

function write(path: string, script: Script): void {
  const tempFile = `${path}.${process.pid}.${threadId}`
  fs.mkdirSync(FOLDER, { recursive: true })
  fs.accessSync(FOLDER, fs.constants.W_OK)
  try {
    // V8 trusts the bytes, so they must be whole even after a power cut.
    fs.writeFileSync(tempFile, script.createCachedData(), { flush: true })
    fs.renameSync(tempFile, path)
  } finally {
    fs.rmSync(tempFile, { force: true })
  }
}

/** Saves the scripts that had no cache. A cache holds only the functions that have run, so call it late. */
export function saveCaches(): void {
  try {
    for (const [path, script] of unsaved) write(path, script)
  } catch {
    // A folder that is read-only or full only costs time.
  }
  unsaved.clear()
}

/** `key` must hold a hash of the source, since V8 checks only its length. */
export function compile(source: string, filename: string, key: string): Script {
  const path = `${FOLDER}/${key}-${process.version}-${process.arch}`
  const script = new Script(source, { filename, cachedData: read(path) })
  if (script.cachedDataRejected !== false) {
    unsaved.set(path, script)
    setTimeout(saveCaches, SAVE_AFTER_MS).unref()
  }
  return script
}
