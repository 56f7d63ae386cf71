import type { SourceTable } from '../../../../domain/research/tables/table.js'

/** The path of a file, or tables to load. */
export type SqliteData = string | { name: string; table: SourceTable }[]

export interface Query {
  sql: string
  maxRows: number
  timeoutMs: number
  signal: AbortSignal
}

/** Values as the database prints them, so that no number is rounded. NULL is empty. */
export interface Table {
  columns: string[]
  rows: string[][]
}

export interface Database {
  dialect: string
  /** SQL that gives a row of table, column and type for each column. */
  catalogue: string
  select(query: Query): Promise<Table>
}
