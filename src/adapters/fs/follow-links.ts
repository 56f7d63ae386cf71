/** Where a path really leads, whether or not it exists. */
import { readdirSync, readlinkSync, realpathSync } from 'node:fs'
import { basename, dirname, isAbsolute, join, resolve, sep } from 'node:path'
import { attempt } from './attempt.js'

const MAX_LINKS = 40

/** The path with every link followed, or undefined if it does not exist. */
export const realPath = (path: string): string | undefined => attempt(() => realpathSync.native(path))

/** The real path of as much of an absolute path as exists. */
export const nearestRealPath = (path: string): string => realPath(path) ?? nearestRealPath(dirname(path))

/** The real path, or the one that it would have once made. A link to something missing is followed too. */
export function realPathOf(path: string, links = 0): string {
  const real = realPath(path)
  if (real !== undefined || dirname(path) === path) return real ?? path
  const parent = realPathOf(dirname(path), links)
  const here = join(parent, basename(path))
  const target = links < MAX_LINKS ? attempt(() => readlinkSync(here)) : undefined
  if (target === undefined) return here
  return realPathOf(isAbsolute(target) ? target : parent + sep + target, links + 1)
}

/** There can be two: the system follows a link before a `..` that comes after it, and Node's `resolve` does not. */
export function realPathsOf(path: string): string[] {
  const readings = new Set([isAbsolute(path) ? path : process.cwd() + sep + path, resolve(path)])
  return [...readings].map((each) => realPathOf(each))
}

/** The links directly in a folder. None if it cannot be read. */
export const linksIn = (folder: string): string[] =>
  (attempt(() => readdirSync(folder, { withFileTypes: true })) ?? [])
    .filter((entry) => entry.isSymbolicLink())
    .map(({ name }) => join(folder, name))
