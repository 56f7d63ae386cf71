// The programs that some tests need. Without one, its tests are skipped on a developer's machine and fail in CI.
import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const DEBIAN_POSTGRES = '/usr/lib/postgresql'

/** Debian keeps PostgreSQL's server programs off the PATH. */
export function postgresProgram(name) {
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES) : []
  return versions.map((version) => join(DEBIAN_POSTGRES, version, 'bin', name)).find(existsSync) ?? name
}

/** `npm run setup --prefix test/executors/agents` installs opencode and gemini-cli here. */
export const AGENTS_BIN = fileURLToPath(new URL('../executors/agents/node_modules/.bin', import.meta.url))

/** For each program, a command that succeeds only where it works. */
const PROBES = {
  // An installed bubblewrap still fails where user namespaces are off.
  bwrap: { command: ['bwrap', '--unshare-all', '--ro-bind', '/', '/', 'true'], platform: 'linux' },
  chromium: { command: ['chromium', '--version'] },
  curl: { command: ['curl', '--version'] },
  // An agent is not started here, where it would have the developer's home and network.
  gemini: { command: ['test', '-x', join(AGENTS_BIN, 'gemini')] },
  'GNU grep': { command: ['grep', '--version'], prints: '(GNU grep)' },
  initdb: { command: [postgresProgram('initdb'), '--version'] },
  lsof: { command: ['lsof', '-v'] },
  opencode: { command: ['test', '-x', join(AGENTS_BIN, 'opencode')] },
  openssl: { command: ['openssl', 'version'] },
  pip: { command: ['python3', '-m', 'pip', '--version'] },
  tmux: { command: ['tmux', '-V'] },
  weed: { command: ['weed', 'version'] },
}

function isUsable(name) {
  const { command, prints = '', platform = process.platform } = PROBES[name]
  if (platform !== process.platform) return false
  const { status, stdout } = spawnSync(command[0], command.slice(1), { encoding: 'utf8', env: process.env })
  if (status === 0 && stdout.includes(prints)) return true

  const problem = `${name} is missing or does not work (\`${command.join(' ')}\`)`
  if (process.env.CI) throw new Error(`${problem}, and CI skips no test. Install it, as .ci/run does.`)
  console.warn(`${problem}, so the tests that need it are skipped.`)
  return false
}

/**
 * Gives `describe` and `concurrent` (for `test.concurrent`) for the tests that need these programs.
 * @param {...keyof typeof PROBES} programs
 */
export function needs(...programs) {
  const found = programs.every(isUsable)
  const { describe, test } = globalThis
  return {
    found,
    describe: found ? describe : describe.skip,
    concurrent: found ? test.concurrent : test.skip,
  }
}
