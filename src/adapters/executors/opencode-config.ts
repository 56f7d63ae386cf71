/** Reads the user's config of opencode, and makes the one that it runs with. */
import { existsSync, readFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { nearestRealPath } from '../fs/follow-links.js'
import { isWithin, userHome } from '../fs/paths.js'
import { isObject } from '../../domain/json.js'
import { readIfPresent } from '../fs/atomic.js'
import { merged, objectAt, parseSettings, pick, setupError, textOf, type Json, type Place } from './preset.js'

/** The user's settings that carry over. The rest could run a program, hold a secret or skip a request for permission. */
const KEPT = ['compaction', 'formatter', 'lsp']

const FIXED = { autoupdate: false, share: 'disabled', snapshot: false }

/** Fills in each `{file:PATH}`, since the sandbox may hide that file. One that is missing is left for opencode to name. */
const withFiles = (text: string, folder: string, home: string): string =>
  text.replace(/\{file:([^}]+)\}/g, (whole, path: string) => {
    const file = resolve(folder, path.replace(/^~(?=\/)/, home))
    return existsSync(file) ? JSON.stringify(readFileSync(file, 'utf8').trim()).slice(1, -1) : whole
  })

/** Merges the user's config in opencode's own order, without the repository's. */
export async function readUserConfig(folder: string, { env, root }: Place): Promise<Json> {
  const inFolder = (path: string) => ['opencode.json', 'opencode.jsonc'].map((name) => resolve(path, name))
  const named = [
    ...(env.OPENCODE_CONFIG ? [resolve(env.OPENCODE_CONFIG)] : []),
    ...(env.OPENCODE_CONFIG_DIR ? inFolder(env.OPENCODE_CONFIG_DIR) : []),
  ]
  const exposed = named.find(
    (file) => root && [file, nearestRealPath(file)].some((path) => isWithin(path, root)),
  )
  if (exposed)
    throw setupError(
      `opencode's config ${exposed} is in the workspace, where an agent could change its hosts and credentials. Move it out, or put its text in OPENCODE_CONFIG_CONTENT.`,
    )
  const home = userHome(env)
  const configs = await Promise.all(
    [join(folder, 'config.json'), ...inFolder(folder), ...named].map(async (file) =>
      parseSettings(withFiles((await readIfPresent(file)) ?? '', dirname(file), home), file),
    ),
  )
  const inline = withFiles(env.OPENCODE_CONFIG_CONTENT ?? '', folder, home)
  return merged(...configs, parseSettings(inline, 'OPENCODE_CONFIG_CONTENT'), {
    ...(env.OPENCODE_PERMISSION && {
      permission: parseSettings(env.OPENCODE_PERMISSION, 'OPENCODE_PERMISSION'),
    }),
  })
}

const rulesOf = (value: unknown): Json => (isObject(value) ? value : value ? { '*': value } : {})

/** Keeps what the user denies, and asks about every other edit and command. The last rule that matches wins. */
function askingFirst(permission: unknown): Json {
  const asking = (rules: unknown) =>
    Object.fromEntries(
      Object.entries(rulesOf(rules)).map(([key, rule]) => [key, rule === 'deny' ? rule : 'ask']),
    )
  const { '*': rest, ...tools } = rulesOf(permission)
  const usual = rest === 'deny' ? 'deny' : 'ask'
  return {
    ...(rest === 'deny' && { '*': rest }),
    ...Object.fromEntries(
      Object.entries(tools).filter(([tool, rule]) => !/[*?]/.test(tool) || rule === 'deny'),
    ),
    edit: { '*': usual, ...asking(tools.edit) },
    bash: { '*': usual, ...asking(tools.bash) },
    // A sub-agent's request for permission never reaches the client, so it would wait for ever.
    task: 'deny',
  }
}

export const providerOf = (model: string | undefined): string | undefined => model?.split('/')[0]

export function configToRun(
  user: Json,
  chosen: { provider?: string; model?: string },
  notes: string[],
): Json {
  const { provider, model } = chosen
  const build = objectAt(user, 'agent', 'build')
  const smallModel = textOf(user.small_model)
  const turnedOff = Object.entries(objectAt(user, 'tools')).filter(([, isOn]) => isOn === false)
  return {
    ...pick(user, KEPT),
    ...FIXED,
    model,
    small_model: providerOf(smallModel) === provider ? smallModel : undefined,
    enabled_providers: provider && [provider],
    provider: pick(objectAt(user, 'provider'), [provider ?? '']),
    agent: {
      build: pick(build, ['prompt', 'temperature', 'top_p', 'variant', 'options', 'steps']),
      // A title would cost one more model call, with the whole prompt.
      title: { disable: true },
    },
    instructions: [...[user.instructions ?? []].flat(), ...notes],
    permission: askingFirst(
      merged(
        Object.fromEntries(turnedOff.map(([tool]) => [/^(write|patch)$/.test(tool) ? 'edit' : tool, 'deny'])),
        rulesOf(user.permission),
        rulesOf(build.permission),
      ),
    ),
  }
}
