/** An outside agent's home folder. The agent can write there, so no link that it left is followed. */
import { existsSync, lstatSync, mkdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { isWithin, userHome } from '../fs/paths.js'
import type { Env } from '../secrets.js'
import { CACHES } from '../shell/real/policy.js'
import type { Setup } from './preset.js'

const XDG_VARIABLES = {
  '.config': 'XDG_CONFIG_HOME',
  '.cache': 'XDG_CACHE_HOME',
  '.local/share': 'XDG_DATA_HOME',
  '.local/state': 'XDG_STATE_HOME',
}
type XdgFolder = keyof typeof XDG_VARIABLES

/** What commands find through HOME. These become links to the user's, on which the sandbox's rules still hold. */
const TOOLCHAINS = `
  .gitconfig .gitconfig.local .gitignore .gitignore_global .config/git .cargo .rustup .nvm .volta .pyenv .rbenv
  .asdf .tool-versions .sdkman .conda .condarc .local/bin .local/lib .local/share/mise .local/share/uv
  .config/mise .config/pip .config/uv .config/go .cache/ms-playwright .cache/node/corepack`
  .trim()
  .split(/\s+/)

const SHARED = [...TOOLCHAINS, ...CACHES.filter((path) => !TOOLCHAINS.some((above) => isWithin(path, above)))]

export const xdgFolder = (env: Env, usual: XdgFolder): string =>
  env[XDG_VARIABLES[usual]] || join(userHome(env), usual)

function usersOwn(path: string, env: Env): string {
  const usual = (Object.keys(XDG_VARIABLES) as XdgFolder[]).find((folder) => isWithin(path, folder))
  return usual ? xdgFolder(env, usual) + path.slice(usual.length) : join(userHome(env), path)
}

export const homeEnv = (home: string): Env => ({
  HOME: home,
  ...Object.fromEntries(Object.values(XDG_VARIABLES).map((name) => [name, undefined])),
})

/** Makes the folders above a path real ones, and removes what is there. Returns the whole path. */
function cleared(home: string, path: string): string {
  const folder = dirname(path)
    .split('/')
    .reduce((above, name) => {
      const next = join(above, name)
      if (!lstatSync(next, { throwIfNoEntry: false })?.isDirectory()) {
        rmSync(next, { force: true })
        mkdirSync(next)
      }
      return next
    }, home)
  const whole = join(folder, basename(path))
  rmSync(whole, { force: true, recursive: true })
  return whole
}

/** Makes the folder if it is missing, and writes a preset's files anew. Returns its real path. */
export function prepareHome(folder: string, setup: Setup, env: Env): string {
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  const home = realpathSync(folder)
  const shared = SHARED.map((path) => [path, usersOwn(path, env)] as const).filter(([, own]) =>
    existsSync(own),
  )
  for (const [path, target] of [...shared, ...Object.entries(setup.links ?? {})])
    symlinkSync(target, cleared(home, path))
  const logins = setup.logins.map(({ path, content }) => [path, content] as const)
  for (const [path, content] of [...Object.entries(setup.files), ...logins]) {
    const file = cleared(home, path)
    if (content !== undefined) writeFileSync(file, content, { flag: 'wx', mode: 0o600 })
  }
  return home
}

export function discardLogins(home: string, logins: Setup['logins']): void {
  try {
    for (const { path } of logins) cleared(home, path)
  } catch {
    // The home folder is gone, and the logins with it.
  }
}
