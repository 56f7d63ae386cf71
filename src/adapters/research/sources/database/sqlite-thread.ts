import { parentPort, workerData } from 'node:worker_threads'
import sqlite from 'node-sqlite3-wasm'
import { quotedName, typedTable } from '../../../../domain/research/tables/typed.js'
import type { SqliteData, Table } from './query.js'

const { data, sql, maxRows } = workerData as { data: SqliteData; sql: string; maxRows: number }

function loaded(tables: Exclude<SqliteData, string>): sqlite.Database {
  const database = new sqlite.Database(':memory:')
  database.exec('BEGIN')
  for (const { name, table } of tables) {
    const { columns, rowCount } = typedTable(table)
    // A model seldom knows the letter case of a value.
    const definitions = columns.map(
      ({ name, type }) => `${quotedName(name)} ${type === 'DATE' ? 'TEXT' : type} COLLATE NOCASE`,
    )
    database.exec(`CREATE TABLE ${quotedName(name)} (${definitions.join(', ')})`)
    const insert = database.prepare(
      `INSERT INTO ${quotedName(name)} VALUES (${columns.map(() => '?').join(', ')})`,
    )
    for (let row = 0; row < rowCount; row++) insert.run(columns.map(({ values }) => values[row] ?? null))
    insert.finalize()
  }
  database.exec('COMMIT')
  return database
}

const database = typeof data === 'string' ? new sqlite.Database(data, { readOnly: true }) : loaded(data)
// This build has no shared memory, and without that it reads a write-ahead log only in exclusive mode.
database.exec('PRAGMA locking_mode = EXCLUSIVE; PRAGMA query_only = ON; PRAGMA temp_store = MEMORY')
// Only a single SELECT is valid inside these parentheses.
const statement = database.prepare(`SELECT * FROM (\n${sql}\n) LIMIT ${maxRows}`)
/** Fifteen digits, as SQLite itself prints, hide the noise of a sum. */
function printed(value: sqlite.SQLiteValue): string {
  if (value instanceof Uint8Array) return '(binary)'
  return String(
    typeof value === 'number' && !Number.isInteger(value) ? Number(value.toPrecision(15)) : (value ?? ''),
  )
}

const table: Table = { columns: [], rows: [] }
for (const row of statement.iterate()) {
  table.columns = Object.keys(row)
  const values = Object.values(row) as sqlite.SQLiteValue[]
  table.rows.push(values.map(printed))
  if (table.rows.length === maxRows) break
}
parentPort?.postMessage(table)
