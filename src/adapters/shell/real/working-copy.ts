/** How a command sees a working copy. Linux's sandbox mounts it at the workspace's path. Nothing else can. */
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { isWithin } from '../../fs/paths.js'
import type { Confinement } from '../request.js'

export const mountsCopies = (sandbox: boolean): boolean => sandbox && process.platform === 'linux'

/** Replaces a folder's path wherever it stands in a text, but not as the start of a longer name. */
export const replacePath = (text: string, from: string, to: string): string =>
  text.replace(new RegExp(`${from.replace(/[^\w/]/g, '\\$&')}(?![\\w.-])`, 'g'), () => to)

const entriesOf = (folder: string): string[] =>
  existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : []

/** The folders from which a Python environment imports the packages that were installed with `pip install -e`. */
function editableInstalls(environment: string | undefined): string[] {
  const versions = environment
    ? entriesOf(join(environment, 'lib')).filter((path) => /\/python[\d.]+t?$/.test(path))
    : []
  return versions
    .flatMap((version) => entriesOf(join(version, 'site-packages')))
    .flatMap((file) => {
      if (file.endsWith('.pth')) return readFileSync(file, 'utf8').split('\n')
      const mapping = /\/__editable__.*\.py$/.test(file) && /^MAPPING.*/m.exec(readFileSync(file, 'utf8'))
      return mapping ? [...mapping[0].matchAll(/'(\/[^']+)'/g)].map(([, path = '']) => dirname(path)) : []
    })
}

/** Points the variables that name the workspace, such as an activated environment's PATH, at a copy that is not mounted. */
export function redirectedToCopy<Request extends Confinement>(request: Request): Request {
  const { root, copy } = request.workspace
  if (!copy || mountsCopies(request.sandbox)) return request
  const moved = (text: string) => replacePath(text, copy.of, root)
  const env = Object.fromEntries(
    Object.entries(request.env).map(([name, value]) => [name, value && moved(value)]),
  )
  const editable = editableInstalls(env.VIRTUAL_ENV ?? env.CONDA_PREFIX).filter((path) =>
    isWithin(path, copy.of),
  )
  if (editable.length > 0) env.PYTHONPATH = [...editable.map(moved), env.PYTHONPATH].filter(Boolean).join(':')
  return {
    ...request,
    // The sandbox was turned off after the agent was told the workspace's path.
    command: copy.mounted ? moved(request.command) : request.command,
    env,
  }
}
