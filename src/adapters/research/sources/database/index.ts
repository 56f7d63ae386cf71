import { basename } from 'node:path'
import { StepError } from '../../../../domain/errors.js'
import { namesIn } from '../../../../domain/research/claims/sql.js'
import type { CatalogueEntry } from '../../../../domain/research/sources.js'
import type { SourceTable } from '../../../../domain/research/tables/table.js'
import { clip } from '../../../../domain/text.js'
import type { Env } from '../../../secrets.js'
import { postgresUrl } from '../config.js'
import { reasonOf, UnusableSource } from '../document.js'
import { labelled, TextBuilder } from '../formats/text-builder.js'
import { gatheredSchema, type Gathered, type SourceCache } from '../cache.js'
import type { Database } from './query.js'
import { sqliteDatabase, tablesInMemory } from './sqlite.js'

const MAX_ROWS = 200
const MAX_COLUMNS_DESCRIBED = 5000
const MAX_VALUE_CHARS = 2000
const MAX_SCHEMA_CHARS = 2000
const TIMEOUT_MS = 15_000

async function open(database: string, env: Env): Promise<Database> {
  const url = postgresUrl(database, env)
  return url ? (await import('./postgres.js')).postgresDatabase(url, env) : sqliteDatabase(database)
}

/** Table and column names are quoted where needed, ready for use in a query. */
export async function describeDatabase(
  name: string,
  { env, signal, ceiling }: Omit<SourceCache['step'], 'redact'>,
): Promise<{ schema: string; tables: string[] }> {
  await ceiling?.require({ sources: { databases: [name] } })
  const database = await open(name, env)
  const { rows } = await database
    .select({ sql: database.catalogue, maxRows: MAX_COLUMNS_DESCRIBED, timeoutMs: TIMEOUT_MS, signal })
    .catch((error: unknown) => {
      signal.throwIfAborted()
      throw new StepError('database', `The database ${name} cannot be read: ${reasonOf(error)}`)
    })
  const tables = new Map<string, string[]>()
  for (const [table = '', column = '', type = ''] of rows) {
    tables.set(table, [...(tables.get(table) ?? []), `${column} ${type}`.trim()])
  }
  const lines = [...tables].map(([table, columns]) => `${table}(${columns.join(', ')})`)
  return { schema: [`-- ${database.dialect}`, ...lines].join('\n'), tables: [...tables.keys()] }
}

/** What a query runs on. `schema` describes the tables that it names. */
interface QueryTarget {
  location: string
  title: string
  /** Differs whenever the data may. */
  identity: unknown
  open: () => Promise<{ database: Pick<Database, 'select'>; schema: string }>
}

/** The result is stored as a source, with a row in each paragraph. */
async function runQuery(
  { location, title, identity, open }: QueryTarget,
  statement: string,
  cache: SourceCache,
): Promise<Gathered> {
  const { signal } = cache.step
  const sql = statement.trim().replace(/;+$/, '').trimEnd()
  try {
    if (!/^(\s|\(|--.*\n|\/\*[^*]*\*\/)*(select|with|values|table)\b/i.test(sql)) {
      throw new UnusableSource('failed', 'The database is read-only. Write one SELECT statement.')
    }
    return await cache.once(['query', identity, sql], gatheredSchema, async () => {
      const { database, schema } = await open()
      const { columns, rows } = await database.select({
        sql,
        maxRows: MAX_ROWS + 1,
        timeoutMs: TIMEOUT_MS,
        signal,
      })
      if (rows.length === 0) throw new UnusableSource('empty', 'The query gave no rows.')
      // A label ends at its colon, so that no part of it can pass for a value.
      const labels = columns.map((column) => column.replace(/[:;]/g, ' ').trim() || 'value')
      const builder = new TextBuilder('row')
      for (const [index, row] of rows.slice(0, MAX_ROWS).entries()) {
        const values = row.map((value) => clip(value, MAX_VALUE_CHARS))
        builder.join('paragraph').add(labelled(labels, values), index + 1)
      }
      const shownTitle = title + (rows.length > MAX_ROWS ? ` (first ${MAX_ROWS} rows)` : '')
      const origin = {
        title: shownTitle,
        location,
        query: sql,
        schema: cache.step.redact(clip(schema, MAX_SCHEMA_CHARS)),
      }
      return cache.storeDocument(builder.content(), { kind: 'database', ...origin })
    })
  } catch (error) {
    return cache.gap('query', `${location}: ${sql}`, error)
  }
}

export function queryDatabase(name: string, sql: string, cache: SourceCache): Promise<Gathered> {
  async function openWithSchema() {
    const { schema, tables } = await describeDatabase(name, cache.step)
    const named = namesIn(sql)
    const lines = schema.split('\n').slice(1)
    const isRead = (table = '') => [...namesIn(table)].every((part) => named.has(part))
    return {
      database: await open(name, cache.step.env),
      schema: lines.filter((_, index) => isRead(tables[index])).join('\n'),
    }
  }
  return runQuery({ location: name, title: basename(name), identity: name, open: openWithSchema }, sql, cache)
}

export interface NamedTable {
  name: string
  description: string
  source: Pick<CatalogueEntry, 'id' | 'title' | 'location'>
  load: () => Promise<SourceTable>
}

/** Queries tables of documents. The citation names the first one's source, and the title names them all. */
export function queryTables(
  tables: [NamedTable, ...NamedTable[]],
  sql: string,
  cache: SourceCache,
): Promise<Gathered> {
  const target: QueryTarget = {
    location: tables[0].source.location,
    title: [...new Set(tables.map(({ source }) => source.title))].join(', '),
    identity: tables.map(({ name, source }) => [name, source.id]),
    open: async () => ({
      database: tablesInMemory(
        await Promise.all(tables.map(async ({ name, load }) => ({ name, table: await load() }))),
      ),
      schema: tables.map(({ description }) => description).join('\n'),
    }),
  }
  return runQuery(target, sql, cache)
}
