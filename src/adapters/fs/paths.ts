import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Env } from '../secrets.js'

/** The folder that holds the embedded server's database, the store and scratch workspaces. */
export const waggleHome = (env: Env): string => resolve(env.WAGGLE_HOME || join(homedir(), '.waggle'))

/** A built file, found the same way from `src/` and from `dist/`. Threads and workers load only those. */
export const builtFile = (path: string): string =>
  fileURLToPath(new URL(`../../../dist/${path}`, import.meta.url))
