/** Finds this machine's programs. */
import { accessSync, constants, statSync } from 'node:fs'
import { delimiter, isAbsolute, join } from 'node:path'
import { nearestRealPath } from '../fs/follow-links.js'
import { isWithin } from '../fs/paths.js'
import type { Env } from '../secrets.js'

/** Searches those folders of the PATH that pass `isSearched`. A relative one could run a program from a workspace. */
export const onPath = (
  name: string,
  env: Env,
  isSearched: (folder: string) => boolean = () => true,
): string | undefined =>
  (env.PATH ?? '/usr/bin:/bin')
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && isSearched(folder))
    .map((folder) => join(folder, name))
    .find(isProgram)

/** Searches the PATH, skipping node_modules and the workspace, since the program runs outside any sandbox. */
export const findProgram = (name: string, env: Env, workspace?: string): string | undefined =>
  onPath(
    name,
    env,
    (folder) =>
      !folder.includes('/node_modules/') &&
      (workspace === undefined || !isWithin(nearestRealPath(folder), workspace)),
  )

export const isProgram = (path: string): boolean => isExecutable(path) && statSync(path).isFile()

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK)
    return true
  } catch {
    return false
  }
}

/** Undefined on a platform for which the package has none. */
export const findBundledRipgrep = (): Promise<string | undefined> =>
  import('@vscode/ripgrep').then(
    ({ rgPath }) => rgPath,
    () => undefined,
  )
