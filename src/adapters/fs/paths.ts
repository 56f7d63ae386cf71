import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Env } from '../secrets.js'

export const userHome = (env: Env): string => env.HOME || homedir()

/** The folder that holds the embedded server's database, the store and scratch workspaces. */
export const waggleHome = (env: Env): string => resolve(env.WAGGLE_HOME || join(homedir(), '.waggle'))

/** The path of a file in `dist/`, whether this code runs from `src/` or `dist/`. Threads and workers need built files. */
export const builtFile = (path: string): string =>
  fileURLToPath(new URL(`../../../dist/${path}`, import.meta.url))

export const workspaceConfig = (root: string): string => join(root, '.hive', 'config.json')
