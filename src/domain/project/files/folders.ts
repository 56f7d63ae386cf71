/** Maps a session's key to its folder under .ctx/sessions. */
import { WaggleError } from '../../errors.js'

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

/** `CSV Writer`, `02-csv-writer` and `session-2-csv_writer` all match csv-writer. */
export const isSessionFolder = (folder: string, name: string): boolean =>
  [slugOf(folder), slugOf(folder).replace(/^(session-?)?\d+[-.]+/, '')].includes(slugOf(name))
