/** Checks that the options of several methods share. */
import { WaggleError } from '../domain/errors.js'
import { settingsSchema } from '../domain/run/settings.js'

/** A path, or a `Workspace`. */
export type WorkspaceArgument = string | { root: string }

export const rootOf = <Given extends WorkspaceArgument | undefined>(workspace: Given) =>
  (typeof workspace === 'object' ? workspace.root : workspace) as Given extends undefined ? undefined : string

export const SETTING_KEYS = Object.keys(settingsSchema.shape)

export const unknownKeys = (options: object, known: string[]): string[] =>
  Object.entries(options).flatMap(([key, value]) => (known.includes(key) || value === undefined ? [] : [key]))

export function requireKnownKeys(method: string, options: unknown, known: string[]): void {
  if (typeof options !== 'object' || options === null)
    throw new WaggleError(`The options of ${method} must be an object.`)
  const [key] = unknownKeys(options, known)
  if (key !== undefined) throw new WaggleError(`${method} has no option "${key}". Check its spelling.`)
}
