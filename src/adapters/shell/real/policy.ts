import { mkdir, realpath } from 'node:fs/promises'
import { dirname, resolve } from 'node:path'
import { realPath } from '../../fs/follow-links.js'
import { isWithin, userHome, waggleHome, workspaceConfig } from '../../fs/paths.js'
import type { Env } from '../../secrets.js'
import { tempFolder } from '../../workspace/folders.js'
import { monorepoRootOf } from '../../workspace/monorepo.js'
import type { Confinement } from '../request.js'
import { worktreePaths } from './worktree.js'

/** What a sandbox lets a command do. Paths are real and exist; the deepest one that applies decides. */
export interface Policy {
  writable: string[]
  readable: string[]
  hidden: string[]
  /** A file in the workspace that cannot be changed, removed or replaced. */
  lockedFile?: string
  /** The workspace's own temp folder, which lasts between commands. */
  temp: string
  /** The variables of the package caches that do not exist yet, and so go to temp. */
  missingCaches: string[]
  allowNetwork: boolean
}

const CREDENTIALS = `
  .ssh .gnupg .aws .azure .kube .docker .oci .netrc .git-credentials .npmrc .yarnrc.yml .pypirc .pgpass
  .my.cnf .vault-token .password-store .terraform.d .terraformrc .gem/credentials .m2/settings.xml
  .cargo/credentials .cargo/credentials.toml .gradle/gradle.properties .cache/huggingface/token
  .config/gh .config/glab-cli .config/gcloud .config/git/credentials .config/op .config/rclone
  .config/temporalio .config/github-copilot .claude .claude.json .codex .gemini .bash_history .zsh_history
  .local/share/keyrings .mozilla .config/google-chrome .config/chromium Library/Keychains
  .config/opencode .local/share/opencode`
  .trim()
  .split(/\s+/)

/** Where variables move the logins of other agents to. */
const movedLogins = ({ XDG_CONFIG_HOME, XDG_DATA_HOME, GEMINI_CLI_HOME }: Env): string[] => [
  ...[XDG_CONFIG_HOME, XDG_DATA_HOME].flatMap((folder) => (folder ? `${folder}/opencode` : [])),
  ...(GEMINI_CLI_HOME ? [`${GEMINI_CLI_HOME}/.gemini`] : []),
]

/** The real paths that every sandbox hides. */
export const alwaysHidden = (env: Env): string[] =>
  [...CREDENTIALS, ...movedLogins(env), waggleHome(env), '/run'].flatMap(
    (path) => realPath(resolve(userHome(env), path)) ?? [],
  )

const MOVABLE_CACHES = {
  npm_config_cache: '.npm',
  YARN_CACHE_FOLDER: '.cache/yarn',
  PIP_CACHE_DIR: '.cache/pip',
  UV_CACHE_DIR: '.cache/uv',
  GOCACHE: '.cache/go-build',
  GOMODCACHE: 'go/pkg/mod',
}

const FIXED_CACHES = `
  .cache/pnpm .local/share/pnpm/store .yarn/berry/cache .bun/install/cache .cache/node-gyp
  .cache/pypoetry .cargo/registry .cargo/git .m2/repository .gradle/caches`
  .trim()
  .split(/\s+/)

/** The package caches that a command may write, from the home folder. */
export const CACHES = [...Object.values(MOVABLE_CACHES), ...FIXED_CACHES]

export async function policyFor(request: Confinement): Promise<Policy> {
  const { workspace, readable, env, allowNetwork, proxySocket } = request
  const home = userHome(env)
  const existing = (paths: string[]) => paths.flatMap((path) => realPath(resolve(home, path)) ?? [])
  const caches = Object.entries(MOVABLE_CACHES).map(([variable, usual]) => ({
    variable,
    found: existing([env[variable] || usual]),
  }))

  const temp = tempFolder(env, workspace.root)
  await mkdir(temp, { recursive: true, mode: 0o700 })

  const { root, copy } = workspace
  const shown = copy?.of ?? root
  const surroundings = existing([
    monorepoRootOf(shown, env),
    env.VIRTUAL_ENV || shown,
    ...(copy?.objects ?? []),
  ]).filter((path) => !isWithin(path, shown))
  // The sandbox has its own /tmp, and so sees no socket in the machine's.
  const proxyFolder = proxySocket && !proxySocket.startsWith('/tmp/') ? [dirname(proxySocket)] : []
  const worktree = worktreePaths(workspace.gitDir)
  const config = workspaceConfig(root)
  return {
    writable: [
      root,
      ...worktree.writable,
      ...caches.flatMap(({ found }) => found),
      ...existing([...FIXED_CACHES, copy?.gitDir ?? root, ...(request.writable ?? [])]),
    ],
    // The home folder and the surroundings are named in case they lie in the temp folder that the sandbox replaces.
    readable: existing([home, ...surroundings, ...readable, ...worktree.readable]),
    hidden: [...alwaysHidden(env), ...existing([...proxyFolder, ...(request.hidden ?? [])])],
    // It sets the checks of later runs, and shows in no diff. A copy's is never read, nor is a link.
    lockedFile: !copy && realPath(config) === config ? config : undefined,
    temp: await realpath(temp),
    missingCaches: caches.filter(({ found }) => found.length === 0).map(({ variable }) => variable),
    allowNetwork,
  }
}

/** Environment variables that point tools at the temp folder. `temp` is its path inside the sandbox. */
export function tempEnv({ missingCaches }: Policy, temp: string): string[] {
  // Chrome does not start unless it can write a profile.
  return [
    `TMPDIR=${temp}`,
    `CHROME_CONFIG_HOME=${temp}/.config`,
    ...missingCaches.map((name) => `${name}=${temp}/.cache/${name.toLowerCase()}`),
  ]
}
