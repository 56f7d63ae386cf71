/** Finds on disk the paths that a call names. It is cheaper than `locate`, and grants no access. */
import { readdirSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { pathsNamedIn } from '../../domain/agent/files/command-paths.js'
import { realPath } from '../fs/follow-links.js'
import { isWithin } from '../fs/paths.js'
import { asNamed, type PathScope } from './allowed-paths.js'

const MAX_MATCHES = 50

/** The path on disk, with its links not followed. Undefined outside the workspace. */
export function inWorkspace(steps: string[], scope: PathScope): string | undefined {
  const { root, scratch } = scope.workspace
  const named = asNamed(resolve(scratch ? '/' : root, ...steps), scope)
  const path = scratch ? join(root, named) : named
  return isWithin(path, root) ? path : undefined
}

/** Expands a name with one `*`, such as `*.md`. Any other pattern stays as it is. */
function expanded(path: string): string[] {
  const [start = '', end, ...more] = basename(path).split('*')
  if (end === undefined || more.length > 0) return [path]
  try {
    const names = readdirSync(dirname(path)).filter(
      (name) => name.startsWith(start) && name.endsWith(end) && !name.startsWith('.') && name.includes('.'),
    )
    return [path, ...names.slice(0, MAX_MATCHES).map((name) => join(dirname(path), name))]
  } catch {
    return [path]
  }
}

/** The paths in the workspace that a command names. They need not exist. */
export const pathsOfCommand = (command: string, scope: PathScope): { path: string; isTarget: boolean }[] =>
  pathsNamedIn(command).flatMap(({ steps, isTarget }) => {
    const path = inWorkspace(steps, scope)
    return path === undefined ? [] : expanded(path).map((match) => ({ path: match, isTarget }))
  })

/** Undefined if the path does not exist, or a link leads it out of the workspace. */
export function realInWorkspace(path: string, { workspace }: PathScope): string | undefined {
  const real = realPath(path)
  return real !== undefined && isWithin(real, workspace.root) ? real : undefined
}
