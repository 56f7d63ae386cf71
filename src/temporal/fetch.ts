import { mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { lock } from 'proper-lockfile'
import { builtFile } from '../adapters/fs/paths.js'
import type { Env } from '../adapters/secrets.js'
import { messageOf, WaggleError } from '../domain/errors.js'
import { onPath } from '../adapters/shell/programs.js'
import { cachedBinary, binaryProblem } from './binary.js'
import { run } from './process.js'

interface Source {
  name: string
  /** Resolves to the binary's path, somewhere in the empty folder that it is given. */
  fetchInto(folder: string): Promise<string>
}

const FETCH_TIMEOUT_MS = 10 * 60_000
const TEMP_PREFIX = 'fetching-'

/** Puts the Temporal CLI in the cache. It appears there whole and checked, or not at all. */
export async function fetchBinary(env: Env, print: (line: string) => void): Promise<string> {
  const binary = cachedBinary(env)
  const cache = dirname(binary)
  await mkdir(cache, { recursive: true }).catch((error: unknown) => {
    throw new WaggleError(
      `Cannot make ${cache} (${messageOf(error)}). Set XDG_CACHE_HOME to a folder that you can write to.`,
      { code: 'setup' },
    )
  })
  print(`Fetching the Temporal CLI into ${cache}. This happens once.`)
  // The lock only saves a second download, so losing it is harmless.
  const release = await lock(binary, {
    realpath: false,
    retries: { retries: (2 * FETCH_TIMEOUT_MS) / 200, factor: 1, minTimeout: 200 },
    onCompromised: () => undefined,
  })
  try {
    if (await binaryProblem(binary, env)) await fetchFromAny(sources(env), binary, env)
    return binary
  } finally {
    await release().catch(() => undefined)
  }
}

async function fetchFromAny(candidates: Source[], binary: string, env: Env): Promise<void> {
  const failures: string[] = []
  for (const source of candidates) {
    try {
      const fetched = await source.fetchInto(await mkdtemp(join(dirname(binary), TEMP_PREFIX)))
      const problem = await binaryProblem(fetched, env)
      if (problem) throw new Error(`the download ${problem}`)
      await rename(fetched, binary)
      return
    } catch (error) {
      failures.push(`${source.name}: ${lastLine(messageOf(error))}`)
    } finally {
      await removeTempFolders(dirname(binary))
    }
  }
  throw new WaggleError(
    `Cannot fetch the Temporal CLI (${failures.join('; ')}). Install it on the PATH, or set WAGGLE_TEMPORAL_BIN or TEMPORAL_ADDRESS.`,
    { code: 'setup' },
  )
}

function sources(env: Env): Source[] {
  // The whole environment, since a mirror or proxy may need its credentials.
  const options = { env, timeout: FETCH_TIMEOUT_MS, maxBuffer: Infinity }
  const sdk: Source = {
    name: "Temporal's download",
    async fetchInto(folder) {
      await run(process.execPath, [builtFile('temporal/sdk-download.js'), folder], options)
      const [name = 'temporal'] = await readdir(folder)
      return join(folder, name)
    },
  }
  const manager = ['micromamba', 'mamba', 'conda'].map((name) => onPath(name, env)).find(Boolean)
  if (!manager) return [sdk]
  const condaForge: Source = {
    name: 'conda-forge',
    async fetchInto(folder) {
      const prefix = join(folder, 'env')
      const channel = ['--override-channels', '--channel', 'conda-forge']
      await run(
        manager,
        ['create', '--yes', '--quiet', '--prefix', prefix, ...channel, 'temporalio-cli'],
        options,
      )
      return join(prefix, 'bin', 'temporal')
    },
  }
  return [condaForge, sdk]
}

/** Also removes those left by a fetch that was killed. */
async function removeTempFolders(cache: string): Promise<void> {
  const tempFolders = (await readdir(cache)).filter((name) => name.startsWith(TEMP_PREFIX))
  await Promise.all(tempFolders.map((name) => rm(join(cache, name), { recursive: true, force: true })))
}

const lastLine = (text: string): string => text.trim().replace(/^.*\n/s, '').trim().slice(0, 200)
