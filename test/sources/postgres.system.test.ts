import pg from 'pg'
import { describeDatabase, queryDatabase } from '../../src/activities/research/gather.js'
import { postgresDatabase } from '../../src/adapters/research/sources/database/postgres.js'
import { needs } from '../support/programs.js'
import { ALL, behavesAsASource, SET_UP } from './database-contract.js'
import { startPostgres } from './postgres-server.js'
import { newRun } from './support.js'

needs('initdb').describe('PostgreSQL', () => {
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
