import { existsSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { realPath } from '../fs/follow-links.js'
import { isWithin, userHome } from '../fs/paths.js'
import type { Env } from '../secrets.js'

const MANIFESTS = ['package.json', 'pnpm-workspace.yaml', 'pyproject.toml', 'Cargo.toml', 'go.work']

/** The root of the repository that a folder is in, or else the outermost project around it, or else the folder. */
export function monorepoRootOf(folder: string, env: Env): string {
  const shared = [userHome(env), tmpdir()].map((path) => realPath(path) ?? path)
  let found = folder
  for (let at = folder; !shared.some((path) => isWithin(path, at)); at = dirname(at)) {
    if (existsSync(join(at, '.git'))) return at
    if (MANIFESTS.some((name) => existsSync(join(at, name)))) found = at
  }
  return found
}
