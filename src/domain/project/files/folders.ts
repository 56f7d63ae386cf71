/** Maps a session's key to its folder under .ctx/sessions. */
import { WaggleError } from '../../errors.js'
import type { ProjectPlan } from '../plan/index.js'

const UNSAFE_IN_PATH = /[/\\\p{Cc}]|^\.(?=\.?$)/gu

/** Escapes a name so that it is always a single path segment. */
export const folderName = (name: string): string =>
  name.replace(UNSAFE_IN_PATH, (character) => `%${character.charCodeAt(0).toString(16).padStart(2, '0')}`)

export function splitKey(key: string): { phase: string; name: string } {
  const [, phase, name] = /^phase-([^/]+)\/(.+)$/s.exec(key) ?? []
  if (!phase || !name) throw new WaggleError(`"${key}" names no session. Write it as phase-1/name.`)
  return { phase, name }
}

export const slugOf = (name: string): string =>
  name
    .normalize('NFC')
    .toLowerCase()
    .replace(/[\s_]+/g, '-')

/** `Phase 1`, `phase-01`, `phase-1-setup` and `01-setup` all match phase 1. */
export function isPhaseFolder(folder: string, id: string): boolean {
  const unpadded = (name: string) => slugOf(name).replace(/^(phase-?)?0*(?=.)/, '')
  const [found, wanted] = [unpadded(folder), unpadded(id)]
  return found.startsWith(wanted) && /^($|[-:.]+\p{L})/u.test(found.slice(wanted.length))
}

const wordsOf = (name: string): string =>
  (
    name
      .normalize('NFC')
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}]+/gu) ?? []
  ).join('-')

/** `core-setup`, `Core Setup` and `phase-core-setup` all match the phase called Core setup. */
const isNamedAfter = (folder: string, phaseName: string): boolean =>
  phaseName !== '' && [wordsOf(folder), wordsOf(folder).replace(/^phase-/, '')].includes(wordsOf(phaseName))

/** The names that a folder may stand for. `CSV Writer`, `02-csv-writer` and `session-2-csv_writer` all stand for csv-writer. */
const namesOf = (folder: string): string[] => [
  ...new Set([slugOf(folder), slugOf(folder).replace(/^(session-?)?\d+[-.]+/, '')]),
]

/**
 * Gives a session's possible folders, likeliest first, from the `[phase, session]` folders that exist. A phase's
 * folder goes by its number or its name. Any other folder counts if the session's name is unique in the plan.
 */
export function folderFinder(plan: ProjectPlan, folders: [string, string][]): (key: string) => string[] {
  const byName = new Map<string, [string, string][]>()
  for (const pair of folders)
    for (const name of namesOf(pair[1])) byName.set(name, [...(byName.get(name) ?? []), pair])
  const keys = new Set(plan.sessions.map(({ key }) => slugOf(key)))
  const phaseNames = new Map(plan.phases.map(({ id, name }) => [id, name]))
  const uses = new Map<string, number>()
  for (const { name } of plan.sessions) uses.set(slugOf(name), (uses.get(slugOf(name)) ?? 0) + 1)

  return (key) => {
    const { phase, name } = splitKey(key)
    const phaseName = phaseNames.get(phase) ?? ''
    const rankOf = ([parent, folder]: [string, string]): number => {
      // The folder `2-step-login` does not belong to `step-login` if a session has exactly that name.
      if (slugOf(folder) !== slugOf(name) && keys.has(slugOf(`phase-${phase}/${folder}`))) return Infinity
      const inexact = folder === folderName(name) ? 0 : 0.5
      if (isPhaseFolder(parent, phase)) return inexact
      if (isNamedAfter(parent, phaseName)) return 1 + inexact
      const isNumbered = /^(phase\W*)?\d/i.test(parent)
      return !isNumbered && uses.get(slugOf(name)) === 1 ? 2 + inexact : Infinity
    }
    const found = byName.get(slugOf(folderName(name))) ?? []
    return found
      .filter((pair) => rankOf(pair) < Infinity)
      .sort((a, b) => rankOf(a) - rankOf(b))
      .map((pair) => pair.join('/'))
  }
}
