/** Gives sources and their tables the names by which a model asks for them. */
import { fold } from '../evidence/terms.js'
import type { CatalogueEntry, SourceDocument } from '../sources.js'
import type { SourceTable } from './table.js'
import { describeTable, typedTable } from './typed.js'
import { uniqueNamer } from './names.js'

/** File names that SQL takes for its own words. */
const RESERVED =
  /^(?:\d|sqlite_|(?:all|check|default|from|group|in|index|join|limit|order|references|select|set|table|to|transaction|update|values|where|with)$)/

/** A shorter table of words is read as text well enough. */
const MANY_ROWS = 50

const slugOf = (text: string): string =>
  fold(text)
    .replace(/[^\p{L}\p{N}]+/gu, '_')
    .slice(0, 40)
    .replace(/^_|_$/g, '')

/** `taken` holds the tables' names so far, and gets these. `suffix` sets apart names that are given independently. */
export function catalogueEntry(
  { id, title, location, text }: SourceDocument,
  tables: SourceTable[],
  taken: Set<string>,
  suffix = '',
): CatalogueEntry {
  const stem = slugOf(location.replace(/[?#].*|\/+$/, '').replace(/^.*\/|\.\w+$/g, '')) || 'data'
  const isMostlyTables = tables.reduce((length, { start, end }) => length + end - start, 0) > text.length / 2
  const unique = uniqueNamer(taken, '_')
  const entries = tables.map((table) => {
    const name = unique((RESERVED.test(stem) ? `t_${stem}` : stem) + suffix)
    const caption = table.title === undefined ? '' : ` Its title: ${table.title.slice(0, 200).toWellFormed()}`
    const typed = typedTable(table)
    const isData =
      isMostlyTables && (typed.rowCount >= MANY_ROWS || typed.columns.some(({ type }) => type !== 'TEXT'))
    return {
      name,
      description: describeTable(name, typed) + caption,
      start: table.start,
      end: table.end,
      isData,
    }
  })
  return { id, name: location, title, location, tables: entries }
}

/** Names each file by its path within the folder that holds them all, so that a model is not sent the rest. */
export function withShortNames(entries: CatalogueEntry[]): CatalogueEntry[] {
  const folders = entries.map(({ location }) => location.split('/').slice(0, -1))
  const [first = []] = folders
  const differs = first.findIndex((name, depth) => folders.some((other) => other[depth] !== name))
  return entries.map((entry) => ({
    ...entry,
    name: entry.location
      .split('/')
      .slice(differs < 0 ? first.length : differs)
      .join('/'),
  }))
}
