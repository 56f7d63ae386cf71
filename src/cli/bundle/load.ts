/** Loads what scripts/bundle-command.js built. */
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Worker } from 'node:worker_threads'
import { compile, saveCaches } from './code-cache.js'

/** The commands that mostly start a worker. */
const STARTS_WORKER = /^(run|plan|execute|resume|continue|research|project-(plan|run|next|recover))$/

/** The bundle sees `api` as `bundleApi`. */
export function loadBundle(name: string, cacheName: string, api: object): object {
  const filename = fileURLToPath(new URL(`${name}.cjs`, import.meta.url))
  const source = readFileSync(filename, 'latin1')
  // A bundle ends with its hash.
  const script = compile(source, filename, `${cacheName}-${source.slice(-16)}`)
  const module = { exports: {} }
  const run = script.runInThisContext() as (...scope: unknown[]) => void
  run(module, module.exports, createRequire(filename), filename, dirname(filename), api)
  return module.exports
}

export function loadProgram(words: string[]): object {
  const [first = '', second] = words
  const name = first === 'project' ? `${first}-${second}` : first
  const command = /^[a-z][a-z-]*$/.test(name) ? name : 'waggle'
  const cacheName = words.includes('--detach') && !process.send ? 'detach' : command

  // Temporal's workflow thread takes nearly as long to load as the program does, so both load at once.
  const startThread = () => new Worker(new URL('workflow-thread.js', import.meta.url))
  let spare = STARTS_WORKER.test(cacheName) ? startThread() : undefined
  spare?.unref()
  function workflowThread(): Worker {
    const thread = spare ?? startThread()
    spare = undefined
    thread.ref()
    return thread
  }

  // A command that failed may have run little of its code. Exit code 3 is a run that waits.
  process.on('exit', (code) => (code === 0 || code === 3) && saveCaches())
  return loadBundle('program', cacheName, { workflowThread, url: import.meta.url })
}
