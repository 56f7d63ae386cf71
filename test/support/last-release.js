// The last release, from its commit in this clone. The benchmarks and the upgrade test compare this checkout with it.
import { execFile, spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'

export const RELEASE = { name: '0.1.0', commit: 'b2ff41755e52453a1bbd7a56f21113157e5168c3' }

const CLONE = fileURLToPath(new URL('../..', import.meta.url))

const run = promisify(execFile)

/** False in a shallow clone, or in a copy with no `.git`. */
export const hasRelease = () =>
  spawnSync('git', ['cat-file', '-e', `${RELEASE.commit}^{commit}`], { cwd: CLONE }).status === 0

export async function unpackRelease(folder) {
  const archive = join(folder, 'source.tar')
  await run('git', ['archive', '--output', archive, RELEASE.commit], { cwd: CLONE })
  await run('tar', ['-xf', archive], { cwd: folder })
  await rm(archive)
}

/** Gives the release's `dist` folder. It is installed and built once, in the user's cache. */
export async function builtRelease() {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'waggle', 'releases')
  const folder = join(cache, RELEASE.commit)
  if (!existsSync(folder)) {
    await mkdir(cache, { recursive: true })
    const draft = await mkdtemp(join(cache, 'building-'))
    try {
      await unpackRelease(draft)
      await run('npm', ['ci', '--include=dev', '--no-audit', '--no-fund'], { cwd: draft, env: process.env })
      await rename(draft, folder)
    } catch (error) {
      // Another process may have built it meanwhile.
      if (!existsSync(folder)) throw error
    } finally {
      await rm(draft, { recursive: true, force: true })
    }
  }
  return join(folder, 'dist')
}
