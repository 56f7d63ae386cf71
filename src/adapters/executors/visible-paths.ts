/** Linux's sandbox has a /tmp of its own. This finds the paths in the machine's /tmp that an agent installed there needs. */
import { lstatSync, readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs'
import { dirname, isAbsolute, join, resolve } from 'node:path'
import { reachable } from '../../domain/reachable.js'
import type { WorkspaceRef } from '../../domain/run/input.js'
import { realPath } from '../fs/follow-links.js'
import { isWithin, waggleHome } from '../fs/paths.js'
import { socketFolder } from '../ipc/presence.js'
import type { Env } from '../secrets.js'
import { isExecutable, onPath } from '../shell/programs.js'
import { alwaysHidden } from '../shell/real/policy.js'
import { SCRIPT, wordsOf } from './command.js'

const MAX_WRAPPER_BYTES = 20_000
const MAX_FOLDERS = 2000

const isInTemp = (path: string): boolean => path.startsWith('/tmp/')
const isLink = (path: string): boolean =>
  lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false
const foldersAbove = (path: string): string[] =>
  isInTemp(dirname(path)) ? [dirname(path), ...foldersAbove(dirname(path))] : []

/** The files that a command line names, by a path or through the PATH. */
const filesIn = (script: string, env: Env): string[] =>
  wordsOf(script, env)
    .map((word) => word.replace(/^[\w-]+=/, ''))
    .flatMap((word) =>
      isAbsolute(word) ? resolve(word) : (/^[\w.-]+$/.test(word) && onPath(word, env)) || [],
    )

/** What a file leads to: a link's target, or what a short shell script names, with any script's interpreter. */
function targetsOf(file: string, env: Env): string[] {
  if (isLink(file)) return [resolve(realPath(dirname(file)) ?? '/', readlinkSync(file))]
  const stats = statSync(file)
  if (!isInTemp(file) || !stats.isFile() || stats.size > MAX_WRAPPER_BYTES) return []
  const text = readFileSync(file, 'utf8')
  const interpreter = /^#!(.*)/.exec(text)?.[1] ?? ''
  return filesIn(/\b(ba)?sh\b/.test(interpreter) ? text : interpreter, env)
}

/** A program gets its folder, and the packages that Node or Python would find above it. Any other path gets only itself. */
function pathsNeededBy(path: string): string[] {
  const stats = statSync(path)
  if (!stats.isFile()) return stats.isDirectory() ? [path] : []
  if (!isExecutable(path) && !SCRIPT.test(path)) return [path]
  const above = [...foldersAbove(path), '/tmp'].flatMap((folder) => {
    const modules = join(folder, 'node_modules')
    // A link is seen only as a part of its folder.
    const isWhole = isLink(modules) || realPath(join(folder, 'pyvenv.cfg')) !== undefined
    return [modules, join(folder, 'package.json'), ...(isWhole ? [folder] : [])]
  })
  return [path, dirname(path), ...(isInTemp(path) ? above : [])]
}

/** A read-only mount still lets a program connect to a socket. */
function secretsUnder(folders: string[], isSkipped: (path: string) => boolean): string[] {
  const queue = new Set(
    folders.filter((path) => statSync(path).isDirectory() && !path.includes('/node_modules')),
  )
  const found: string[] = []
  for (const folder of queue) {
    if (!isExecutable(folder)) continue
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      const path = join(folder, entry.name)
      if (isSkipped(path)) continue
      if (entry.isSocket() || (entry.isFile() && /^\.(env|npmrc|netrc)\b/.test(entry.name))) found.push(path)
      else if (entry.isDirectory() && !/^(node_modules|\.git)$/.test(entry.name) && queue.size < MAX_FOLDERS)
        queue.add(path)
    }
  }
  return found
}

/** The paths to show, and those in them to hide again. */
export function visiblePathsFor(
  line: string,
  { root, copy }: WorkspaceRef,
  env: Env,
): { readable: string[]; hidden: string[] } {
  // An agent can put a link in the workspace, so nothing there decides what is shown.
  const closed = [...alwaysHidden(env), socketFolder(env), root, copy?.of ?? root]
  const isClosed = (path: string) => closed.some((folder) => isWithin(path, folder))
  const isOpen = (path: string) => {
    const real = realPath(path)
    return real !== undefined && !isClosed(path) && !isClosed(real)
  }
  const files = reachable(filesIn(line, env).filter(isOpen), (file) => targetsOf(file, env).filter(isOpen))

  const needed = [...files].flatMap((file) => [file, realPath(file) ?? file]).flatMap(pathsNeededBy)
  const readable = [...new Set(needed.filter(isOpen).flatMap((path) => realPath(path) ?? []))].filter(
    isInTemp,
  )
  const sockets = [socketFolder(env)].filter((path) => readable.some((folder) => isWithin(path, folder)))
  return { readable, hidden: [...sockets, ...secretsUnder(readable, isClosed)] }
}

/** The files that the user's named variables point to, such as a key in a folder that the sandbox hides. */
export function filesNamedBy(names: string[], { root, copy }: WorkspaceRef, env: Env): string[] {
  const closed = [waggleHome(env), root, copy?.of ?? root].map((folder) => realPath(folder) ?? folder)
  return names.flatMap((name) => {
    const path = env[name] ?? ''
    const real = isAbsolute(path) ? realPath(path) : undefined
    const isClosed = (each: string) => closed.some((folder) => isWithin(each, folder))
    return real && statSync(real).isFile() && !isClosed(path) && !isClosed(real) ? real : []
  })
}
