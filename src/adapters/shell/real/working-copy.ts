/** How a command sees a working copy. Linux's sandbox mounts it at the workspace's path. Nothing else can. */
import type { ShellRequest } from '../request.js'

export const mountsCopies = (sandbox: boolean): boolean => sandbox && process.platform === 'linux'

/** Replaces a folder's path wherever it stands in a text, but not as the start of a longer name. */
export const replacePath = (text: string, from: string, to: string): string =>
  text.replace(new RegExp(`${from.replace(/[^\w/]/g, '\\$&')}(?![\\w.-])`, 'g'), () => to)

/** Points the variables that name the workspace, such as an activated environment's PATH, at a copy that is not mounted. */
export function redirectedToCopy(request: ShellRequest): ShellRequest {
  const { root, copy } = request.workspace
  if (!copy || mountsCopies(request.sandbox)) return request
  const moved = (text: string) => replacePath(text, copy.of, root)
  return {
    ...request,
    // The sandbox was turned off after the agent was told the workspace's path.
    command: copy.mounted ? moved(request.command) : request.command,
    env: Object.fromEntries(
      Object.entries(request.env).map(([name, value]) => [name, value && moved(value)]),
    ),
  }
}
