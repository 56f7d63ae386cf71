/** Loads what scripts/bundle-command.js built. V8's compiled code is kept for the next start, as Node 20 has no cache. */
import * as fs from 'node:fs'
import { createRequire } from 'node:module'
import { dirname } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Script } from 'node:vm'
import { Worker } from 'node:worker_threads'

/** By then a command has compiled what its start needs, and V8 has dropped none of that. */
const SAVE_AFTER_MS = 5000

/** The commands that mostly start a worker. */
const STARTS_WORKER = /^(run|plan|execute|resume|continue|research|project-(plan|run|next|recover))$/

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url))

/** Beside the code, so that only one who could change the code can change the cache. */
const CACHE_FOLDER = pathOf('../../../.cache')

function readCache(path: string): Buffer | undefined {
  try {
    return fs.readFileSync(path)
  } catch {
    return undefined
  }
}

function writeCache(path: string, script: Script): void {
  const draft = `${path}.${process.pid}`
  try {
    fs.mkdirSync(CACHE_FOLDER, { recursive: true })
    fs.accessSync(CACHE_FOLDER, fs.constants.W_OK)
    try {
      // V8 trusts the bytes, so they must be whole even after a power cut.
      fs.writeFileSync(draft, script.createCachedData(), { flush: true })
      fs.renameSync(draft, path)
    } finally {
      fs.rmSync(draft, { force: true })
    }
  } catch {
    // A folder that is read-only or full only costs time.
  }
}

/** Each `use` has a cache of its own, since one holds only the functions that have run. */
export function loadBundle(name: string, use: string, bundleApi: object = {}) {
  const filename = pathOf(`${name}.cjs`)
  const source = fs.readFileSync(filename, 'latin1')
  // V8 checks only the length of a cache's source, so the bundle ends with its hash.
  const cache = `${CACHE_FOLDER}/${use}-${source.slice(-16)}-${process.version}-${process.arch}`
  const script = new Script(source, { filename, cachedData: readCache(cache) })
  const module = { exports: {} }
  const run = script.runInThisContext() as (...scope: unknown[]) => void
  run(module, module.exports, createRequire(filename), filename, dirname(filename), bundleApi)

  let isSaved = script.cachedDataRejected === false
  function save(): void {
    if (!isSaved) writeCache(cache, script)
    isSaved = true
  }
  return { exports: module.exports, save }
}

export function loadProgram(words: string[]): object {
  const [first = '', second] = words
  const name = first === 'project' ? `${first}-${second}` : first
  const command = /^[a-z][a-z-]*$/.test(name) ? name : 'waggle'
  const detaches = words.includes('--detach') && !process.send

  // Temporal's workflow thread takes as long to load as the program does, so both load at once.
  const startThread = () => new Worker(pathOf('workflow-thread.js'))
  let spare = STARTS_WORKER.test(command) && !detaches ? startThread() : undefined
  spare?.unref()
  function workflowThread(): Worker {
    const thread = spare ?? startThread()
    spare = undefined
    thread.ref()
    return thread
  }

  const { exports, save } = loadBundle('program', detaches ? 'detach' : command, {
    workflowThread,
    url: import.meta.url,
  })
  setTimeout(save, SAVE_AFTER_MS).unref()
  // A command that failed may have run little of its code. Exit code 3 is a run that waits.
  process.on('exit', (code) => (code === 0 || code === 3) && save())
  return exports
}
