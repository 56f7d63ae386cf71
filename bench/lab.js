// A home, a server and folders of the benchmark's own, with none of the user's keys or settings.
import { execFile } from 'node:child_process'
import { mkdir, mkdtemp, realpath, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'

export const MAIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url))
const MEASURE = fileURLToPath(new URL('engines/measure.js', import.meta.url))

export async function withLab(work) {
  const root = await realpath(await mkdtemp(join(tmpdir(), 'waggle-bench-')))
  const { PATH, HOME, WAGGLE_TEMPORAL_BIN } = process.env
  const env = { PATH, HOME, WAGGLE_TEMPORAL_BIN, WAGGLE_HOME: join(root, 'home') }

  const node = (words, options) =>
    promisify(execFile)(process.execPath, words, {
      cwd: root,
      maxBuffer: Infinity,
      ...options,
      env: { ...env, ...options?.env },
    })
  const waggle = async (words, options) =>
    JSON.parse((await node([MAIN, ...words, '--json'], options)).stdout)

  async function newFolder(files = {}) {
    const folder = await mkdtemp(join(root, 'folder-'))
    for (const [name, text] of Object.entries(files)) {
      await mkdir(dirname(join(folder, name)), { recursive: true })
      await writeFile(join(folder, name), text)
    }
    return folder
  }

  try {
    // The server outlives commands, and so is no part of one.
    const { address } = await waggle(['ui'])

    /** Each engine is timed in a process of its own, so that none warms or burdens another. */
    async function measure(engine, job) {
      const given = JSON.stringify({ address, folder: await newFolder(), ...job })
      const { stdout } = await node(['--expose-gc', MEASURE, engine, given])
      return JSON.parse(stdout.trim().split('\n').at(-1))
    }
    return await work({ root, env, address, node, waggle, newFolder, measure })
  } finally {
    await waggle(['down'])
    await rm(root, { recursive: true, force: true })
  }
}

/** 5,000 source files of 4 KB, of which every fiftieth holds the word `needle`. */
export const largeTree = () =>
  Object.fromEntries(
    Array.from({ length: 5000 }, (_, n) => [
      `folder${n % 100}/file${n}.ts`,
      `export const value = compute(${n})\n`.repeat(115) + (n % 50 ? '' : 'needle\n'),
    ]),
  )
