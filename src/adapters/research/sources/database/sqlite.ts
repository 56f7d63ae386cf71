import { once } from 'node:events'
import { copyFile, mkdtemp, realpath, rm, stat, symlink } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Worker } from 'node:worker_threads'
import { unlessMissing } from '../../../fs/atomic.js'
import { builtFile } from '../../../fs/paths.js'
import { UnusableSource } from '../document.js'
import type { Database, Query, SqliteData, Table } from './query.js'

const MAX_TRIES = 3

const CATALOGUE = `SELECT printf('"%w"', t.name) AS t, printf('"%w"', c.name) AS c, c.type
  FROM sqlite_schema t, pragma_table_info(t.name) c
  WHERE t.type IN ('table', 'view') AND t.name NOT GLOB 'sqlite_*' ORDER BY t.name, c.cid`

/** Runs the query in a thread, so that an endless one blocks no heartbeat and can be stopped. */
async function inThread(data: SqliteData, { sql, maxRows, timeoutMs, signal }: Query): Promise<Table> {
  const thread = new Worker(builtFile('adapters/research/sources/database/sqlite-thread.js'), {
    execArgv: [],
    workerData: { data, sql, maxRows },
  })
  const timeout = AbortSignal.timeout(timeoutMs)
  try {
    const [table] = (await once(thread, 'message', { signal: AbortSignal.any([signal, timeout]) })) as [Table]
    return table
  } catch (error) {
    throw timeout.aborted
      ? new UnusableSource('failed', `The query took more than ${timeoutMs / 1000} s.`)
      : error
  } finally {
    await thread.terminate()
  }
}

/** SQLite creates its lock and logs beside the path that it opens, so open a symlink in a temp folder. */
async function queryThroughLink(file: string, query: Query): Promise<Table> {
  const folder = await mkdtemp(join(tmpdir(), 'waggle-sqlite-'))
  const link = join(folder, 'database')
  try {
    await symlink(file, link)
    for (const log of ['-wal', '-journal']) await unlessMissing(copyFile(file + log, link + log))
    return await inThread(link, query)
  } finally {
    await rm(folder, { recursive: true, force: true })
  }
}

export const sqliteDatabase = (path: string): Database => ({
  dialect: 'SQLite',
  catalogue: CATALOGUE,
  async select(query) {
    const file = await realpath(path)
    const version = async () => (await stat(file, { bigint: true })).mtimeNs
    // No lock keeps a writer out, so a result counts only if the file stayed as it was.
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const before = await version()
      const table = await queryThroughLink(file, query)
      if ((await version()) === before) return table
    }
    throw new UnusableSource('failed', 'The database kept changing while it was read. Give a copy of it.')
  },
})

export const tablesInMemory = (tables: Exclude<SqliteData, string>): Pick<Database, 'select'> => ({
  select: (query) => inThread(tables, query),
})
