/** A preset says how to start one known agent: what it gets of the user's, and what is turned off. */
import { parse, stripComments, type ParseError } from 'jsonc-parser'
import { WaggleError } from '../../domain/errors.js'
import { isObject, nestsTooDeep } from '../../domain/json.js'
import { destinationOf, entryFor } from '../../domain/network/hosts.js'
import { readIfPresent } from '../fs/atomic.js'
import type { Env } from '../secrets.js'

export type Json = Record<string, unknown>

/** A login that the agent reads from its home. */
export interface LoginFile {
  /** From the agent's home. */
  path: string
  content: string
  /** For a token that changes when it is refreshed: the user's own file, and the login's key in it. */
  original?: { file: string; key: string }
}

export interface Setup {
  /** Added to the environment that commands get. Undefined removes a variable. */
  env: Env
  /** Secrets that it gets from files, by a name to show in their place. */
  secrets: Env
  /** As `--allow-host` takes them. */
  hosts: string[]
  /** Contents, by their path from the agent's home. Undefined removes a file. */
  files: Record<string, string | undefined>
  /** Targets of symbolic links, likewise. */
  links?: Record<string, string>
  logins: LoginFile[]
  /** Set if it is known to have no login. */
  isLoggedOut: boolean
}

export interface Place {
  /** The user's. */
  env: Env
  /** The folder that the agent works in, as it sees it. */
  cwd?: string
  /** The workspace, which commands can write, and so names no host and no credential. */
  root?: string
}

export interface Preset {
  args: string[]
  /** Its npm package. */
  package: string
  loginFix: string
  setUp: (place: Place) => Promise<Setup>
}

export const setupError = (message: string): WaggleError =>
  new WaggleError(message, { code: 'setup', field: 'executor' })

export const objectAt = (value: unknown, ...keys: string[]): Json => {
  const found = keys.reduce((each, key) => (isObject(each) ? each[key] : undefined), value)
  return isObject(found) ? found : {}
}

export const textOf = (value: unknown): string | undefined =>
  typeof value === 'string' && value !== '' ? value : undefined

export const pick = <Value>(from: Record<string, Value>, keys: string[]): Record<string, Value> =>
  Object.fromEntries(Object.entries(from).filter(([key]) => keys.includes(key)))

/** Merges objects deeply. A later value wins. */
export const merged = (...objects: Json[]): Json =>
  objects.reduce<Json>(
    (earlier, later) => ({
      ...earlier,
      ...Object.fromEntries(
        Object.entries(later).map(([key, value]) => [
          key,
          isObject(value) ? merged(objectAt(earlier, key), value) : value,
        ]),
      ),
    }),
    {},
  )

/** opencode and gemini-cli both allow comments in their settings. */
export function parseSettings(text: string | undefined, source: string): Json {
  if (!text?.trim()) return {}
  const errors: ParseError[] = []
  const json: unknown =
    !nestsTooDeep(stripComments(text)) &&
    parse(text.replace(/^\uFEFF/, ''), errors, { allowTrailingComma: true })
  if (errors.length === 0 && isObject(json)) return json
  throw setupError(`${source} is not a JSON object, so the agent cannot start. Correct it, or remove it.`)
}

export const readSettings = async (file: string): Promise<Json> =>
  parseSettings(await readIfPresent(file), file)

/** The host of an address, as a list of none or one. */
export function hostsOf(address: string | undefined): string[] {
  const url = URL.parse(address ?? '')
  const destination = url && destinationOf(url)
  return destination ? [entryFor(destination)] : []
}
