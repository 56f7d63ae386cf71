import { accessSync, constants, realpathSync } from 'node:fs'
import { delimiter, dirname, isAbsolute, join } from 'node:path'
import type { Env } from '../secrets.js'

export const isWithin = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`)

/** The path with every link followed, or undefined if it does not exist. */
export function realPath(path: string): string | undefined {
  try {
    return realpathSync.native(path)
  } catch {
    return undefined
  }
}

/** The real path of as much of an absolute path as exists. */
export const nearestRealPath = (path: string): string => realPath(path) ?? nearestRealPath(dirname(path))

/** Searches those folders of the PATH that are absolute and pass `isSearched`. */
export const onPath = (
  name: string,
  env: Env,
  isSearched: (folder: string) => boolean = () => true,
): string | undefined =>
  (env.PATH ?? '/usr/bin:/bin')
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && isSearched(folder))
    .map((folder) => join(folder, name))
    .find(isExecutable)

/** Searches the PATH, skipping node_modules and the workspace, since the program runs outside any sandbox. */
export const findProgram = (name: string, env: Env, workspace?: string): string | undefined =>
  onPath(
    name,
    env,
    (folder) =>
      !folder.includes('/node_modules/') &&
      (workspace === undefined || !isWithin(workspace, nearestRealPath(folder))),
  )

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
