import { basename } from 'node:path'
import { StepError } from '../../../../domain/errors.js'
import { clip } from '../../../../domain/text.js'
import type { Env } from '../../../secrets.js'
import { postgresUrl } from '../config.js'
import { reasonOf, UnusableSource } from '../document.js'
import { labelled, TextBuilder } from '../formats/text-builder.js'
import { gatheredSchema, type Gathered, type SourceCache } from '../cache.js'
import type { Database } from './query.js'
import { sqliteDatabase } from './sqlite.js'

const MAX_ROWS = 200
const MAX_COLUMNS_DESCRIBED = 5000
const MAX_VALUE_CHARS = 2000
const TIMEOUT_MS = 15_000

async function open(database: string, env: Env): Promise<Database> {
  const url = postgresUrl(database, env)
  return url ? (await import('./postgres.js')).postgresDatabase(url, env) : sqliteDatabase(database)
}

/** Table and column names are quoted where needed, ready for use in a query. */
export async function describeDatabase(
  name: string,
  { env, signal }: { env: Env; signal: AbortSignal },
): Promise<{ schema: string; tables: string[] }> {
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

export async function queryDatabase(name: string, statement: string, cache: SourceCache): Promise<Gathered> {
  const { env, signal } = cache.step
  const sql = statement.trim().replace(/;+$/, '').trimEnd()
  try {
    if (!/^(\s|\(|--.*\n|\/\*[^*]*\*\/)*(select|with|values|table)\b/i.test(sql)) {
      throw new UnusableSource('failed', 'The database is read-only. Write one SELECT statement.')
    }
    return await cache.once(['query', name, sql], gatheredSchema, async () => {
      const database = await open(name, env)
      const { columns, rows } = await database.select({
        sql,
        maxRows: MAX_ROWS + 1,
        timeoutMs: TIMEOUT_MS,
        signal,
      })
      if (rows.length === 0) throw new UnusableSource('empty', 'The query gave no rows.')
      const builder = new TextBuilder('row')
      for (const [index, row] of rows.slice(0, MAX_ROWS).entries()) {
        const values = row.map((value) => clip(value, MAX_VALUE_CHARS))
        builder.join('paragraph').add(labelled(columns, values), index + 1)
      }
      const title = basename(name) + (rows.length > MAX_ROWS ? ` (first ${MAX_ROWS} rows)` : '')
      return cache.storeDocument(builder.content(), { kind: 'database', title, location: name, query: sql })
    })
  } catch (error) {
    return cache.gap('query', `${name}: ${sql}`, error)
  }
}
