import { readdirSync, readFileSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import sqlite from 'node-sqlite3-wasm'
import pg from 'pg'
import { describeDatabase, queryDatabase } from '../../src/activities/research/gather.js'
import { postgresDatabase } from '../../src/adapters/research/sources/database/postgres.js'
import { sqliteDatabase } from '../../src/adapters/research/sources/database/sqlite.js'
import { postgresBin, startPostgres } from './postgres-server.js'
import { folder, newRun, positionOf } from './support.js'

const SET_UP = `CREATE TABLE "Honey sales" (site text, jars bigint);
  INSERT INTO "Honey sales" VALUES ('Nørre', 9007199254740993), ('South', NULL)`
const ALL = 'SELECT * FROM "Honey sales"'
const ROWS = 'site: Nørre; jars: 9007199254740993\n\nsite: South'
const ENDLESS = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)'

function behavesAsASource(given: () => { database: string; env?: Record<string, string>; direct }) {
  async function ask(sql) {
    const { step, read } = newRun(given().env)
    const result = await queryDatabase({ database: given().database, sql }, step)
    return 'gap' in result ? result.gap : read(result)
  }

  test('describes its tables, and cites the query with its rows', async () => {
    const { schema, tables } = await describeDatabase(given(), newRun(given().env).step)
    expect(schema).toMatch(/"Honey sales"\("?site"? text, "?jars"? bigint\)/i)
    const document = await ask(`SELECT * FROM ${tables[0]};`)
    expect(document).toMatchObject({ kind: 'database', location: given().database, query: ALL, text: ROWS })
    expect(positionOf(document, 'South')).toBe(2)
  })

  test('changes nothing', async () => {
    const writes = [
      'DELETE FROM "Honey sales"',
      'SELECT 1; COMMIT; DELETE FROM "Honey sales"',
      'WITH gone AS (DELETE FROM "Honey sales" RETURNING *) SELECT * FROM gone',
    ]
    for (const sql of writes) expect(await ask(sql)).toMatchObject({ kind: 'failed', what: 'query' })
    expect((await ask(ALL)).text).toBe(ROWS)
  })

  test('tells an empty result from a wrong query', async () => {
    expect(await ask(`${ALL} WHERE jars = 1`)).toMatchObject({ kind: 'empty' })
    expect(await ask('SELECT * FROM wasps')).toMatchObject({
      kind: 'failed',
      reason: expect.stringContaining('wasps'),
    })
  })

  test('limits rows and time', async () => {
    const { title, marks } = await ask(`${ENDLESS} SELECT i FROM n -- all of them`)
    expect([title, marks.length]).toEqual([expect.stringContaining('first 200 rows'), 200])
    const runaway = { sql: `${ENDLESS} SELECT count(*) FROM n`, mostRows: 1, timeoutMs: 400 }
    await expect(given().direct.select({ ...runaway, signal: new AbortController().signal })).rejects.toThrow(
      /more than 0.4 s|statement timeout/,
    )
  })

  return ask
}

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

if (!postgresBin && process.env.CI) throw new Error('PostgreSQL is not installed, and CI skips no test.')
if (!postgresBin) console.warn('PostgreSQL is not installed, so its tests are skipped.')
const withPostgres = postgresBin ? describe : describe.skip

withPostgres('PostgreSQL', () => {
  const env = { PGPASSWORD: 'p@ss word&1' }
  let server, database, withPassword
  beforeAll(async () => {
    server = await startPostgres(env.PGPASSWORD)
    database = `postgres://keeper@127.0.0.1:${server.port}/postgres`
    withPassword = database.replace('@', `:${encodeURIComponent(env.PGPASSWORD)}@`)
    const client = new pg.Client(withPassword)
    await client.connect()
    await client.query(`${SET_UP}; CREATE FUNCTION clear() RETURNS int SECURITY DEFINER LANGUAGE sql
      AS 'DELETE FROM "Honey sales" RETURNING 1'`)
    await client.end()
  })
  afterAll(() => server?.stop())

  const ask = behavesAsASource(() => ({ database, env, direct: postgresDatabase(database, env) }))

  test("a function can neither write nor read the server's files", async () => {
    expect((await ask('SELECT clear()')).reason).toMatch(/read-only transaction/)
    expect((await ask("SELECT pg_read_file('PG_VERSION')")).reason).toMatch(/permission denied/)
  })

  test('env:NAME keeps the URL out of the citation, and a wrong password is named', async () => {
    const { step, read } = newRun({ SHOP: withPassword })
    expect((await read(await queryDatabase({ database: 'env:SHOP', sql: ALL }, step))).location).toBe(
      'env:SHOP',
    )
    await expect(describeDatabase({ database }, newRun({ PGPASSWORD: 'wrong' }).step)).rejects.toThrow(
      /password/,
    )
  })
})
