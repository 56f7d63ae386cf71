import { existsSync, readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Env } from '../secrets.js'

export const userHome = (env: Env): string => env.HOME || homedir()

/** The folder that holds the embedded server's database, the store and scratch workspaces. */
export const waggleHome = (env: Env): string => resolve(env.WAGGLE_HOME || join(homedir(), '.waggle'))

/** The path of a file in `dist/`, whether this code runs from `src/` or `dist/`. Threads and workers need built files. */
export const builtFile = (path: string): string =>
  fileURLToPath(new URL(`../../../dist/${path}`, import.meta.url))

export const workspaceConfig = (root: string): string => join(root, '.hive', 'config.json')

/** Whether `path` is `folder` or lies below it. It compares text, and follows no link. */
export const isWithin = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`)

export const nearestExisting = (path: string): string =>
  existsSync(path) ? path : nearestExisting(dirname(path))

/** The path that one of git's pointer files holds: a `.git` file, `gitdir` or `commondir`. */
export const readGitPointer = (file: string): string =>
  resolve(
    dirname(file),
    readFileSync(file, 'utf8')
      .replace(/^gitdir:/, '')
      .trim(),
  )
