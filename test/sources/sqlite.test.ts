import { readdirSync, readFileSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import sqlite from 'node-sqlite3-wasm'
import { describeDatabase, queryDatabase } from '../../src/activities/research/gather.js'
import { sqliteDatabase } from '../../src/adapters/research/sources/database/sqlite.js'
import { ALL, behavesAsASource, ROWS, SET_UP } from './database-contract.js'
import { folder, newRun } from './support.js'

describe('SQLite', () => {
  const path = join(folder(), 'shop.db')
  beforeAll(() => {
    const database = new sqlite.Database(path)
    database.exec(SET_UP)
    database.close()
  })

  behavesAsASource(() => ({ database: path, direct: sqliteDatabase(path) }))

  test('reads a write-ahead log, open or closed, and writes nothing beside the file', async () => {
    const database = join(folder(), 'live.db')
    const onDisk = () => [
      statSync(dirname(database)).mtimeMs,
      readdirSync(dirname(database)),
      readFileSync(database),
    ]
    async function readsAll() {
      const { step, read } = newRun()
      const before = onDisk()
      expect((await read(await queryDatabase({ database, sql: ALL }, step))).text).toBe(ROWS)
      expect(onDisk()).toEqual(before)
    }
    const writer = new sqlite.Database(database)
    writer.exec(`PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; ${SET_UP}`)
    expect(statSync(`${database}-wal`).size).toBeGreaterThan(0)
    await readsAll()
    writer.close()
    await readsAll()
  })

  test.each([
    ['notes.db', /notes.db cannot be read: file is not a database/],
    ['typo.db', /typo.db cannot be read: It does not exist/],
  ])('%s is named as unreadable', async (name, message) => {
    const database = join(folder({ 'notes.db': 'Plain words. '.repeat(20) }), name)
    await expect(describeDatabase({ database }, newRun().step)).rejects.toThrow(message)
  })
})
