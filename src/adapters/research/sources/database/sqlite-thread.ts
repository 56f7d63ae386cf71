import { parentPort, workerData } from 'node:worker_threads'
import sqlite from 'node-sqlite3-wasm'
import type { Table } from './query.js'

const { path, sql, maxRows } = workerData as { path: string; sql: string; maxRows: number }

const database = new sqlite.Database(path, { readOnly: true })
// This build has no shared memory, and without that it reads a write-ahead log only in exclusive mode.
database.exec('PRAGMA locking_mode = EXCLUSIVE; PRAGMA query_only = ON; PRAGMA temp_store = MEMORY')
// Only a single SELECT is valid inside these parentheses.
const statement = database.prepare(`SELECT * FROM (\n${sql}\n) LIMIT ${maxRows}`)
const table: Table = { columns: [], rows: [] }
for (const row of statement.iterate()) {
  table.columns = Object.keys(row)
  const values = Object.values(row) as sqlite.SQLiteValue[]
  table.rows.push(values.map((value) => (value instanceof Uint8Array ? '(binary)' : String(value ?? ''))))
  if (table.rows.length === maxRows) break
}
parentPort?.postMessage(table)
