// The eval's own home, server and folders. Of the user's settings it keeps those of the model.
import { cp, lstat, mkdtemp, realpath, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { runShell } from '../dist/adapters/shell/index.js'
import { findServer, stopServer } from '../dist/client/index.js'
import { TASKS_FOLDER } from './catalogue.js'
import { pathThatHidesTasks } from './hide-tasks.js'

/** Every check here takes about a second, so a longer command is an endless loop. */
export const COMMAND_SECONDS = 60

/** These would send runs, their data or their notifications to the user's own set-up. */
const ELSEWHERE = /^(TEMPORAL_.*|WAGGLE_(TASK_QUEUE|STORE|NOTIFY))$/

const remove = (path) => rm(path, { recursive: true, force: true })

/** Replaces what is there, so that a link left by an agent is not followed. */
export async function writeFiles(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    await remove(join(folder, name))
    await writeFile(join(folder, name), text)
  }
}

async function canBeCopied(path) {
  const stats = await lstat(path)
  return stats.isFile() || stats.isDirectory() || stats.isSymbolicLink()
}

export async function openLab() {
  const root = await realpath(await mkdtemp(join(tmpdir(), 'waggle-eval-')))
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !ELSEWHERE.test(name))),
    WAGGLE_HOME: join(root, 'home'),
    PATH: await pathThatHidesTasks(join(root, 'bin'), process.env),
    // Python would trust stale bytecode after an edit of the same size in the same second.
    PYTHONDONTWRITEBYTECODE: '1',
  }

  async function newFolder(name, files = {}) {
    const folder = await mkdtemp(join(root, `${name}-`))
    await writeFiles(folder, files)
    return folder
  }

  /** Checks run a model's code, so they need the sandbox as much as its commands do. */
  async function run(command, folder) {
    const { exitCode, output } = await runShell({
      command,
      workspace: { root: folder, scratch: false },
      access: 'write',
      sandbox: true,
      allowNetwork: false,
      readable: [],
      env,
      timeoutMs: COMMAND_SECONDS * 1000,
      signal: new AbortController().signal,
    })
    if (exitCode !== 0 && output.startsWith('bwrap: ')) throw new Error(`A check could not start. ${output}`)
    return { passed: exitCode === 0, output }
  }

  /** Runs a check with its own files laid over a copy of `folder`, or over nothing. */
  async function runInCopy({ command, files = {} }, folder) {
    const copy = await newFolder('check')
    try {
      if (folder) await cp(folder, copy, { recursive: true, verbatimSymlinks: true, filter: canBeCopied })
      await writeFiles(copy, files)
      return await run(command, copy)
    } finally {
      await remove(copy)
    }
  }

  return {
    root,
    env,
    newFolder,
    run,
    runInCopy,
    hasProgram: async (name) => (await runInCopy({ command: `${name} --version` })).passed,
    async canReadTasks() {
      const files = { path: TASKS_FOLDER }
      return (await runInCopy({ command: 'test -n "$(ls "$(cat path)")"', files })).passed
    },
    // Its other line says how to stop the server, which `close` does.
    startServer: () => findServer(env, (line) => line.startsWith('Fetching') && console.error(line)),
    async close() {
      await stopServer(env)
      await remove(root)
    },
  }
}
